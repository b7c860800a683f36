package importer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/placeholder"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/ci"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// The hooks at which the gate runs.
const (
	atCommit = "pre-commit"
	atPush   = "pre-push"
)

// A step is one command of a hook.
type step struct {
	// label names it in the tool's own terms.
	label string
	job   detect.Job
	// suffix tells its job from another of the same name.
	suffix string
	// after has the steps that end before it begins.
	after []*step
	// mayFix says that it is meant to change files, and stagesFixes that the tool then stages them.
	mayFix, stagesFixes bool
	// needsHook says why only Git's own hook can run it, where its command does not show that.
	needsHook string

	// isManager says that it only hands files to the hook manager, whatever that does with them.
	isManager bool

	// isJob is set once it has become one.
	isJob bool
}

// inSequence makes each step wait for the one before it.
func inSequence(steps []*step) []*step {
	for i := 1; i < len(steps); i++ {
		steps[i].after = steps[i-1 : i]
	}
	return steps
}

// place makes jobs of a hook's steps, in an order in which they can run. A step that
// judges more than a commit's files becomes a command of [hooks], as do those of any other hook.
func (im *Import) place(hook string, steps []*step) {
	const mostSteps = 200
	if len(steps) > mostSteps {
		im.omit(hook, "it is past the limit of %d commands", mostSteps)
		return
	}
	traits := map[*step]detect.Traits{}
	for _, s := range steps {
		traits[s] = im.tree.TraitsOf(s.job)
		switch why := im.whyUnfit(s); {
		case why != "":
			im.omit(s.label, "%s", why)
		case im.hasLintStaged && regexp.MustCompile(`^[\w -]*\blint-staged\b[^;&|\n]*$`).MatchString(s.job.Run):
		case hook != atCommit && hook != atPush:
			im.addCommand(hook, s)
		case s.whyNoJob(traits[s]) != "":
			if im.addCommand(hook, s) {
				im.omit(s.label+" as a job", "%s, so it runs from [hooks], before the jobs", s.whyNoJob(traits[s]))
			}
		default:
			seemsToFix := traits[s].Rewrites || isNamedFixer(s.job)
			s.isJob, s.mayFix = true, s.mayFix || seemsToFix
		}
	}
	// Fixers run first and in the file's order, so what comes before one has to be among them.
	for _, s := range slices.Backward(steps) {
		isFixer := s.isJob && s.mayFix
		if isFixer || s.job.Stage == detect.Fix {
			s.job.Stage = detect.Fix
			for _, earlier := range s.after {
				earlier.job.Stage = detect.Fix
			}
		}
	}
	for _, s := range steps {
		if s.isJob {
			im.addJob(hook, s, traits[s])
		}
	}
}

func (im *Import) whyUnfit(s *step) string {
	run := s.job.Run
	switch err := placeholder.Files.Check(run); {
	case strings.TrimSpace(run) == "":
		return "it has no command"
	case callsDiscern(run):
		return "it runs git discern itself"
	case err != nil:
		return err.Error()
	}
	return ""
}

func callsDiscern(command string) bool {
	return regexp.MustCompile(`\bgit[ -]discern(-\w+)?(\s|$)`).MatchString(command)
}

// whyNoJob is "" for a step whose verdict rests on a commit's files alone.
func (s *step) whyNoJob(traits detect.Traits) string {
	// awk's fields are not the hook's arguments.
	unquoted := regexp.MustCompile(`'[^']*'`).ReplaceAllString(s.job.Run, "")
	switch {
	case s.isManager:
		return ""
	case s.needsHook != "":
		return s.needsHook
	case traits.AsksGit:
		return "it asks Git about the index or the branch"
	case regexp.MustCompile(`\bgit (add|stash|commit|update-index|lfs)\b`).MatchString(unquoted):
		return "it changes the repository"
	case regexp.MustCompile(`\$\{?[1-9@*]`).MatchString(unquoted):
		return "it takes the hook's arguments"
	}
	return traits.Effect
}

func isNamedFixer(job detect.Job) bool {
	if ci.NameHas(job.Name, "check") || strings.Contains(job.Run, "check") {
		return false
	}
	return ci.NameHas(job.Name, "fix format fmt")
}

// jobsBefore lists the nearest steps before s that have become jobs. One with
// files is skipped when none matches, so those before it count too.
func (s *step) jobsBefore() (before []*step) {
	for queue := slices.Clone(s.after); len(queue) > len(before); {
		earlier := queue[len(before)]
		before = append(before, earlier)
		if !earlier.isJob || earlier.job.Files != nil {
			isQueued := func(other *step) bool { return slices.Contains(queue, other) }
			queue = append(queue, slices.DeleteFunc(slices.Clone(earlier.after), isQueued)...)
		}
	}
	slices.Reverse(before)
	return slices.DeleteFunc(before, func(earlier *step) bool { return !earlier.isJob })
}

func (im *Import) addJob(hook string, s *step, traits detect.Traits) {
	job := &s.job
	// Only checks run at a commit, so a suite that ran there is one.
	isTest := hook == atPush && traits.RunsTests
	for _, earlier := range s.jobsBefore() {
		job.After = append(job.After, earlier.job.Name)
		isTest = isTest || earlier.job.Stage == detect.Test
	}
	if isTest {
		job.Stage = cmp.Or(job.Stage, detect.Test)
	}
	job.Stage = cmp.Or(job.Stage, detect.Check)
	job.NotAtCommit = hook == atPush && job.Stage != detect.Test
	if hook == atCommit && job.Stage == detect.Check {
		job.Needs = []string{} // No build ran before it.
	}
	job.Name, job.Source = text.Label(job.Name, im.Tool), im.Path
	after := job.After
	job.After = nil
	im.Jobs = detect.Join(im.Jobs, []detect.Job{*job}, cmp.Or(s.suffix, strings.TrimPrefix(hook, "pre-")))
	im.Jobs[len(im.Jobs)-1].After = after
	job.Name = im.Jobs[len(im.Jobs)-1].Name
	if s.mayFix {
		im.fixers[job.Name] = s.stagesFixes
	}
}

func (im *Import) addCommand(hook string, s *step) (isAdded bool) {
	job := s.job
	switch {
	case placeholder.Files.IsIn(job.Run):
		im.omit(s.label, "it needs Git's own hook, and a command of [hooks] is given no list of files")
		return false
	case job.Files != nil:
		im.omit(s.label+": its patterns", "as a command of [hooks], it runs whatever files have changed")
	}
	run := job.Run
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(job.Env))) {
		run = "export " + name + "=" + text.ShellQuote(job.Env[name]) + "; " + run
	}
	if job.Dir != "" {
		run = "cd " + text.ShellQuote(job.Dir) + " || exit; " + run
	}
	im.Hooks = withCommands(im.Hooks, hook, run)
	return true
}

// withCommands adds to a hook the commands that it lacks.
func withCommands(hooks []config.Hook, name string, commands ...string) []config.Hook {
	at := slices.IndexFunc(hooks, func(hook config.Hook) bool { return hook.Name == name })
	if at < 0 {
		return append(hooks, config.Hook{Name: name, Run: commands})
	}
	hooks[at].Run = unique(slices.Concat(hooks[at].Run, commands))
	return hooks
}

// withLastStatus keeps the meaning of a script that ran with no -e, where only the last line's status counts.
func withLastStatus(script string) string {
	isOneCommand := !strings.Contains(regexp.MustCompile(`(\\|&&|\|)\s*\n`).ReplaceAllString(script, " "), "\n")
	if isOneCommand || strings.HasPrefix(script, "set -e") {
		return script
	}
	return "set +e\n" + script
}
