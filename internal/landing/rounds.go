package landing

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// The rounds of a batch, in the order that they land.
const (
	leavesTheGate = iota
	editsAScript
	editsACheck
	roundCount
)

// landInRounds lands the branches that change the gate after the others, so
// that those meet the gate as the trunk has it.
func (l *lander) landInRounds(ctx context.Context, branches []*branch) error {
	if len(branches) < 2 {
		return l.land(ctx, branches)
	}
	commits := make([]git.ID, len(branches))
	for i, b := range branches {
		commits[i] = b.Commit
	}
	standings, err := l.project.Repo.Standings(ctx, l.tip, commits)
	if err != nil {
		return err
	}
	scripts, hasPackages := l.scriptsOfTheTrunk(ctx)
	var rounds [roundCount][]*branch
	for _, b := range branches {
		round, changed := leavesTheGate, standings[b.Commit].Changed
		if (hasPackages || slices.Contains(changed, config.FileName)) && l.changesChecks(ctx, b.Commit, standings[b.Commit].Base) {
			round = editsACheck
		} else if slices.ContainsFunc(changed, func(path string) bool { return scripts[path] }) {
			round = editsAScript
		}
		// Parents come first in the list, and a child waits for them.
		for later := round; later < roundCount; later++ {
			if slices.ContainsFunc(rounds[later], b.carries) {
				round = later
			}
		}
		rounds[round] = append(rounds[round], b)
	}
	for i, round := range rounds {
		if i != leavesTheGate && len(round) > 1 {
			round, err = l.passAlone(ctx, round)
		}
		if err = cmp.Or(err, l.land(ctx, round)); err != nil {
			return err
		}
	}
	return nil
}

// passAlone rejects the branches that are red by themselves, before another one's gate could excuse them.
func (l *lander) passAlone(ctx context.Context, branches []*branch) (green []*branch, err error) {
	for _, b := range branches {
		c, err := l.build(ctx, l.project.Repo, []*branch{b})
		if err != nil {
			return nil, err
		}
		var failure *result.Failure
		if len(c.branches) > 0 && c.commit != l.tip {
			if _, failure, err = l.judge(ctx, b.from, c.commit); failure != nil {
				err = l.blame(ctx, b, failure)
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

// scriptsOfTheTrunk has the files in which its jobs' commands are written. A
// config that cannot be read has none, and its gate will say what is wrong.
func (l *lander) scriptsOfTheTrunk(ctx context.Context) (scripts map[string]bool, hasPackages bool) {
	s, err := plan.ScanCommit(ctx, l.project, l.tip, l.tip)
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

func (l *lander) changesChecks(ctx context.Context, commit, base git.ID) bool {
	s, err := plan.ScanCommit(ctx, l.project, commit, base)
	if err != nil {
		return true
	}
	review, err := s.Review(ctx)
	return err != nil || len(review.GateChanges)+len(review.Settings) > 0
}
