package landing

import (
	"cmp"
	"context"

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
	report   *report
	dryRun   bool

	// read renews these three. tip also follows each move.
	fleet *tasks.Fleet
	rules *review.Rules
	tip   git.ID

	// held is the landing's lock. Once it is set, intent is this command's own.
	held   *locks.Held
	intent intent
}

func newTrunk(g *gate.Gate, p *project.Project, dryRun bool) *trunk {
	return &trunk{project: p, executor: g.Executor, report: newReport(dryRun), dryRun: dryRun}
}

func (t *trunk) name() string { return t.fleet.Trunk.Name }

func (t *trunk) setTip(commit git.ID) { t.tip, t.report.data.Commit = commit, commit }

// previous is where the trunk stood before it was first moved.
func (t *trunk) previous() git.ID { return cmp.Or(t.intent.Previous, t.tip) }

// begin reads the trunk, and finishes what a killed landing left: until then,
// the branches and the checkout are not as they seem.
func (t *trunk) begin(ctx context.Context) error {
	if err := t.read(ctx); err != nil || !hasIntent(t.project.Repo.Admin) {
		return err
	}
	return effect.Plan{t.lockEffect(nil)}.Run(ctx, t.dryRun)
}

// read reads the trunk and the worktrees again, and refuses a trunk that
// cannot be landed on.
func (t *trunk) read(ctx context.Context) (err error) {
	if t.fleet, err = tasks.ListInPlace(ctx, t.project); err != nil {
		return err
	}
	found := t.fleet.Trunk
	t.report.data.Trunk = found.Name
	t.setTip(found.Local)
	if err := found.Need(); err != nil {
		return err
	}
	if t.rules, err = review.RulesAt(ctx, t.project, found.Tip); err != nil {
		return err
	}
	// A landing that was cut short is finished, even if it brought that rule.
	if !hasIntent(t.project.Repo.Admin) {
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

// lockEffect takes the landing's lock, once, and finishes what a killed landing left.
func (t *trunk) lockEffect(branches []*branch) effect.Effect {
	repo := t.project.Repo
	targets := repo.WriteTargets()
	for _, entry := range []adminstate.Entry{adminstate.LandingIntent, adminstate.LandingLock, adminstate.GateReceipt, adminstate.MeasurementReceipt} {
		targets = append(targets, repo.Admin.Target(entry))
	}
	return effect.Effect{Targets: targets, Apply: func(ctx context.Context) error {
		if t.held != nil {
			return nil
		}
		// A lock's label is short, so status learns only of the first branches.
		const mostNames = 40
		held, err := t.executor.Locks.Take(ctx, locks.Request{
			Admin: repo.Admin, Entry: adminstate.LandingLock, Dir: repo.Dir(), About: namesOf(branches[:min(len(branches), mostNames)]),
		})
		if err != nil {
			return err
		}
		if err := t.resume(ctx); err != nil {
			held.Release()
			return err
		}
		t.held = held
		return nil
	}}
}

// signs reports whether the commits that are made for the trunk are to be signed.
func (t *trunk) signs(ctx context.Context) (bool, error) {
	settings, err := t.project.Repo.Settings(ctx)
	return settings.IsTrue("commit.gpgsign") && !t.dryRun, err
}
