package gate

import (
	"cmp"
	"context"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A Request is one run of done, prepare, test or standards.
type Request struct {
	plan.Goal
	// Base replaces the merge base with the trunk.
	Base           git.ID
	AllowLooser    []string
	KeepGoing      bool
	RequireReceipt bool
	// FailIfFixed makes prepare red when a fixer changes a file.
	FailIfFixed bool
	// Offline asks the team for no pass, and gives it none.
	Offline bool
	DryRun  bool
	// Changed narrows the files that jobs are handed to those that differ from the base.
	Changed bool
	// Staged judges the index of a project that DiscoverStaged opened.
	Staged, StageFixes bool
	// AfterFixers, if set, is called once no more jobs are meant to change files.
	AfterFixers func(*config.Config)
	// RepeatCommand is the command that repeats the run, if another command led to this one.
	RepeatCommand string
	// InFreshCheckout says that the worktree was made for this run, and goes after it.
	InFreshCheckout bool
	// Asked is when the verdict was asked for, if that was before this run.
	Asked time.Time

	// needsCopy keeps the jobs of a staged run out of the worktree.
	needsCopy bool
}

// writesReceipts also says whether the command must probe its writes.
func (r Request) writesReceipts() bool { return r.Command == plan.Done || r.Command == plan.Standards }

func (r Request) guardsStandards() bool { return r.IsWholeGate() || r.Command == plan.Standards }

func (r Request) repeatCommand() string {
	if r.RepeatCommand != "" {
		return r.RepeatCommand
	}
	command := "git discern " + string(r.Command)
	if r.Staged {
		command += " --staged"
	} else if r.Changed {
		command += " --changed"
	}
	for _, name := range r.Only {
		if r.Command != plan.Standards {
			command += " --only"
		}
		command += " " + text.ShellQuote(name)
	}
	if len(r.Args) > 0 {
		command += " -- " + text.ShellWords(r.Args)
	}
	return command
}

// NeedJobs refuses a run that would check nothing under c. An empty prepare is
// the exception: it promises nothing, and a pre-commit hook must pass.
func (r Request) NeedJobs(ctx context.Context, p *project.Project, c *config.Config) error {
	targets, err := r.Targets(c)
	switch {
	case err != nil:
		return err
	case len(c.Jobs) == 0 && c.Detected:
		const writeOne = "Write " + config.FileName + ` with a [jobs] table and a line such as: test = "make test"`
		return result.Fail(result.NoJobs, "there is no %s, and no checks could be detected", config.FileName).
			Next("%s", cmp.Or(p.ConfigLeftBehind(ctx, c), writeOne))
	case len(targets) > 0, r.Command == plan.Prepare && len(c.Jobs) > 0:
		return nil
	case r.Command == plan.Standards:
		return result.Fail(result.NoJobs, "%s defines no standard", config.FileName).
			Next("Add a [standards.NAME] table with direction, limit and run.")
	case r.Command == plan.Test:
		return result.Fail(result.NoJobs, "there is no test job").Next("Add one to [jobs] in %s: test = \"make test\"", config.FileName)
	}
	return result.Fail(result.NoJobs, "%s defines no job", config.FileName).Next("Add one to its [jobs] table: test = \"make test\"")
}
