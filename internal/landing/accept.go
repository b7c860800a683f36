// Package landing is a merge queue with no server. The trunk only ever moves to
// a commit whose exact content passed the gate.
package landing

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/logbook"
)

// A Request is one accept.
type Request struct {
	// Names is empty for the current worktree's branch. NAME@COMMIT is an approval.
	Names []string
	All   bool
	Keep  bool
	// Strategy is empty for the trunk's.
	Strategy config.Strategy
	// Wording is the message of the squash or the merge.
	Wording     string
	AllowLooser []string
	DryRun      bool
	Offline     bool
}

// A lander takes one Request through its steps: chooser, admission, queue, and the clearing away.
type lander struct {
	Request
	gate    *gate.Gate
	trunk   *trunk
	outcome *outcome
	report  *report
	// here is the branch that the command was started on. The landing before this one may remove it.
	here    git.Worktree
	started time.Time
}

// Accept lands branches on the local trunk. It never pushes. Beside an error,
// the result's message tells of the branches that did land.
func Accept(ctx context.Context, g *gate.Gate, p *project.Project, request Request) (result.Result, *Data, error) {
	t := newTrunk(g, p, request.DryRun)
	r, data := t.report, t.report.data
	l := lander{Request: request, gate: g, trunk: t, outcome: t.outcome, report: r, started: time.Now()}
	l.here = git.Worktree{Path: p.Repo.Root, Admin: p.Repo.Admin, Branch: p.Repo.Head.Branch, Commit: p.Repo.Head.Commit}
	t.isAsked = l.isAsked
	err := l.accept(ctx)
	if r.tell(t.outcome); err != nil {
		err = r.withProgress(err)
	} else {
		err = r.verdict(l.isBatch())
	}
	r.Data, data.Previous = data, t.previous()
	if t.rules != nil {
		data.Strategy = l.strategy()
	}
	r.Hints = slices.Concat(r.reviewHints(), r.Hints)
	if len(data.Landed)+len(data.Rejected) > 0 && !request.DryRun {
		g.Executor.Log(ctx, t.project, l.started, logbook.Run{Branch: text.Names(data.Landed)}, err)
	}
	return r.Result, data, err
}

func (l lander) accept(ctx context.Context) error {
	defer func() { l.trunk.held.Release() }()
	branches, err := l.takeTurn(ctx)
	switch {
	case err != nil:
	case l.DryRun && len(branches) > 0:
		l.report.data.Effects, err = l.plan(branches).whole().Preview(ctx)
	case len(branches) > 0:
		err = l.plan(branches).land.Apply(ctx)
	}
	if l.trunk.held == nil {
		return err
	}
	if unfinished, is := errors.AsType[unfinishedError](err); is && l.outcome.hasSettled(branches) {
		l.report.hint(unfinished.hint())
		return nil
	}
	// After a fault of the disk the same command is run again, and must still know the names that have landed.
	if result.Is(err, result.IOError, result.GitFailed, result.WriteAccess) && len(l.outcome.landed) > 0 {
		return err
	}
	return cmp.Or(err, l.plan(nil).clearAway.Apply(ctx))
}

// takeTurn returns the branches to land, with the landing's lock if there are any and this is no dry run.
// It chooses before it waits, so that a refusal comes at once and a branch lands at the commit that it had then.
func (l lander) takeTurn(ctx context.Context) ([]*branch, error) {
	t := l.trunk
	var branches []*branch
	err := t.begin(ctx)
	if err == nil {
		branches, err = l.choose(ctx, nil)
	}
	switch {
	case l.DryRun:
		return branches, err
	case err == nil && len(branches) > 0:
		err = l.plan(branches).whole().Probe()
	case err == nil:
		return nil, nil
	}
	// Another landing may be the cause of an error, by removing a worktree as it is read.
	if err != nil && !t.isBeingLandedOn(ctx) {
		return nil, err
	}
	hasChanged, lockErr := t.lock(ctx, branches)
	if lockErr != nil {
		return nil, lockErr
	}
	if !hasChanged && err == nil {
		return branches, nil
	}
	if branches, err = l.choose(ctx, branches); err != nil || len(branches) == 0 {
		return nil, err
	}
	return branches, l.plan(branches).whole().Probe()
}

// choose finds and admits the branches, by the trunk as it was last read. earlier is what was chosen before a wait.
func (l lander) choose(ctx context.Context, earlier []*branch) ([]*branch, error) {
	l.outcome.forgetChoice()
	branches, err := chooser{lander: l, fleet: l.trunk.fleet, earlier: earlier}.choose(ctx)
	if err != nil || len(branches) == 0 {
		return nil, err
	}
	if l.Wording != "" && l.strategy() == config.Rebase {
		return nil, result.Fail(result.Usage, "-m words a squash or a merge, and a rebase makes neither").
			Next("Leave it out, or add: --strategy squash")
	}
	if err := l.trunk.needLocalLanding(); err != nil {
		return nil, err
	}
	a := admission{fleet: l.trunk.fleet, rules: l.trunk.rules, passesOver: l.All, outcome: l.outcome, report: l.report}
	return a.admit(ctx, branches)
}

func (l lander) isAsked(b *branch) bool {
	if len(l.Names) == 0 {
		return l.All || l.here.Branch == b.Name
	}
	return slices.ContainsFunc(l.Names, func(name string) bool { return l.trunk.fleet.Means(name, b.Name, b.Path) })
}

func (l lander) isBatch() bool { return l.All || len(l.Names) > 1 }

func (l lander) strategy() config.Strategy { return cmp.Or(l.Strategy, l.trunk.rules.Strategy) }

func (l lander) newQueue() *queue {
	t := l.trunk
	return &queue{
		trunk: t, checker: newChecker(l.gate, t, l.AllowLooser, l.Offline), outcome: l.outcome, report: l.report,
		isBatch: l.isBatch(), red: map[git.ID]*result.Failure{},
		builder: builder{trunk: t, repo: t.project.Repo, strategy: l.strategy(), wording: l.Wording, outcome: l.outcome},
	}
}
