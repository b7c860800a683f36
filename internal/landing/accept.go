// Package landing is a merge queue with no server. The trunk only ever moves to
// a commit whose exact content passed the gate.
package landing

import (
	"cmp"
	"context"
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
	trunk   *trunk
	checker checker
	report  *report
}

// Accept lands branches on the local trunk. It never pushes. Beside an error,
// the result's message tells of the branches that did land.
func Accept(ctx context.Context, g *gate.Gate, p *project.Project, request Request) (result.Result, *Data, error) {
	started := time.Now()
	t := newTrunk(g, p, request.DryRun)
	r, data := t.report, t.report.data
	l := lander{Request: request, trunk: t, checker: newChecker(g, t, request.AllowLooser, request.Offline), report: r}
	err := l.accept(ctx)
	r.Data, data.Previous = data, t.previous()
	if t.rules != nil {
		data.Strategy = l.strategy()
	}
	r.Hints = slices.Concat(r.reviewHints(), r.Hints)
	if len(data.Landed)+len(data.Rejected) > 0 && !request.DryRun {
		g.Executor.Log(ctx, p, started, logbook.Run{Branch: text.Names(data.Landed)}, err)
	}
	return r.Result, data, err
}

func (l lander) accept(ctx context.Context) error {
	defer func() { l.trunk.held.Release() }()
	if err := l.trunk.begin(ctx); err != nil {
		return err
	}
	branches, err := chooser{Request: l.Request, fleet: l.trunk.fleet, landed: l.trunk.intent.Landed, report: l.report}.choose(ctx)
	if err == nil {
		branches, err = l.admit(ctx, branches)
	}
	if l.trunk.held == nil && err != nil {
		return err
	}
	if l.trunk.held == nil && len(branches) == 0 {
		return l.report.verdict(l.isBatch())
	}
	planned, planErr := l.plan(ctx, branches)
	switch err = cmp.Or(err, planErr); {
	case err != nil:
	case l.DryRun:
		l.report.data.Effects, err = planned.whole().Preview(ctx)
	default:
		err = planned.carryOut(ctx, l.checker)
	}
	// After a fault of the disk the same command is run again, and must still know the names that have landed.
	mustBeRepeated := result.Is(err, result.IOError, result.GitFailed, result.WriteAccess) && len(l.report.data.Landed) > 0
	if l.trunk.held != nil && !mustBeRepeated {
		err = cmp.Or(err, planned.clearAway.Apply(ctx))
	}
	if err != nil {
		return l.report.withProgress(err)
	}
	return l.report.verdict(l.isBatch())
}

func (l lander) isBatch() bool { return l.All || len(l.Names) > 1 }

func (l lander) strategy() config.Strategy { return cmp.Or(l.Strategy, l.trunk.rules.Strategy) }

// admit goes by the trunk as it was last read.
func (l lander) admit(ctx context.Context, branches []*branch) ([]*branch, error) {
	if len(branches) == 0 {
		return nil, nil
	}
	if l.Wording != "" && l.strategy() == config.Rebase {
		return nil, result.Fail(result.Usage, "-m words a squash or a merge, and a rebase makes neither").
			Next("Leave it out, or add: --strategy squash")
	}
	if err := l.trunk.needLocalLanding(); err != nil {
		return nil, err
	}
	return admission{fleet: l.trunk.fleet, rules: l.trunk.rules, passesOver: l.All, report: l.report}.admit(ctx, branches)
}

func (l lander) newQueue() *queue {
	return &queue{
		trunk: l.trunk, checker: l.checker, report: l.report, isBatch: l.isBatch(), red: map[git.ID]*result.Failure{},
		builder: builder{trunk: l.trunk, repo: l.trunk.project.Repo, strategy: l.strategy(), wording: l.Wording, report: l.report},
	}
}
