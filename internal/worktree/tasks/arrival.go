package tasks

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// A prefix is a task's changes up to one commit: all of them, as a squash takes them,
// and that commit's alone, as a rebase does. Either span may be empty.
type prefix struct{ whole, last git.Span }

// A sought is what may have arrived of one task.
type sought struct {
	work     *Work
	prefixes []prefix
}

func (w *Work) mayHaveArrived() bool {
	if len(w.in.graph.Recent()) == 0 {
		return false
	}
	if w.Standing.Behind == 0 {
		return len(w.LeftOut) > 0
	}
	return w.Standing.Ahead > 0 || len(w.formerTips()) > 0
}

// findArrivals adds what it finds to the landings. Each round looks on
// from where the last one found the tasks to begin.
func (s *comparison) findArrivals(ctx context.Context, view *git.Repo) error {
	find := search{
		comparison: s, view: view, changes: map[git.Span][]git.Change{}, arrivals: map[git.Span]git.ID{},
		touching: map[string][]git.ID{}, left: map[touch]git.Change{}, isJudged: git.Set{},
		isIdle: map[merging.Pick]bool{},
	}
	s.addMergedTips()
	for {
		var all []sought
		for _, w := range s.tasks {
			if w.mayHaveArrived() {
				all = append(all, sought{w, w.prefixes()})
			}
		}
		if err := find.lookFor(ctx, all); err != nil {
			return err
		}
		found, err := find.newLandings(ctx, all)
		for _, l := range found {
			s.addLanding(l)
		}
		s.settle()
		if err != nil || len(found) == 0 {
			return err
		}
	}
}

// addMergedTips notes the commits that a task has left, and that the trunk has as they are.
func (s *comparison) addMergedTips() {
	for _, w := range s.tasks {
		for _, tip := range w.formerTips() {
			isKnown := slices.ContainsFunc(s.landings, func(l *landing) bool { return l.head == tip })
			if s.graph.IsRecent(tip) && !isKnown {
				s.addLanding(&landing{head: tip, onTrunk: git.Span{To: tip}, isSeen: true})
			}
		}
	}
}

// prefixes has parents first. It covers what the task once was, and the rest of the branches that it came from.
func (w *Work) prefixes() (all []prefix) {
	graph := w.in.graph
	tips := append(w.formerTips(), w.Commit)
	for _, source := range w.record.Sources {
		if from := w.in.branches[source.Ref]; from != nil && from.unlanded[source.Commit] {
			tips = append(tips, from.tip)
		}
	}
	open, _ := graph.Cut(tips, func(commit git.ID) bool {
		isSettled := w.in.taken[commit] != nil || w.shed[commit]
		return graph.IsUnlanded(commit) && !isSettled
	})
	starts := map[git.ID][]git.ID{}
	for _, commit := range graph.InOrder(open) {
		parents := graph.Parents(commit)
		for _, parent := range parents {
			beginsHere := w.lands(commit) && !w.lands(parent)
			switch {
			case w.shed[parent]:
			case !open[parent] || beginsHere:
				starts[commit] = append(starts[commit], parent)
			default:
				starts[commit] = append(starts[commit], starts[parent]...)
			}
		}
		slices.Sort(starts[commit])
		starts[commit] = graph.Newest(slices.Compact(starts[commit]))
		if len(starts[commit]) != 1 {
			continue
		}
		p := prefix{whole: git.Span{From: starts[commit][0], To: commit}}
		if len(parents) == 1 {
			p.last = git.Span{From: parents[0], To: commit}
		}
		all = append(all, p)
	}
	return all[max(len(all)-mostOfTask, 0):]
}

// stepsBetween has, for each commit whose changes the trunk has, the step from the last such commit below it.
// The trunk must have that step too: a commit that only takes part of an arrived one back has not arrived.
func (s search) stepsBetween(prefixes []prefix) map[git.ID]merging.Pick {
	steps, last := map[git.ID]merging.Pick{}, map[git.ID]git.ID{}
	for _, p := range prefixes {
		commit := p.whole.To
		for _, parent := range s.graph.Parents(commit) {
			if parent != p.whole.From {
				last[commit] = cmp.Or(last[commit], last[parent])
			}
		}
		arrival := s.arrivals[p.whole]
		if arrival == "" {
			continue
		}
		if last[commit] != "" {
			steps[commit] = merging.Pick{Onto: arrival, Span: git.Span{From: last[commit], To: commit}}
		}
		last[commit] = commit
	}
	return steps
}

// arrived has a landing for the newest commit of each of a task's lines that the trunk has got.
func (s search) arrived(prefixes []prefix) (found []*landing) {
	byHead := map[git.ID]*landing{}
	steps := s.stepsBetween(prefixes)
	for _, p := range prefixes {
		commit := s.arrivals[p.whole]
		step, follows := steps[p.whole.To]
		if follows && !s.hasArrived(step, byHead) {
			commit = ""
		}
		if commit == "" && byHead[p.last.From] != nil {
			commit = s.arrivals[p.last]
		}
		if commit != "" {
			byHead[p.whole.To] = &landing{head: p.whole.To, start: p.whole.From, onTrunk: git.Span{To: commit}, isSeen: true}
		}
	}
	for _, head := range s.graph.Newest(slices.Sorted(maps.Keys(byHead))) {
		l := byHead[head]
		below := s.graph.History(l.start)
		took, _ := s.graph.Cut([]git.ID{head}, func(commit git.ID) bool {
			return s.graph.IsUnlanded(commit) && !below[commit]
		})
		l.took, found = s.graph.InOrder(took), append(found, l)
	}
	return found
}

// hasArrived is false for commits that together change nothing. The trunk shows no sign of those, and their task
// may yet go back to one of them.
func (s search) hasArrived(step merging.Pick, byHead map[git.ID]*landing) bool {
	if byHead[step.From] == nil || s.treeOf(step.From) == s.treeOf(step.To) {
		return false
	}
	return s.isIdle[step]
}

// newLandings returns the arrivals that are not among the landings yet. One counts as undone if the trunk has none
// of its changes any more. An earlier form of a commit does not count if a later one has all of its changes.
func (s search) newLandings(ctx context.Context, all []sought) (found []*landing, err error) {
	var picks []merging.Pick
	revertOf := func(l *landing) merging.Pick {
		return merging.Pick{Onto: s.graph.Trunk, Span: git.Span{From: l.head, To: l.start}}
	}
	for _, each := range all {
		w, arrived := each.work, s.arrived(each.prefixes)
		laterForms := []git.ID{w.Commit, w.Own.Span().From}
		for _, l := range arrived {
			if w.Standing.Unlanded[l.head] {
				laterForms = append(laterForms, l.head)
			}
		}
		for _, l := range arrived {
			if s.isJudged[l.head] {
				continue
			}
			s.isJudged[l.head], found, picks = true, append(found, l), append(picks, revertOf(l))
			if !w.branch.made[l.head] || w.Standing.Unlanded[l.head] {
				continue
			}
			for _, later := range laterForms {
				picks = append(picks, merging.Pick{Onto: later, Span: git.Span{From: l.start, To: l.head}})
			}
		}
	}
	if err := s.try(ctx, picks); err != nil {
		return nil, err
	}
	for _, l := range found {
		if s.isIdle[revertOf(l)] {
			l.undoneBy = s.graph.Trunk
		}
		l.isSuperseded = slices.ContainsFunc(picks, func(pick merging.Pick) bool {
			return pick.To == l.head && s.isIdle[pick]
		})
	}
	return found, nil
}
