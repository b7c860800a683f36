package gate

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
)

// SkipVariable names jobs to leave out, as --skip does.
const SkipVariable = "DISCERN_SKIP"

// SkippedByVariable lists the jobs that SkipVariable names.
func SkippedByVariable() []string {
	return strings.FieldsFunc(os.Getenv(SkipVariable), func(r rune) bool { return r == ',' || r == ' ' })
}

// A Request is one run of done, prepare, test or standards.
type Request struct {
	graph.Goal
	// Base replaces the merge base with the trunk. TrustsBase says that the user named it, and so says that it passed.
	Base           git.ID
	TrustsBase     bool
	AllowLooser    []string
	KeepGoing      bool
	RequireReceipt bool
	// FailIfFixed makes prepare red when a fixer changes a file.
	FailIfFixed bool
	// Offline asks the team for no pass, and gives it none.
	Offline bool
	DryRun  bool
	// Verbose shows the stored log of each job that is replayed.
	Verbose bool
	// Changed narrows the files that jobs are handed to those that differ from the base.
	Changed bool
	// Staged judges the index of a project that DiscoverStaged opened.
	Staged, StageFixes bool
	// Follower is set under --watch.
	Follower Follower
	// RepeatCommand is the command that repeats the run, if another command led to this one.
	RepeatCommand string
	// InFreshCheckout says that the worktree was made for this run, and goes after it.
	InFreshCheckout bool
	// Asked is when the verdict was asked for, if that was before this run.
	Asked time.Time

	// needsCopy keeps the jobs of a staged run out of the worktree.
	needsCopy bool
}

func (r Request) planOptions() plan.Options {
	return plan.Options{Goal: r.Goal, Asked: r.Asked, TrustsBase: r.TrustsBase, DryRun: r.DryRun}
}

// writesReceipts also says whether the command must probe its writes.
func (r Request) writesReceipts() bool {
	return r.Command == graph.Done || r.Command == graph.Standards
}

// guardsStandards also says whether a green run earns a receipt.
func (r Request) guardsStandards() bool {
	if r.Command == graph.Standards {
		return len(r.Skip) == 0
	}
	return r.IsWholeGate()
}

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
		if r.Command != graph.Standards {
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
	case len(targets) > 0, r.Command == graph.Prepare && len(c.Jobs) > 0:
		return nil
	case r.Command == graph.Standards:
		return result.Fail(result.NoJobs, "%s defines no standard", config.FileName).
			Next("Add a [standards.NAME] table with direction, limit and run.")
	case r.Command == graph.Test:
		return result.Fail(result.NoJobs, "there is no test job").Next("Add one to [jobs] in %s: test = \"make test\"", config.FileName)
	}
	return result.Fail(result.NoJobs, "%s defines no job", config.FileName).Next("Add one to its [jobs] table: test = \"make test\"")
}
