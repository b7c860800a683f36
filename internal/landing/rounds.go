package landing

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/landing/review"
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
func (q *queue) inRounds(ctx context.Context, branches []*branch) (rounds [roundCount][]*branch, err error) {
	if len(branches) < 2 {
		rounds[leavesTheGate] = branches
		return rounds, nil
	}
	gate, err := q.trunk.rules.TrunkGate(ctx)
	if err != nil {
		return rounds, err
	}
	for _, b := range branches {
		round := leavesTheGate
		changesACheck := func(flag Flag) bool {
			return flag.Branch == b.Name && slices.Contains([]review.Kind{review.Check, review.Script, review.Rule}, flag.Kind)
		}
		if slices.ContainsFunc(q.outcome.flags, changesACheck) {
			round = editsACheck
		} else if slices.ContainsFunc(b.work.Standing.Changed, gate.HasScript) {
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
	return rounds, nil
}

func (q *queue) landInRounds(ctx context.Context, branches []*branch) error {
	rounds, err := q.inRounds(ctx, branches)
	if err != nil {
		return err
	}
	for i, round := range rounds {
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
