package tasks

import (
	"cmp"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/journal"
)

// A landing is one task's changes reaching the trunk, as the journal or the trunk's history tells of it.
type landing struct {
	branch string
	// head is the task's commit, and start is where its changes began, if that is known.
	head, start git.ID
	// onTrunk is the step that the trunk made.
	onTrunk  git.Span
	undoneBy git.ID
	// took are the commits that came under other names. Without it, that is all of head's history.
	took []git.ID
	// isUnasked says that a child brought it along.
	isUnasked bool
	// isSeen says that there is no record of it: the trunk is seen to have got these changes, as from a forge.
	isSeen bool
	// isSuperseded says that the task has left head for a commit that has all its changes too.
	isSuperseded bool
}

// readLandings keeps the entries that some task may not know of. The others are in the history of all, or of none.
func (s *comparison) readLandings() {
	s.taken, s.undone = map[git.ID]*landing{}, map[git.ID]*landing{}
	for _, entry := range journal.Read(s.Project.Repo.Admin) {
		l := landing{
			branch: entry.Branch, head: entry.Head, start: entry.Start, took: entry.Took, isUnasked: entry.Unasked,
			onTrunk: git.Span{From: entry.Previous, To: entry.Commit},
		}
		if s.graph.IsRecent(entry.UndoneBy) {
			l.undoneBy = entry.UndoneBy
		} else if !s.graph.IsRecent(entry.Commit) {
			continue
		}
		for _, task := range entry.Carried {
			within := l
			within.branch, within.head, within.start, within.isUnasked = task.Branch, task.Head, task.Start, true
			s.addLanding(&within)
		}
		s.addLanding(&l)
	}
}

func (s *comparison) addLanding(l *landing) {
	s.landings = append(s.landings, l)
	took := l.took
	if took == nil {
		history, _ := s.graph.Cut([]git.ID{l.head}, s.graph.IsUnlanded)
		took = s.graph.InOrder(history)
	}
	for _, commit := range took {
		if l.undoneBy == "" {
			s.taken[commit] = l
		} else {
			s.undone[commit] = l
		}
	}
}

// owns reports whether a landing was this task's. A name alone may have been an earlier task's.
func (w *Work) owns(l *landing) bool {
	switch log := w.branch.log; {
	case w.branch.made[l.head]:
		return true
	case l.branch != w.Branch || w.Branch == "":
		return false
	default:
		return log.Has(l.head) || !log.IsWhole()
	}
}

// lastLanding is the last of the task's that the journal has, or nil.
func (w *Work) lastLanding() *landing {
	for _, l := range slices.Backward(w.in.landings) {
		if !l.isSeen && w.owns(l) {
			return l
		}
	}
	return nil
}

// findUndo sets UndoneBy if the last landing of this very commit was asked for, and then taken back.
func (w *Work) findUndo() {
	w.UndoneBy, w.RevertedIn = "", ""
	for _, l := range w.in.landings {
		switch {
		case l.isSeen:
			if l.undoneBy != "" && w.Standing.Unlanded[l.head] {
				w.RevertedIn = l.onTrunk.To
			}
		case l.head != w.Commit:
		case l.isUnasked || !w.owns(l):
			w.UndoneBy = ""
		default:
			w.UndoneBy = l.undoneBy
		}
	}
}

// corrections are the changes that make a start true to the task's earlier landings. below is the start's history.
// What landed and is not in there has been amended since, so the task's changes count from it.
// What is in there and was undone is the task's to land again. lost is a landing of which neither is known.
// onto is the history that the changes are for, or nil for the trunk's.
func (w *Work) corrections(below func() git.Set, onto git.Set) (changes []git.Span, lost *landing) {
	for _, l := range slices.Backward(w.in.landings) {
		if !w.owns(l) || l.isSuperseded {
			continue
		}
		isBelow := l.isIn(w.in.graph, below())
		isUndone := l.undoneBy != "" && !l.standsIn(onto)
		switch {
		case l.isSeen:
			if !isBelow && l.undoneBy == "" {
				lost = l
			}
		case l.undoneBy != "" && below()[l.undoneBy]:
		case isUndone && isBelow:
			change := w.in.changeOf(l)
			changes = slices.Insert(changes, 0, git.Span{From: change.To, To: change.From})
		case isUndone:
			if part, isKnown := w.in.partBelow(l, below()); !isKnown {
				lost = l
			} else if part.To != "" {
				changes = slices.Insert(changes, 0, git.Span{From: part.To, To: part.From})
			}
		case isBelow:
			return changes, lost
		case !w.branch.log.OnlyRewrote(l.head) || w.branch.log.WasRebasedSince(l.head):
			// It may have dropped those commits just because they have landed.
			lost = l
		default:
			changes = slices.Insert(changes, 0, w.in.changeOf(l))
		}
	}
	return changes, lost
}

// partBelow is the span of a merged task's first commits that a history still has, as after an amend of its last.
// It is empty if there are none. It is not known if the task took in the trunk after those.
func (s *comparison) partBelow(l *landing, history git.Set) (part git.Span, isKnown bool) {
	if !s.graph.IsRecent(l.head) {
		return part, true
	}
	start := cmp.Or(l.start, l.onTrunk.From)
	others := []git.ID{start, l.onTrunk.From}
	for _, other := range s.landings {
		if other == l {
			break
		} else if other.onTrunk == l.onTrunk {
			others = append(others, other.head)
		}
	}
	isOthers := s.graph.History(others...)
	_, boundary := s.graph.Cut([]git.ID{l.head}, func(commit git.ID) bool {
		return s.graph.IsRecent(commit) && !history[commit]
	})
	own := slices.DeleteFunc(s.graph.Newest(boundary), func(commit git.ID) bool { return isOthers[commit] })
	if len(own) == 0 {
		return part, true
	}
	startsLater := s.graph.IsRecent(start) && !s.graph.History(own[0])[start]
	if startsLater || s.treeOf(start) == "" {
		return part, false
	}
	return git.Span{From: start, To: own[0]}, len(own) == 1
}

// standsIn reports whether a history took in the trunk after the landing, and before any undo of it.
func (l *landing) standsIn(history git.Set) bool {
	return history[l.onTrunk.To] && !history[l.undoneBy]
}

// isIn reports whether a history has the landing's changes, as the task's commits or as the trunk's.
func (l *landing) isIn(graph *git.Graph, history git.Set) bool {
	if !graph.IsRecent(l.onTrunk.To) {
		return true
	}
	return history[l.head] || history[l.onTrunk.To]
}

// changeOf is what a landing changed. The task's own commits tell that best, while Git still has them.
func (s *comparison) changeOf(l *landing) git.Span {
	if s.treeOf(l.start) == "" || s.treeOf(l.head) == "" {
		return l.onTrunk
	}
	return git.Span{From: l.start, To: l.head}
}
