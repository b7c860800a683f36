package plan

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Review compares the gate with the base's: its config, and the packages that it runs in.
func Review(ctx context.Context, s *view.Checkout) (*weakening.Review, error) {
	if s.Base == "" {
		return &weakening.Review{}, nil
	}
	was, err := s.BaseConfig()
	if err != nil {
		return nil, err
	}
	review, err := weakening.Against(ctx, s.Project.Repo, was, s.Config)
	isBase := s.Base == s.Tree.Head.Commit && s.Tree.IsClean()
	mayLoseSteps := !isBase && s.Config.HasEach()
	if err != nil || !mayLoseSteps {
		return review, err
	}
	lost, err := lostSteps(ctx, s)
	for _, name := range lost {
		review.GateChanges = append(review.GateChanges, receipt.GateChange{Name: name, Change: "removed"})
	}
	return review, err
}

// lostSteps lists the base's steps that are gone though their job is not, as when
// a package was taken out of the workspace, or lost its `if_exists` file.
func lostSteps(ctx context.Context, s *view.Checkout) (lost []string, err error) {
	// Another release may find other packages in the same commit.
	stamps := []digests.Stamp{digests.StampOf([]byte(suite.Version() + string(s.Base)))}
	name := "steps of the base of " + s.Project.Repo.Admin.Worktree
	steps := digests.RememberIf(s.Digests, name, stamps, func() (steps []config.JobID, _ bool) {
		steps, err = stepsOfBase(ctx, s)
		return steps, steps != nil // A failure gives none.
	})
	kept := map[config.JobID]bool{}
	for _, job := range slices.Concat(s.Config.Jobs, s.Config.Definitions()) {
		kept[job.ID] = true
	}
	for _, step := range steps {
		if !kept[step] && kept[config.JobID{Name: step.Name}] {
			lost = append(lost, step.String())
		}
	}
	return lost, err
}

func stepsOfBase(ctx context.Context, s *view.Checkout) (steps []config.JobID, err error) {
	was, err := s.BaseConfig()
	if err != nil {
		return nil, err
	}
	tree, err := snapshot.OfCommit(ctx, s.Project.Repo, git.Head{Commit: s.Base})
	if err != nil {
		return nil, err
	}
	// A base that is broken has no steps to lose, and must not stop its repair.
	base, _ := config.Parse(was.Source)
	if base, _ = s.Project.ExpandCommit(ctx, base, tree); base == nil || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, job := range base.Jobs {
		steps = append(steps, job.ID)
	}
	return steps, nil
}
