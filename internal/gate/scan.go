package gate

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A start is what a run knows before it plans.
type start struct {
	checkout *view.Checkout
	// current is a receipt that answers the request, if there is one.
	current *receipt.Receipt
	// authority is the right to write receipts, if the run will need it.
	authority adminstate.Authority
}

// scanAndLock scans the worktree, and takes its lock if jobs may have to run.
// Call unlock even after an error.
func (g *Gate) scanAndLock(ctx context.Context, p *project.Project, request Request, report *Report) (s start, unlock func(), err error) {
	unlock = func() {}
	if s, err = g.scan(ctx, p, request, report); err != nil || s.current != nil {
		return s, unlock, err
	}
	if s, err = g.renewInstall(ctx, s, request, report); err != nil || s.current != nil || request.DryRun {
		return s, unlock, err
	}
	inside, err := g.Executor.Locks.Enter(p.Repo.Admin)
	if err != nil {
		return s, unlock, err
	}
	held, err := g.Executor.Lock(ctx, p, adminstate.GateLock)
	unlock = func() {
		held.Release()
		inside.Release()
	}
	switch {
	case err != nil && (request.writesReceipts() || ctx.Err() != nil):
		return s, unlock, explainLockFailure(p, err)
	case held == nil || !held.Waited:
		return s, unlock, nil
	}
	// Whoever went first may have left a receipt, or changed anything.
	if p, err = p.Reload(ctx); err == nil {
		s, err = g.scan(ctx, p, request, report)
	}
	return s, unlock, err
}

// explainLockFailure gives a lock file that cannot be made the error of any
// other denied write.
func explainLockFailure(p *project.Project, err error) error {
	if result.Is(err, result.IOError) {
		return cmp.Or(effect.Probe(p.Repo.Admin.Target(adminstate.GateLock)), err)
	}
	return err
}

func (g *Gate) scan(ctx context.Context, p *project.Project, request Request, report *Report) (s start, err error) {
	if err := checkWorktree(ctx, p, request); err != nil {
		return s, err
	}
	var stored *receipt.Receipt
	if request.IsWholeGate() {
		stored = receipt.Read(p.Repo.Admin, adminstate.GateReceipt)
	}
	// Where no receipt can be current, a denied write is found before the scan.
	mayBeCurrent := stored != nil && stored.Commit == p.Repo.Head.Commit
	mayBeCurrent = mayBeCurrent && !request.Rerun
	if !mayBeCurrent {
		if s.authority, err = probe(p, request); err != nil {
			return s, err
		}
	}
	options := view.ScanOptions{Base: request.Base, Receipt: stored}
	options.ForReview = !mayBeCurrent && request.guardsStandards()
	if s.checkout, err = scanCheckout(ctx, p, request, options); err != nil {
		return s, err
	}
	if err := g.checkCheckout(ctx, s.checkout, request, report); err != nil || !mayBeCurrent {
		return s, err
	}
	why := plan.WhyStale(ctx, s.checkout, stored, plan.Question{Options: request.planOptions(), NeedsFiles: true})
	if slog.Debug("looked at the receipt", "stale", why); why == "" {
		s.current = stored
		return s, nil
	}
	s.authority, err = probe(p, request)
	return s, err
}

func scanCheckout(
	ctx context.Context, p *project.Project, request Request, options view.ScanOptions,
) (*view.Checkout, error) {
	if request.Staged {
		return view.ScanStaged(ctx, p, request.Goal)
	}
	c, err := view.Scan(ctx, p, options)
	if err != nil {
		return nil, err
	}
	if c.IsFresh = request.InFreshCheckout; request.Changed {
		return c.OnlyChanged(ctx)
	}
	return c, nil
}

func checkWorktree(ctx context.Context, p *project.Project, request Request) error {
	if err := p.Repo.NeedWorktree(); err != nil {
		return err
	}
	// prepare and test must work while a conflict is being resolved.
	if request.writesReceipts() {
		if err := p.Repo.NeedNoOperation(); err != nil {
			return err
		}
	}
	if p.Config.Detected && len(p.Config.Jobs) == 0 {
		return nil // checkCheckout refuses it, and can say what was not detected.
	}
	return request.NeedJobs(ctx, p, p.Config)
}

func probe(p *project.Project, request Request) (adminstate.Authority, error) {
	if !request.writesReceipts() || request.DryRun {
		return adminstate.Authority{}, nil
	}
	return effect.ProbeReceipts(p.Repo.Admin)
}

// checkCheckout begins the report, and refuses what no receipt could excuse.
func (g *Gate) checkCheckout(ctx context.Context, s *view.Checkout, request Request, report *Report) error {
	report.begin(s, request)
	if s.Config.Detected && len(s.Config.Jobs) == 0 {
		return request.NeedJobs(ctx, s.Project, s.Config)
	}
	report.hint(s.Project.ConfigLeftBehind(ctx, s.Config))
	if request.IsWholeGate() && g.Precheck != nil {
		hint, err := g.Precheck(s)
		if err != nil {
			return err
		}
		report.hint(hint)
	}
	hint, err := checkBase(ctx, s, request)
	report.hint(hint)
	return err
}

// checkBase tells of standards that there is no base to hold to.
func checkBase(ctx context.Context, s *view.Checkout, request Request) (hint string, err error) {
	if request.Changed && s.Base == "" && s.Tree.Head.Commit != "" {
		return "There is no base in common with the trunk, so --changed takes only what is not committed.", nil
	}
	needsBase := request.guardsStandards() && len(s.Config.StandardNames()) > 0 && s.Tree.Head.Commit != ""
	if !needsBase || s.Base != "" {
		return "", nil
	}
	trunk, err := s.Project.Trunk(ctx)
	if err != nil {
		return "", err
	}
	problem := "there is no base in common with " + trunk.Name + ", so a loosened standard would go unnoticed"
	remedy := trunk.Remedy(s.Project.Repo.IsShallow())
	if request.RequireReceipt {
		return "", result.Fail(result.NoBase, "%s", problem).Next("%s", remedy)
	}
	return text.Sentence(problem) + " " + remedy, nil
}
