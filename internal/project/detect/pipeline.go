package detect

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/git-discern/git-discern/internal/project/ci"
	"github.com/git-discern/git-discern/internal/project/document"
)

// A ciCheck is a command or an action of CI that may judge a commit.
type ciCheck struct {
	// path and job say where it stands.
	path, job string
	text, dir string
	env       map[string]string
	// work is empty for an action.
	work *work
	// obstacle says why no job can run it, or is "".
	obstacle string
}

func (check ciCheck) isInJobOf(other ciCheck) bool {
	return check.path == other.path && check.job == other.job
}

// A pipeline is all that CI checks.
type pipeline struct {
	checks     []ciCheck
	unreadable []ci.Unreadable
}

// ciJob is what the steps so far tell of their job.
type ciJob struct{ hasServer, ships bool }

func (t Tree) readPipeline() pipeline {
	steps, unreadable := ci.Read(ci.Files(t.Files), t.below(ci.WorkflowsDir))
	p := pipeline{unreadable: unreadable}
	jobs, seen := map[string]*ciJob{}, map[string]bool{}
	// A matrix repeats most of its steps.
	steps = slices.DeleteFunc(steps, func(step ci.Step) bool {
		key := fmt.Sprint(step.Path, step.Job, step.Run, step.Uses, step.Dir, step.Env, scriptOf(step))
		isRepeat := seen[key]
		seen[key] = true
		return isRepeat
	})
	for _, step := range steps {
		job := cmp.Or(jobs[step.Path+step.Job], &ciJob{hasServer: step.HasServices})
		jobs[step.Path+step.Job], job.ships = job, job.ships || ships(step)
	}
	for _, step := range steps {
		job := jobs[step.Path+step.Job]
		step.IsDoubtful = step.IsDoubtful || job.ships
		for _, check := range t.checksOf(step, job) {
			command := check.dir + "\x00" + check.text
			variant := fmt.Sprint(command, check.env, check.obstacle)
			isOnLinuxToo := step.IsElsewhere && seen[command]
			if !seen[variant] && !isOnLinuxToo {
				p.checks = append(p.checks, check)
			}
			seen[variant], seen[command] = true, true
		}
	}
	p.limit()
	return p
}

// limit refuses a file with more checks than anyone could read, and takes no more jobs than a config may have.
func (p *pipeline) limit() {
	const mostInFile, mostJobs = 500, 100
	counts := map[string]int{}
	for _, check := range p.checks {
		if counts[check.path]++; counts[check.path] == mostInFile+1 {
			flaw := &document.Flaw{Line: 1, Problem: "the file is past the limit of 500 checks"}
			p.unreadable = append(p.unreadable, ci.Unreadable{Path: check.path, Flaw: flaw})
		}
	}
	p.checks = slices.DeleteFunc(p.checks, func(check ciCheck) bool { return counts[check.path] > mostInFile })
	taken := 0
	for i, check := range p.checks {
		if check.obstacle != "" {
			continue
		}
		if taken++; taken > mostJobs {
			p.checks[i].obstacle = "it is past the limit of 100 jobs from CI"
		}
	}
}

func ships(step ci.Step) bool {
	if action, _, _ := strings.Cut(step.Uses, "@"); ci.NameHas(action, "deploy publish release pages") {
		return true
	}
	for _, s := range statementsOf(step.Run, ".", true) {
		if slices.ContainsFunc(s.commands, func(c command) bool { return publishes(c.words) }) {
			return true
		}
	}
	return false
}

// scriptOf is a step's script, or the command that a well-known action runs.
func scriptOf(step ci.Step) string {
	action, _, _ := strings.Cut(strings.ToLower(step.Uses), "@")
	with := step.With
	switch action {
	case "golangci/golangci-lint-action":
		return "golangci-lint run " + with["args"]
	case "astral-sh/ruff-action", "chartboost/ruff-action":
		return "ruff " + cmp.Or(with["args"], "check") + " " + with["src"]
	case "pre-commit/action", "j178/prek-action":
		return "pre-commit run " + cmp.Or(with["extra_args"], "--all-files")
	case "actions-rs/cargo":
		return "cargo " + with["command"] + " " + with["args"]
	case "nick-fields/retry", "nick-invision/retry":
		return with["command"]
	case "gradle/gradle-build-action":
		if with["arguments"] != "" {
			return "./gradlew " + with["arguments"]
		}
	}
	return step.Run
}

// isCheckingAction is false for those that ready a machine, report, or ship.
func isCheckingAction(action string) bool {
	const others = `checkout setup cache install toolchain artifact codecov coveralls coverallsapp labeler releaser upload
		download filter changed login comment script summary report reporter green lite token init autobuild pnpm
		label goreleaser`
	return !ci.NameHas(action, others+" "+ci.ReleaseWords) && !strings.Contains(action, "Coverage")
}

func (t Tree) checksOf(step ci.Step, job *ciJob) (checks []ciCheck) {
	script := scriptOf(step)
	if action, _, _ := strings.Cut(step.Uses, "@"); script == "" && action != "" {
		if ci.NameHas(action, "postgres postgresql mysql mariadb mongodb redis couchdb elasticsearch compose") {
			job.hasServer = true
			return nil
		}
		mayBeBot := step.IsDoubtful && !IsCheckName(action)
		if mayBeBot || !isCheckingAction(action) {
			return nil
		}
		const obstacle = "only CI can run it"
		return []ciCheck{{path: step.Path, job: step.Job, text: action, dir: ".", work: &work{}, obstacle: obstacle}}
	}
	for _, s := range statementsOf(script, step.Dir, true) {
		if s.isBackground || slices.ContainsFunc(s.commands, func(c command) bool { return startsServer(c.words) }) {
			job.hasServer = true
			continue
		}
		check := ciCheck{path: step.Path, job: step.Job, text: s.text, dir: s.dir}
		check.env = withEnv(step.Env, s.env)
		maps.DeleteFunc(check.env, func(name, value string) bool {
			if slices.Contains(s.variables, name) {
				return false
			}
			isUseless := value == "" || !syntax.ValidName(name)
			return isUseless || isNeutralVariable(name)
		})
		check.work = t.statementWork(s, newSite(s.dir, check.env))
		if !t.mayCheck(check.work, job.ships) {
			continue
		}
		if s.isSimple {
			check.text = forThisMachine(s, check.work.parts[0].call)
			check.work = t.scriptWork(check.text, newSite(s.dir, check.env), true)
		}
		check.obstacle = cmp.Or(step.Obstacle, t.obstacleOfShell(s, check, step), t.obstacleOfWork(check.work, step, job))
		checks = append(checks, check)
	}
	return checks
}

// nameOf is that of the script, target or script file that some work is, or "".
func (t Tree) nameOf(w *work) string {
	switch w = w.core(); {
	case w.script != "":
		return w.script
	case w.fanOut != nil:
		return strings.Join(w.fanOut.scripts, "-")
	case w.call != nil && w.call.role == unknownRole:
		file := t.scriptFileOf(w.call.command, w.call.dir)
		return strings.TrimSuffix(path.Base("/"+file), cmp.Or(path.Ext(file), "/"))
	}
	return ""
}

// mayCheck is false for what only readies, reports or ships.
func (t Tree) mayCheck(w *work, isAmidShipping bool) bool {
	name := t.nameOf(w)
	switch {
	case isReleaseName(name), isChoreName(name):
		return false
	case w.has(linter), w.has(suite), w.has(builder), IsCheckName(name):
		return true
	case slices.ContainsFunc(w.calls(), func(c *call) bool { return publishes(c.words) }):
		return false
	case name != "":
		return true
	case ci.NameHas(w.text, "codecov coveralls lcov"):
		return false
	case isAmidShipping, strings.Contains(w.text, "GITHUB_"), strings.HasPrefix(w.text, "until "):
		return false
	}
	return slices.ContainsFunc(w.checks(), func(c *call) bool {
		if isAmong(program(c.words), "docker docker-compose git") {
			return hasAny(c.words, "run build diff")
		}
		if isAmong(program(c.words), utilities) {
			return isAmong(program(c.words), "test grep diff cmp")
		}
		return true
	})
}

// forThisMachine takes from a checker's command what only serves CI.
func forThisMachine(s statement, c *call) string {
	if c == nil || c.role == unknownRole {
		return s.text
	}
	raw := s.commands[0].raw
	var kept []string
	for i := 0; i < len(raw); i++ {
		name, _, _ := strings.Cut(optionName(raw[i]), ":")
		switch {
		case isAmong(raw[i], reportOptions):
			i++
		case isAmong(name, reportOptions), raw[i] == "--no-restore":
		case raw[i] == "install" && c.tool == jvmTests:
			kept = append(kept, "verify") // It checks as much, and leaves ~/.m2 alone.
		case raw[i] == "python" && i == 0:
			kept = append(kept, "python3")
		default:
			kept = append(kept, raw[i])
		}
	}
	assignments, _, _ := strings.Cut(" "+s.text, " "+raw[0])
	return strings.TrimSpace(assignments + " " + strings.Join(kept, " "))
}

func (t Tree) obstacleOfShell(s statement, check ciCheck, step ci.Step) string {
	for _, name := range slices.Concat(s.variables, step.Unknown) {
		_, isSet := check.env[name]
		isUsed := strings.Contains(check.text, "$"+name) || strings.Contains(check.text, "${"+name)
		isKnown := isSet || isAmong(name, "HOME PATH PWD")
		if isUsed && !isKnown {
			return "only CI knows $" + name
		}
	}
	quiet := strings.NewReplacer("2>&1", "", ">&2", "", ">/dev/null", "", "> /dev/null", "").Replace(check.text)
	switch {
	case s.mayFail:
		return "CI lets it fail"
	case s.movesOn:
		return "a later command judges its output"
	case !filepath.IsLocal(s.dir), s.dir != "." && len(t.below(s.dir+"/")) == 0:
		return "its folder is not in the repository"
	case !isPOSIX(check.text):
		return "it needs bash"
	case !s.isSimple && strings.Contains(quiet, ">"):
		return "it writes a file"
	}
	return ""
}

func (t Tree) obstacleOfWork(w *work, step ci.Step, job *ciJob) (obstacle string) {
	for _, c := range w.calls() {
		obstacle = cmp.Or(obstacle, t.effectInCI(c))
		isStranger := c.role == unknownRole && t.scriptFileOf(c.command, c.dir) == ""
		if isStranger && c.origin == "" {
			obstacle = cmp.Or(obstacle, "it is neither a script of the project nor a known checker")
		}
	}
	w.walk(func(part *work) { obstacle = cmp.Or(obstacle, part.obstacle) })
	isOpaque := t.isOpaque(w)
	switch obstacle = cmp.Or(obstacle, whyUnfit(w)); {
	case obstacle != "":
		return obstacle
	case job.hasServer && isOpaque, job.hasServer && t.stageOf(w) == Test:
		return "it needs a server that CI starts"
	case step.IsDoubtful && isOpaque:
		return "it may do more than check"
	}
	return ""
}
