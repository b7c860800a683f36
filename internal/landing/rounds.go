package landing

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
)

// The rounds of a batch, in the order that they land.
const (
	leavesTheGate = iota
	editsAScript
	editsACheck
	roundCount
)

// inRounds puts the branches that change the gate after the others, so that
// those meet the gate as the trunk has it.
func inRounds(ctx context.Context, p *project.Project, tip git.ID, branches []*branch) (rounds [roundCount][]*branch) {
	if len(branches) < 2 {
		rounds[leavesTheGate] = branches
		return rounds
	}
	scripts, hasPackages := scriptsAt(ctx, p, tip)
	for _, b := range branches {
		round, changed := leavesTheGate, b.work.Standing.Changed
		mayChangeChecks := hasPackages || slices.Contains(changed, config.FileName)
		if mayChangeChecks && changesChecks(ctx, p, b.Commit, b.work.Standing.Base) {
			round = editsACheck
		} else if slices.ContainsFunc(changed, func(path string) bool { return scripts[path] }) {
			round = editsAScript
		}
		// Parents come first in the list, and a child waits for them.
		for later := round; later < roundCount; later++ {
			if slices.ContainsFunc(rounds[later], b.follows) {
				round = later
			}
		}
		rounds[round] = append(rounds[round], b)
	}
	return rounds
}

func (q *queue) landInRounds(ctx context.Context, branches []*branch) error {
	for i, round := range inRounds(ctx, q.trunk.project, q.trunk.tip, branches) {
		var err error
		if i != leavesTheGate && len(round) > 1 {
			round, err = q.passAlone(ctx, round)
		}
		if err = cmp.Or(err, q.land(ctx, round)); err != nil {
			return err
		}
	}
	return nil
}

// passAlone rejects the branches that are red by themselves, before another one's gate could excuse them.
func (q *queue) passAlone(ctx context.Context, branches []*branch) (green []*branch, err error) {
	for _, b := range branches {
		c, err := q.builder.build(ctx, []*branch{b})
		if err != nil {
			return nil, err
		}
		var failure *result.Failure
		if len(c.branches) > 0 && c.commit != q.trunk.tip {
			if _, failure, err = q.checker.judge(ctx, b.from, c.commit); failure != nil {
				err = q.blame(ctx, b, failure)
			}
		}
		if err != nil {
			return nil, err
		}
		if failure == nil {
			green = append(green, c.branches...)
		}
	}
	return green, nil
}

// scriptsAt has the files in which a commit's jobs' commands are written. A
// config that cannot be read has none, and its gate will say what is wrong.
func scriptsAt(ctx context.Context, p *project.Project, commit git.ID) (scripts map[string]bool, hasPackages bool) {
	s, err := plan.ScanCommit(ctx, p, commit, commit)
	if err != nil {
		return nil, false
	}
	scripts = map[string]bool{}
	for _, job := range s.Config.Jobs {
		for _, path := range s.Keys.Use(job).Scripts {
			scripts[path] = true
		}
	}
	return scripts, s.Config.HasEach()
}

func changesChecks(ctx context.Context, p *project.Project, commit, base git.ID) bool {
	s, err := plan.ScanCommit(ctx, p, commit, base)
	if err != nil {
		return true
	}
	review, err := s.Review(ctx)
	return err != nil || len(review.GateChanges)+len(review.Settings) > 0
}
