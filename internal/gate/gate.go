// Package gate runs a plan's jobs, and records what they showed.
package gate

import (
	"context"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/effect"
	"github.com/git-discern/git-discern/internal/executor"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/group"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/store"
	"github.com/git-discern/git-discern/internal/sweep"
	"github.com/git-discern/git-discern/internal/treestate"
	"github.com/git-discern/git-discern/pkg/adminstate"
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
	DryRun      bool
}

// writesReceipts also says whether the command must prove write access.
func (r Request) writesReceipts() bool { return r.Command == plan.Done || r.Command == plan.Standards }

// A run is the state of one Request.
type run struct {
	Request
	*Report
	x       *executor.Executor
	project *project.Project

	// start is the survey before any job. plan's is that of the latest look.
	start     *plan.Survey
	review    *plan.Review
	plan      *plan.Plan
	options   plan.Options
	authority adminstate.Authority
	history   store.History

	ended map[*config.Job]*ending
	// firstRed is the job whose failure the run reports.
	firstRed *ending
	// end is the look after the last job.
	end *treestate.Snapshot
}

func newRun(x *executor.Executor, p *project.Project, request Request) *run {
	return &run{Request: request, Report: NewReport(), x: x, project: p, ended: map[*config.Job]*ending{}}
}

// Run runs the gate, or a part of it, in p's worktree. The report is never nil.
func Run(ctx context.Context, x *executor.Executor, p *project.Project, request Request) (*Report, error) {
	started := time.Now()
	r := newRun(x, p, request)
	err := r.inWorktree(ctx)
	if r.start != nil && !r.DryRun && ctx.Err() == nil && !result.Is(err, result.WriteAccess) {
		x.Log(ctx, r.project, started, r.logEntry(), err)
	}
	r.Hints = append(r.Hints, r.project.Config.Hints...)
	r.remindOfSetup()
	return r.Report, err
}

func (r *run) inWorktree(ctx context.Context) error {
	if answered, err := r.inspect(ctx); answered || err != nil {
		return err
	}
	if r.DryRun {
		return r.explain(ctx)
	}
	if err := r.authorize(); err != nil {
		return err
	}
	inside, err := r.x.Turns.Enter(r.project.Repo.Admin)
	if err != nil {
		return err
	}
	defer inside.End()
	turn, err := r.x.Lock(ctx, r.project, adminstate.GateLock)
	defer turn.End()
	if err != nil && (r.writesReceipts() || ctx.Err() != nil) {
		return r.explainLockFailure(err)
	}
	if turn != nil && turn.Waited {
		// Whoever went first may have left a receipt, or changed anything.
		reloaded, err := r.project.Reload(ctx)
		if err != nil {
			return err
		}
		r.project = reloaded
		if answered, err := r.inspect(ctx); answered || err != nil {
			return err
		}
	}
	if err := r.makePlan(ctx); err != nil {
		return err
	}
	swept := group.Start(func() (sweep.Page, error) { return sweep.Run(ctx, r.project.Repo.Admin, sweep.Options{}) })
	defer swept() //nolint:errcheck // The sweep is advisory.
	return r.execute(ctx)
}

// inspect checks the cheap preconditions, and reports whether a current
// receipt answers the request.
func (r *run) inspect(ctx context.Context) (answered bool, err error) {
	repo := r.project.Repo
	if err := repo.NeedWorktree(); err != nil {
		return false, err
	}
	// prepare and test must work while a conflict is being resolved.
	if r.writesReceipts() {
		if err := repo.NeedNoOperation(); err != nil {
			return false, err
		}
	}
	if err := needJobs(ctx, r.project, r.Goal, r.project.Config); err != nil {
		return false, err
	}
	// Where no receipt can be current, what a run needs does not wait for the
	// look at the tree: the proof of write access, and the base's config.
	inspect := plan.Inspect
	takesReceipt := r.IsWholeGate() && !r.Rerun
	if !takesReceipt || !receipt.Mentions(repo.Admin, adminstate.GateReceipt, repo.Head.Commit) {
		if err := r.authorize(); err != nil {
			return false, err
		}
		if r.guardsStandards() {
			inspect = plan.InspectForReview
		}
	}
	survey, err := inspect(ctx, r.project, r.Base)
	if err != nil {
		return false, err
	}
	if err := r.begin(ctx, survey); err != nil {
		return false, err
	}
	if !takesReceipt || survey.WhyStale(survey.Receipt) != "" {
		return false, nil
	}
	r.adopt(survey.Receipt)
	return true, nil
}

// authorize proves write access, once, if the request will need it.
func (r *run) authorize() (err error) {
	isProved := r.authority != adminstate.Authority{}
	if r.writesReceipts() && !r.DryRun && !isProved {
		r.authority, err = effect.Authorize(r.project.Repo.Admin)
	}
	return err
}

// explainLockFailure gives a lock file that cannot be made the error of any
// other denied write.
func (r *run) explainLockFailure(err error) error {
	if result.Is(err, result.IOError) {
		if denied := effect.Probe(r.project.Repo.Admin.Target(adminstate.GateLock)); denied != nil {
			return denied
		}
	}
	return err
}

func (r *run) execute(ctx context.Context) error {
	r.Data.GateRan = true
	r.history = store.ReadHistory(r.project.Repo.Admin)
	r.announce()
	err := r.runFixStage(ctx)
	if err == nil {
		r.runLaterStages(ctx)
	}
	r.skipTheRest()
	// A failure stands even if the run is interrupted after it.
	r.forgetFailedPasses()
	if r.firstRed != nil || result.Is(err, result.GateFailed) {
		r.revokeReceipts()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if keepErr := r.keepPasses(ctx); keepErr != nil {
		return keepErr
	}
	// The store is written while the receipt waits for the disk.
	return group.All(
		func() error { return r.giveVerdict(err) },
		func() error {
			r.updateStore()
			return nil
		},
	)
}

// giveVerdict words the run, and records its receipts. err is the fix stage's.
func (r *run) giveVerdict(err error) error {
	if r.firstRed != nil {
		return r.failure()
	}
	if err != nil {
		return err
	}
	return r.conclude()
}

func (r *run) announce() {
	c := r.start.Config
	if c.Gate.Stream {
		r.x.Progress.Stream()
	}
	if c.Detected {
		r.x.Progress.Note("There is no " + config.FileName + ", so these jobs were detected:\n  " +
			strings.ReplaceAll(strings.TrimSpace(string(c.Source)), "\n", "\n  "))
	}
	var expected []result.Expected
	for _, node := range r.plan.Nodes {
		expected = append(expected, result.Expected{Name: node.Job.Name, Usual: r.history.Jobs[node.Job.Name].Duration.Duration()})
	}
	for _, job := range r.plan.Skipped {
		expected = append(expected, result.Expected{Name: job.Name})
	}
	r.x.Progress.Expect(expected)
}
