package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/placeholder"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

// Work is what a command does, followed through the project's scripts and targets.
type work struct {
	// text runs it alone, in the folder of the work that it is a part of.
	text string
	// script names the package script, target or script file that it is, if it is one.
	script string
	call   *call
	parts  []*work
	// isChain says that running the parts one after another is all that it does.
	isChain bool
	// fanOut is set where it runs scripts in the packages of a workspace.
	fanOut *fanOut
	// obstacle says why only CI can run it.
	obstacle string
}

// walk visits w and all that lies below it.
func (w *work) walk(visit func(*work)) {
	visit(w)
	for _, part := range w.parts {
		part.walk(visit)
	}
}

func (w *work) calls() (all []*call) {
	w.walk(func(part *work) {
		if part.call != nil {
			all = append(all, part.call)
		}
	})
	return all
}

// checks are the calls that bear on the verdict. A script that is all plumbing counts as that.
func (w *work) checks() (all []*call) {
	if w.call != nil && w.call.role != plumbing {
		all = append(all, w.call)
	}
	for _, part := range w.parts {
		all = append(all, part.checks()...)
	}
	isScript := w.script != "" && !isChoreName(w.script)
	if all == nil && isScript {
		return w.calls()
	}
	return all
}

// core is the work that w stands for, where w does nothing but call it.
func (w *work) core() *work {
	for len(w.parts) == 1 {
		if w.script != "" || w.fanOut != nil {
			break
		}
		w = w.parts[0]
	}
	return w
}

func (w *work) has(role role) bool {
	return slices.ContainsFunc(w.calls(), func(c *call) bool { return c.role == role })
}

// A site is where a script runs, and how it was reached.
type site struct {
	dir string
	env map[string]string
	// callers are the scripts above it, the innermost last.
	callers            []string
	condition          string
	isInFile, isInHook bool
	// budget counts down the commands that may still be followed, since scripts that call each other multiply.
	budget *int
}

func newSite(dir string, env map[string]string) site {
	const mostCommands = 2000
	return site{dir: path.Clean(dir), env: env, budget: new(mostCommands)}
}

func (s site) origin() string {
	if len(s.callers) == 0 {
		return ""
	}
	return s.callers[len(s.callers)-1]
}

// enter returns the site within a script. It is false for one that is running already.
func (s site) enter(script string) (site, bool) {
	const deepest = 16
	if slices.Contains(s.callers, script) || len(s.callers) > deepest {
		return s, false
	}
	s.callers = append(slices.Clip(s.callers), script)
	return s, true
}

func (t Tree) scriptWork(script string, at site, stops errexit) *work {
	w := &work{text: script, isChain: true}
	for _, s := range statementsOf(script, at.dir, stops) {
		if !s.standsAlone() {
			w.isChain = false
		}
		w.parts = append(w.parts, t.statementWork(s, at))
	}
	return w
}

func (t Tree) statementWork(s statement, at site) *work {
	w := &work{text: s.text, isChain: s.isOneCommand()}
	at.dir, at.env = s.dir, withEnv(at.env, s.env)
	if s.mayFail || s.isConditional {
		at.condition = s.text
	}
	for _, c := range s.commands {
		w.parts = append(w.parts, t.commandWork(c, at))
	}
	// Beside another program, a utility only passes on that one's verdict.
	isHelper := func(c command) bool { return isAmong(program(c.words), utilities) || slices.Contains(c.words, "list") }
	isJudge := func(c command) bool { return !isHelper(c) && !isAmong(program(c.words), inertPrograms) }
	for i, part := range w.parts {
		if part.call == nil {
			continue
		}
		part.call.variables = s.variables
		if isHelper(s.commands[i]) && slices.ContainsFunc(s.commands, isJudge) {
			part.call.role = plumbing
		}
	}
	return w
}

func (t Tree) commandWork(c command, at site) *work {
	text := strings.Join(c.raw, " ")
	c, at = launched(c, at)
	var w *work
	if *at.budget--; *at.budget > 0 {
		w = t.follow(c, at)
	}
	if w == nil {
		c.env = at.env
		w = &work{call: t.callOf(c, at.dir, at.origin())}
		w.call.condition, w.call.isInFile, w.call.isInHook = at.condition, at.isInFile, at.isInHook
	}
	w.text = text
	return w
}

// follow returns nil for a command that is no call of the project's own scripts or targets.
func (t Tree) follow(c command, at site) *work {
	switch name := program(c.words); name {
	case "npm", "pnpm", "yarn", "bun":
		return t.managerWork(c, at)
	case "run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently":
		return t.runnerWork(c, at)
	case "turbo", "lerna":
		return t.fanOutWork(taskRunnerCall(c), at)
	case "make", "gmake", "just":
		return t.makeWork(c, at)
	case "composer":
		return t.composerWork(c, at)
	case "rake":
		return t.rakeWork(c, at)
	case "tox":
		return t.toxWork(c, at)
	case "pre-commit", "prek":
		return t.preCommitWork(c, at)
	case "node":
		if len(c.words) > 2 && c.words[1] == "--run" {
			return t.packageScriptWork(scriptCall{manager: "node", name: c.words[2], skipsHooks: true}, at)
		}
	}
	return t.shellFileWork(c, at)
}

// launchers start the program that follows their own words and options.
var launchers = strings.Split(`env,time,exec,command,nice,npx,bunx,pnpx,uvx,cross-env,xvfb-run,c8,nyc,php,
uv run,poetry run,pdm run,pipenv run,pipx run,bundle exec,composer exec,go tool,coverage run,
npm exec,pnpm exec,pnpm dlx,yarn exec,yarn dlx,bun x,python -m,python3 -m,python3 -B -m`, ",")

// launched takes the launchers off a command, and gives the site their variables.
func launched(c command, at site) (command, site) {
	const takeValues = "--group --extra --with --python --package --source --rcfile --only-group --from --reporter"
	at.env = withEnv(at.env, c.env)
	if len(c.words) > 1 && c.words[1] == "-mpip" {
		c = c.from(1)
		c.words = append([]string{"pip"}, c.words[1:]...)
	}
	line := program(c.words) + " " + strings.Join(c.words[1:min(len(c.words), 4)], " ") + " "
	for _, launcher := range launchers {
		if launcher = strings.TrimSpace(launcher); !strings.HasPrefix(line, launcher+" ") {
			continue
		}
		for i := len(strings.Fields(launcher)); i < len(c.words); i++ {
			name, value, isAssignment := strings.Cut(c.words[i], "=")
			switch {
			case isAmong(c.words[i], "--directory") && i+1 < len(c.words):
				i++
				at.dir = path.Join(at.dir, c.words[i])
			case isAmong(c.words[i], takeValues):
				i++
			case strings.HasPrefix(name, "-"):
			case isAssignment:
				at.env[name] = value
			default:
				inner := c.from(i)
				inner.isModule = strings.HasSuffix(launcher, " -m")
				return launched(inner, at)
			}
		}
	}
	return c, at
}

// scriptFileOf returns the file of the project that a command runs, or "".
func (t Tree) scriptFileOf(c command, dir string) string {
	const interpreters = "sh bash zsh node python python3 ruby perl tsx ts-node bun"
	name := c.words[0]
	if isAmong(program(c.words), interpreters) {
		at := slices.IndexFunc(c.words[1:], func(word string) bool { return word != "run" && !strings.HasPrefix(word, "-") })
		if at < 0 {
			return ""
		}
		name = c.words[at+1]
	} else if path.IsAbs(name) || !strings.Contains(name, "/") {
		return ""
	}
	if _, found := slices.BinarySearch(t.Paths(), path.Join(dir, name)); !found {
		return ""
	}
	return path.Join(dir, name)
}

func (t Tree) shellFileWork(c command, at site) *work {
	const longest = 64 << 10
	if _, spelled := checkerOf(c.words); spelled > 0 || isAmong(program(c.words), "mvnw gradlew") {
		return nil
	}
	file := t.scriptFileOf(c, at.dir)
	if file == "" {
		return nil
	}
	source := t.text(file)
	first, _, _ := strings.Cut(source, "\n")
	hasShebang := strings.HasPrefix(first, "#!") && hasAny(nameParts(first), "sh bash")
	if !hasShebang && !isAmong(program(c.words), "sh bash zsh") {
		return nil
	}
	inner, isNew := at.enter(file + " " + strings.Join(c.words[1:], " "))
	if !isNew || len(source) > longest {
		return nil
	}
	inner.isInFile = true
	w := t.scriptWork(source, inner, errexit(strings.Contains(source, "set -e")))
	w.script, w.isChain = strings.TrimSuffix(path.Base(file), path.Ext(file)), false
	// What a script does may rest on its arguments, so it is also a call of its own.
	runsChecker := w.has(suite) || w.has(linter)
	if len(c.words) > 2 || !runsChecker {
		c.env = at.env
		w.call = t.callOf(c, at.dir, at.origin())
	}
	return w
}

// workOf is all that a job does, in every package that it runs in.
func (t Tree) workOf(job Job) *work {
	run := job.Run
	if job.Files != nil {
		run = placeholder.Files.Replace(run, operandsOf(job))
	}
	if job.Each == nil {
		return t.scriptWork(run, newSite(job.Dir, job.Env), true)
	}
	w := &work{text: job.Run}
	for _, dir := range t.packagesOf(job) {
		w.parts = append(w.parts, t.scriptWork(run, newSite(path.Join(dir, job.Dir), job.Env), true))
	}
	return w
}

// operandsOf spells a job's files as the paths that a command would name for them.
func operandsOf(job Job) string {
	var operands []string
	for _, glob := range job.Files {
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, IgnoreCase), "/"+job.Dir+"/")
		switch {
		case isAmong(strings.TrimPrefix(glob, "**/"), "* ** *.go *.py"):
			return "."
		case !strings.HasPrefix(glob, "!"):
			operands = append(operands, "'"+strings.ReplaceAll(strings.Trim(glob, "/"), "'", "")+"'")
		}
	}
	return strings.Join(operands, " ")
}

// packagesOf lists the folders that a job with `each` runs in.
func (t Tree) packagesOf(job Job) []string {
	var globs []string
	for _, each := range job.Each {
		if each != eachWorkspace {
			globs = append(globs, each)
			continue
		}
		if w := t.workspace(); w != nil {
			for _, dir := range w.Dirs() {
				globs = append(globs, pattern.Literal(dir)[1:])
			}
		}
	}
	dirs := workspace.NewFiles(t.Paths(), t.Files).Folders(globs)
	return slices.DeleteFunc(dirs, func(dir string) bool {
		return job.IfScript != "" && !t.packageAt(dir).Scripts.Has(job.IfScript)
	})
}
