package status

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/merging"
	"github.com/git-discern/git-discern/internal/worktree/setback"
)

// adviseLanding names a landing of ready rows that nothing is known to stop, or
// else the step that has to come first.
func (v *view) adviseLanding(ctx context.Context, ready []*Row) string {
	if first := v.beforeLanding(ready); first != "" {
		return first
	}
	if v.trunkIsRed() {
		// Only a task that passed on top of the red trunk has mended it.
		at := slices.IndexFunc(ready, func(r *Row) bool { return r.Trunk.Behind == 0 })
		if at < 0 {
			return v.fleet.Trunk.Name + " is red, so a merge with it would be too. Mend it in a task: git discern start NAME"
		}
		ready = ready[at : at+1]
	}
	ready = v.compatible(ctx, v.parentsFirst(ready))
	names := make([]string, len(ready))
	for i, r := range ready {
		names[i] = v.nameOf(r)
	}
	// --all passes over what needs approval, and tries everything else that has a receipt.
	isAlsoTried := func(r *Row) bool {
		return r.Task.Ready && !slices.Contains(ready, r) && !v.rules.NeedApproval(r.Flags)
	}
	landsOnlyByName := func(r *Row) bool { return r.Task.RevertedIn != "" }
	switch {
	case len(ready) == 1 && v.isHere(ready[0].Task.Worktree):
		return "Land it: git discern accept"
	case slices.ContainsFunc(ready, landsOnlyByName):
	case len(v.rows) > 1 && !slices.ContainsFunc(v.rows, isAlsoTried):
		names = []string{"--all"}
	}
	return "Land " + text.Names(namesOf(ready)) + ": git discern accept " + strings.Join(names, " ")
}

// beforeLanding is the step that the trunk or its checkout needs first, or "".
func (v *view) beforeLanding(ready []*Row) string {
	trunk := v.fleet.Trunk
	checkouts := v.fleet.On(trunk.Name)
	switch upstream := text.ShellQuote(trunk.UpstreamName()); {
	case v.trunkProblem == nil:
	case !result.Is(v.trunkProblem, result.TrunkBehind):
		return result.AsFailure(v.trunkProblem).NextAction
	case len(checkouts) > 0:
		return v.fleet.StepIn(checkouts[0], "bring "+trunk.Name+" up to date, or nothing can land", "git merge --no-edit "+upstream)
	case trunk.Tip == trunk.Upstream.ID:
		return "Bring " + trunk.Name + " up to date, or nothing can land: git branch --force " + text.ShellQuote(trunk.Name) + " " + upstream
	default:
		return trunk.Name + " has diverged from " + trunk.UpstreamName() + ", so nothing can land. To merge the two, give it a worktree: " +
			"git discern start --branch " + text.ShellQuote(trunk.Name)
	}
	for _, checkout := range v.rows {
		inTheWay := slices.DeleteFunc(slices.Clone(checkout.Uncommitted), func(path string) bool {
			return !slices.ContainsFunc(ready, func(r *Row) bool { return slices.Contains(r.ChangedPaths, path) })
		})
		if checkout.isTrunk() && len(inTheWay) > 0 {
			return v.fleet.StepIn(checkout.Task.Worktree, "commit or move "+text.Names(inTheWay)+", which a landing would overwrite. To see why", "git status")
		}
	}
	return ""
}

func (v *view) trunkIsRed() bool {
	return slices.ContainsFunc(v.fleet.On(v.fleet.Trunk.Name), func(w git.Worktree) bool { return setback.Of(w.Admin, w.Commit) != nil })
}

// compatible leaves out each row that conflicts with an earlier one, or carries one that does.
func (v *view) compatible(ctx context.Context, rows []*Row) (kept []*Row) {
	clashes := v.clashes(ctx, rows)
	var left []*Row
	for _, r := range rows {
		if slices.ContainsFunc(left, r.buildsOn) ||
			slices.ContainsFunc(kept, func(earlier *Row) bool { return clashes[git.Pair{Ours: earlier.Head, Theirs: r.Head}] }) {
			left = append(left, r)
		} else {
			kept = append(kept, r)
		}
	}
	return kept
}

// clashes tries the merges of rows that share a file. What cannot be tried is not known to conflict.
func (v *view) clashes(ctx context.Context, rows []*Row) map[git.Pair]bool {
	const mostPairs = 200
	var pairs []git.Pair
	for i, r := range rows {
		for _, earlier := range rows[:i] {
			if slices.ContainsFunc(r.Overlaps, func(overlap Overlap) bool { return slices.Contains(overlap.With, earlier.Name) }) {
				pairs = append(pairs, git.Pair{Ours: earlier.Head, Theirs: r.Head})
			}
		}
	}
	if pairs = pairs[:min(len(pairs), mostPairs)]; len(pairs) == 0 {
		return nil
	}
	clashes := map[git.Pair]bool{}
	_ = merging.WithoutWriting(v.fleet.Project.Repo, func(repo *git.Repo) error {
		trials, err := repo.TryMerges(ctx, pairs...)
		for i, trial := range trials {
			left, _ := merging.Unsettled(ctx, repo, pairs[i].Ours, trial.Conflicts)
			clashes[pairs[i]] = len(left) > 0
		}
		return err
	})
	return clashes
}
