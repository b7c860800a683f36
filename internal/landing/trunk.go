package landing

import (
	"cmp"
	"context"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run/executor"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A trunk is the local trunk as one command reads, locks and moves it.
type trunk struct {
	project  *project.Project
	executor *executor.Executor
	outcome  *outcome
	report   *report
	dryRun   bool
	// isAsked reports whether the command would land a branch. It is nil for an undo.
	isAsked func(*branch) bool

	// read renews these three. tip also follows each move.
	fleet *tasks.Fleet
	rules *review.Rules
	tip   git.ID

	// held is the landing's lock. Once it is set, intent is this command's own.
	held   *locks.Held
	intent intent
	// placed is what this command has put on the trunk.
	placed placement
}

func newTrunk(g *gate.Gate, p *project.Project, dryRun bool) *trunk {
	return &trunk{project: p, executor: g.Executor, outcome: &outcome{}, report: newReport(dryRun), dryRun: dryRun}
}

func (t *trunk) name() string { return t.fleet.Trunk.Name }

func (t *trunk) setTip(commit git.ID) { t.tip, t.report.data.Commit = commit, commit }

// previous is where the trunk stood before it was first moved.
func (t *trunk) previous() git.ID { return cmp.Or(t.intent.Previous, t.tip) }

// begin reads the trunk, and clears up after a killed landing: until then,
// the branches and the checkout are not as they seem.
func (t *trunk) begin(ctx context.Context) error {
	if t.dryRun || !isCutShort(t.project.Repo.Admin) {
		return t.read(ctx)
	}
	if err := effect.Probe(t.stateTargets()...); err != nil {
		return err
	}
	_, err := t.lock(ctx, nil)
	return err
}

// isBeingLandedOn reports whether another command is landing, or has since this one read the trunk.
func (t *trunk) isBeingLandedOn(ctx context.Context) bool {
	if t.held != nil {
		return false
	}
	if _, isHeld := locks.HolderOf(t.project.Repo.Admin, adminstate.LandingLock); isHeld || t.hasLostItsWorktree() {
		return true
	}
	return t.fleet != nil && t.hasMoved(ctx)
}

func (t *trunk) isOutOfDate(ctx context.Context) bool {
	if t.fleet == nil || t.hasLostItsWorktree() {
		return true
	}
	return hasIntent(t.project.Repo.Admin) || t.hasMoved(ctx)
}

func (t *trunk) hasMoved(ctx context.Context) bool {
	ref := t.fleet.Trunk.Ref()
	refs, err := t.project.Objects.Refs(ctx, ref)
	return err != nil || refs[ref].ID != t.tip
}

func (t *trunk) hasLostItsWorktree() bool {
	return t.project.Repo.IsLinked() && !paths.IsDir(t.project.Repo.Root)
}

// moveHome goes on from the main checkout, once an earlier landing has removed the worktree that this command began in.
func (t *trunk) moveHome(ctx context.Context) error {
	t.project = t.project.Outside()
	fleet, err := tasks.List(ctx, t.project)
	if err != nil || fleet.Home() == "" {
		return err
	}
	home, err := project.Open(ctx, fleet.Home())
	if home == nil {
		return err
	}
	t.project = home
	return nil
}

// read reads the trunk and the worktrees again, and refuses a trunk that cannot be landed on.
func (t *trunk) read(ctx context.Context) error {
	if err := t.list(ctx); err != nil {
		return err
	}
	return t.readRules(ctx)
}

func (t *trunk) list(ctx context.Context) error {
	fleet, err := tasks.ListInPlace(ctx, t.project)
	if err != nil {
		return err
	}
	t.fleet, t.report.data.Trunk = fleet, fleet.Trunk.Name
	t.setTip(fleet.Trunk.Local)
	return nil
}

func (t *trunk) readRules(ctx context.Context) (err error) {
	if err := t.fleet.Trunk.Need(); err != nil {
		return err
	}
	if t.rules, err = review.RulesAt(ctx, t.project, t.fleet.Trunk.Tip); err != nil {
		return err
	}
	// A landing that was cut short is cleared away, even if it brought that rule.
	if len(t.intent.Landed)+len(t.intent.Undone) == 0 {
		err = t.needLocalLanding()
	}
	return cmp.Or(err, CheckTrunk(ctx, t.fleet))
}

// CheckTrunk refuses a local trunk that is missing, or lacks commits of its upstream.
func CheckTrunk(ctx context.Context, fleet *tasks.Fleet) error {
	found := fleet.Trunk
	if found.Local == "" {
		return result.Fail(result.NoTrunk, "there is no local branch %s to land on", found.Name).
			Next("Make it with: git branch %s %s", text.ShellQuote(found.Name), text.ShellQuote(found.UpstreamName()))
	}
	if found.Upstream.ID == "" {
		return nil
	}
	if current, err := fleet.Project.Repo.Contains(ctx, found.Local, found.Upstream.ID); err != nil || current {
		return err
	}
	return result.Fail(result.TrunkBehind, "%s is behind %s", found.Name, found.UpstreamName()).
		Next("Bring it up to date (`git merge %s` where it is checked out), then run the command again.", text.ShellQuote(found.UpstreamName()))
}

// needLocalLanding refuses where the project lands by pull request.
func (t *trunk) needLocalLanding() error {
	if t.rules.Via != config.ViaPullRequest {
		return nil
	}
	return result.Fail(result.ViaPullRequest, "this project lands by pull request, so %s is not moved from here", t.name()).
		Next("Push a branch and open a pull request. See what is ready to push: git discern status")
}

// lock takes the landing's lock, once, and clears up after a killed landing.
// If anything may have changed since the trunk was read, it reads it again and says so.
func (t *trunk) lock(ctx context.Context, branches []*branch) (hasChanged bool, err error) {
	if t.held != nil {
		return false, nil
	}
	// A lock's label is short, so status learns only of the first branches.
	const mostNames = 40
	repo, about := t.project.Repo, namesOf(branches[:min(len(branches), mostNames)])
	held, err := t.executor.Locks.Take(ctx, locks.Request{
		Admin: repo.Admin, Entry: adminstate.LandingLock, Dir: repo.Dir(), About: about,
	})
	if err != nil {
		return false, err
	}
	if hasChanged = held.Waited || t.isOutOfDate(ctx); hasChanged {
		err = t.resume(ctx)
	}
	if err != nil {
		held.Release()
		return false, err
	}
	t.held = held
	return hasChanged, nil
}

// signs reports whether the commits that are made for the trunk are to be signed.
func (t *trunk) signs(ctx context.Context) (bool, error) {
	settings, err := t.project.Repo.Settings(ctx)
	return settings.IsTrue("commit.gpgsign") && !t.dryRun, err
}
