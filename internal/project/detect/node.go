package detect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

// inCI begins a command of tests. With CI set, test runners neither watch nor write snapshots.
const inCI = "CI=true "

// A scriptRole is a job, and the scripts that may stand for it, the best first.
type scriptRole struct {
	name, stage string
	scripts     []string
}

func scriptRoles(packages ...Package) []scriptRole {
	words := strings.Fields
	roles := []scriptRole{
		{"build", Build, words("build")},
		{"check", Check, words("check")},
		{"format", Check, words("format:check check-format format-check fmt:check fmt-check prettier:check format fmt")},
		{"lint", Check, words("lint:check lint")},
		{"typecheck", Check, words("typecheck type-check check-types")},
		{"types", Check, words("types")},
	}
	further := map[string]bool{}
	for _, p := range packages {
		for name := range p.Scripts {
			if strings.HasPrefix(name, "check:") && IsCheckName(name) {
				further[name] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(further)) {
		roles = append(roles, scriptRole{text.Label(name, "check"), Check, []string{name}})
	}
	return append(roles, scriptRole{"test", Test, words("test test:ci")})
}

func (t Tree) workOfScript(p Package, name string) *work {
	return t.packageScriptWork(scriptCall{manager: "npm", name: name}, newSite(p.Dir, nil))
}

// choose picks the script that plays the role in a package, if one does.
func (t Tree) choose(r scriptRole, p Package) string {
	for _, name := range r.scripts {
		if !p.Scripts.Has(name) {
			continue
		}
		w := t.workOfScript(p, name)
		// A plain "format" usually writes, so it has to say that it does not.
		saysCheck := func(c *call) bool { return hasAny(c.words, "--check -c --list-different") }
		if isAmong(name, "format fmt") && !slices.ContainsFunc(w.calls(), saysCheck) {
			continue
		}
		if whyUnfit(w) == "" {
			return name
		}
	}
	// A gate without the project's tests would be a false green. If they do
	// rewrite a file, the receipt is withheld and that is said.
	if r.stage != Test || !p.Scripts.Has("test") {
		return ""
	}
	if whyUnfit(t.workOfScript(p, "test")) == rewriting {
		return "test"
	}
	return ""
}

// chooseScripts picks a package's script for each role. A check that an earlier
// one runs, and fails with, is not run again.
func (t Tree) chooseScripts(roles []scriptRole, p Package) []string {
	chosen := make([]string, len(roles))
	var earlier []*candidate
	for i, role := range roles {
		name := t.choose(role, p)
		if name != "" && role.stage == Check {
			checks := t.workOfScript(p, name).checks()
			if covering(earlier, checks) != nil {
				continue
			}
			earlier = append(earlier, &candidate{checks: checks})
		}
		chosen[i] = name
	}
	return chosen
}

func nodeJobs(t Tree, _ []Job) (jobs []Job) {
	if !t.has(packageJSON) {
		return nil
	}
	n, err := ReadNode(t)
	if err != nil {
		// Let npm say what is wrong, sooner than drop the project's tests.
		return []Job{{Name: "test", Stage: Test, Run: "npm test"}}
	}
	roles := scriptRoles(append([]Package{n.Root}, n.Members...)...)
	atRoot := make([][]Job, len(roles))
	for i, script := range t.chooseScripts(roles, n.Root) {
		if script != "" {
			atRoot[i] = t.rootJobs(n, roles[i], script)
		}
	}
	rooted := t.candidates(slices.Concat(atRoot...))
	inMembers := make([][]string, len(n.Members))
	for m, member := range n.Members {
		inMembers[m] = t.chooseScripts(roles, member)
		for i, script := range inMembers[m] {
			if script != "" && covering(rooted, t.workOfScript(member, script).checks()) != nil {
				inMembers[m][i] = ""
			}
		}
	}
	for i, role := range roles {
		offered := atRoot[i]
		for _, script := range role.scripts {
			var dirs []string
			for m, member := range n.Members {
				if inMembers[m][i] == script {
					dirs = append(dirs, member.Dir)
				}
			}
			if dirs != nil {
				offered = append(offered, t.inOrder(n.Job(role.name, role.stage, script, dirs)))
			}
		}
		if role.stage == Build && len(offered) > 1 {
			// Nothing says in which order the root's build and its members' would go, so the root's stands alone.
			offered = offered[:1]
		}
		jobs = Join(jobs, offered, "packages")
	}
	for i := range jobs {
		jobs[i].origin = byName
	}
	hasTests := slices.ContainsFunc(jobs, func(job Job) bool { return job.Stage == Test })
	if hasTests || n.Manager != "bun" {
		return jobs
	}
	if slices.ContainsFunc(t.Paths(), isBunTest) {
		jobs = append(jobs, Job{Name: "test", Stage: Test, Run: inCI + "bun test"})
	}
	return jobs
}

// rootJobs runs a script of the root. One that only fans out gives way to a job for each package.
func (t Tree) rootJobs(n NodeProject, role scriptRole, script string) []Job {
	if f := t.workOfScript(n.Root, script).plainFanOut(); f != nil {
		return t.fannedOut(*f, Job{Name: role.name, Stage: role.stage})
	}
	return []Job{n.Job(role.name, role.stage, script, nil)}
}

// plainFanOut is set if all that w does is to run one script in every package that has it.
// turbo does more, since its tasks have needs of their own.
func (w *work) plainFanOut() *fanOut {
	for w.isChain && len(w.parts) == 1 {
		w = w.parts[0]
	}
	if w.fanOut == nil || w.fanOut.runner == "turbo" {
		return nil
	}
	if w.fanOut.filters != nil || len(w.fanOut.scripts) != 1 {
		return nil
	}
	if w.fanOut.dir != workspace.Root {
		return nil
	}
	// A project with no members has nothing to fan out to.
	for _, c := range w.calls() {
		if c.dir == workspace.Root {
			return nil
		}
	}
	return w.fanOut
}

// fannedOut gives a job the packages and the command of a plainFanOut.
func (t Tree) fannedOut(f fanOut, job Job) []Job {
	n, _ := ReadNode(t)
	each := n.Job(job.Name, job.Stage, f.scripts[0], n.Owners(f.scripts[0]))
	each.Run = n.WithArguments(each.Run, strings.Join(f.args, " "))
	each.Env, each.After, each.origin, each.wanted = withEnv(job.Env, f.env), job.After, job.origin, job.wanted
	if job.Stage == Test {
		delete(each.Env, "CI") // The command sets it.
	}
	return []Job{t.inOrder(each)}
}

// inOrder puts each member's build after those of its dependencies. Package
// managers allow a cycle, in which there is no order.
func (t Tree) inOrder(job Job) Job {
	if job.Each != nil && job.Stage == Build {
		if graph, err := t.workspace().Graph(); err == nil && graph.Cycle() == nil {
			job.Needs = []string{"^" + job.Name}
		}
	}
	return job
}

// Job runs a script at the root, or else in the members with these folders and in any that gains the script.
func (n NodeProject) Job(name, stage, script string, dirs []string) Job {
	job := Job{Name: name, Stage: stage, Script: script, Run: n.Manager + " run " + text.ShellQuote(script)}
	if stage == Test {
		job.Run = inCI + job.Run
	}
	if dirs == nil {
		return job
	}
	job.Each, job.IfScript = []string{eachWorkspace}, script
	if n.isRootMember {
		job.Each = append(job.Each, "!.")
	}
	for _, dir := range n.Owners(script) {
		if !slices.Contains(dirs, dir) {
			job.Each = append(job.Each, "!"+pattern.Literal(dir)[1:])
		}
	}
	return job
}

// WithArguments hands arguments on to the script that a command runs.
func (n NodeProject) WithArguments(run, args string) string {
	switch {
	case args == "":
		return run
	case strings.HasPrefix(strings.TrimPrefix(run, inCI), "npm ") && !strings.Contains(run, " -- "):
		return run + " -- " + args
	}
	return run + " " + args
}

// Owners lists the folders of the members that have the script.
func (n NodeProject) Owners(script string) (dirs []string) {
	for _, member := range n.Members {
		if member.Scripts.Has(script) {
			dirs = append(dirs, member.Dir)
		}
	}
	return dirs
}

// installed runs a program of a package. Yarn's Plug'n'Play makes no node_modules/.bin for a job to find it in.
func (t Tree) installed(command string) string {
	if t.mention("__metadata:", "yarn.lock") && !t.mention("node-modules", ".yarnrc.yml") {
		return "yarn exec " + command
	}
	return command
}

func isBunTest(name string) bool {
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	return hasAny([]string{extension}, ".js .jsx .ts .tsx .mjs .cjs .mts .cts") &&
		slices.ContainsFunc([]string{".test", "_test", ".spec", "_spec"}, func(suffix string) bool { return strings.HasSuffix(stem, suffix) })
}
