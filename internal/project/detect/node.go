package detect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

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

// choose picks the script that plays the role in a package, if one does. members
// are those that the script may hand its work on to.
func (r scriptRole) choose(s Scripts, members []Package) string {
	for _, name := range r.scripts {
		if !s.Has(name) {
			continue
		}
		all := s.text(name)
		for _, member := range members {
			all += member.Scripts.text(s.handsOn(name)...)
		}
		// A plain "format" usually writes, so it has to say that it does not.
		mayWrite := (name == "format" || name == "fmt") && !hasAny(shellWords(all), "--check -c --list-different")
		if !mayWrite && !Rewrites(all) && !watches(all) {
			return name
		}
	}
	// A gate without the project's tests would be a false green. If they do
	// rewrite a file, the receipt is withheld and that is said.
	if r.stage == Test && s.Has("test") {
		return "test"
	}
	return ""
}

// chooseScripts picks a package's script for each role. A check that an earlier
// one runs, and fails with, is not run again.
func chooseScripts(roles []scriptRole, s Scripts, members []Package) []string {
	chosen := make([]string, len(roles))
	var covered []string
	for i, role := range roles {
		name := role.choose(s, members)
		if name == "" || role.stage == Check && slices.Contains(covered, name) {
			continue
		}
		chosen[i] = name
		if role.stage == Check {
			covered = append(covered, reach([]string{name}, func(caller string) []string {
				if strings.ContainsAny(strings.ReplaceAll(s[caller], "&&", ""), ";|&\n") {
					return nil
				}
				return s.calls(caller)
			})...)
		}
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
	atRoot := chooseScripts(roles, n.Root.Scripts, n.Members)
	handedOn := n.Root.Scripts.handsOn(atRoot...)
	inMembers := make([][]string, len(n.Members))
	for i, member := range n.Members {
		inMembers[i] = chooseScripts(roles, member.Scripts, nil)
	}
	for i, role := range roles {
		var offered []Job
		if atRoot[i] != "" {
			offered = append(offered, n.Job(role.name, role.stage, atRoot[i], nil))
		}
		for _, script := range role.scripts {
			var dirs []string
			for m, member := range n.Members {
				if inMembers[m][i] == script && !slices.Contains(handedOn, script) {
					dirs = append(dirs, member.Dir)
				}
			}
			if dirs != nil {
				offered = append(offered, n.Job(role.name, role.stage, script, dirs))
			}
		}
		if role.stage == Build && len(offered) > 0 {
			// Nothing says in which order the root's build and its members' would go, so the root's stands alone.
			offered = []Job{inOrder(t, offered[0])}
		}
		jobs = Join(jobs, offered, "packages")
	}
	if n.Manager == "bun" && !slices.ContainsFunc(jobs, func(job Job) bool { return job.Stage == Test }) && slices.ContainsFunc(t.Paths(), isBunTest) {
		jobs = append(jobs, Job{Name: "test", Stage: Test, Run: "CI=true bun test"})
	}
	return jobs
}

// inOrder puts each member's build after those of its dependencies. Package
// managers allow a cycle, in which there is no order.
func inOrder(t Tree, build Job) Job {
	if build.Each != nil {
		if graph, err := t.workspace().Graph(); err == nil && graph.Cycle() == nil {
			build.Needs = []string{"^" + build.Name}
		}
	}
	return build
}

// Job runs a script at the root, or else in the members with these folders.
func (n NodeProject) Job(name, stage, script string, dirs []string) Job {
	job := Job{Name: name, Stage: stage, Script: script}
	run := n.Manager + " run "
	if dirs != nil {
		// "workspace" also takes in a package that is added later.
		isEveryOwner := len(dirs) == len(n.Owners(script))
		// Yarn has no --if-present, and a build that is skipped would leave its outputs empty.
		canSkip := n.Manager != "yarn" && stage != Build
		job.Each = eachOf(dirs, n.isAll && (len(dirs) == len(n.Members) || isEveryOwner && canSkip && !n.hasStub(script)))
		if len(dirs) < len(n.Members) && job.Each[0] == "workspace" {
			run += "--if-present "
		}
	}
	if stage == Test {
		// With CI set, test runners neither watch nor write snapshots.
		run = "CI=true " + run
	}
	job.Run = run + text.ShellQuote(script)
	return job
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

func (n NodeProject) hasStub(script string) bool {
	return slices.ContainsFunc(n.Members, func(p Package) bool { return p.Scripts[script] != "" && !p.Scripts.Has(script) })
}

func isBunTest(name string) bool {
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	return hasAny([]string{extension}, ".js .jsx .ts .tsx .mjs .cjs .mts .cts") &&
		slices.ContainsFunc([]string{".test", "_test", ".spec", "_spec"}, func(suffix string) bool { return strings.HasSuffix(stem, suffix) })
}
