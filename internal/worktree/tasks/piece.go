package tasks

import (
	"context"
	"slices"
	"sync"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// A Piece is some of a branch's commits. Their changes are exactly those from Start to Tip.
type Piece struct {
	Tip git.ID
	// Commits have parents first.
	Commits []git.ID
	Start   merging.Start
	// RestsOn are all the commits directly below them.
	RestsOn []git.ID
	// IsPlain says that a plain merge with the trunk brings just these changes.
	IsPlain bool
}

// IsEmpty reports whether the piece has nothing to land.
func (p Piece) IsEmpty() bool { return len(p.Commits) == 0 && len(p.Start.Changes) == 0 }

// Span is the piece's changes, as nearly as two commits of the history show them. It is exact if Start is plain.
func (p Piece) Span() git.Span {
	if len(p.Start.Below) == 0 {
		return git.Span{}
	}
	return git.Span{From: p.Start.Below[0], To: p.Tip}
}

// Pick puts the piece on top of a commit of the trunk, or of a candidate. It may write the start to repo.
func (p Piece) Pick(ctx context.Context, repo *git.Repo, onto git.ID) (pick merging.Pick, err error) {
	pick = merging.Pick{Onto: onto, Span: p.Span(), IsPlain: p.IsPlain}
	if !p.IsPlain {
		pick.From, err = p.Start.Commit(ctx, repo)
	}
	return pick, err
}

// Apply makes the piece's Pick.
func (p Piece) Apply(ctx context.Context, repo *git.Repo, onto git.ID) (merging.Result, error) {
	pick, err := p.Pick(ctx, repo, onto)
	if err != nil {
		return merging.Result{}, err
	}
	return pick.Apply(ctx, repo)
}

// PieceAt is the commits from tip down that land with w, less those that are placed already.
// It also has what the earlier landings of the tasks in of leave to be put right.
func (w *Work) PieceAt(tip git.ID, placed git.Set, of []*Work) Piece {
	return w.cut(tip, func(commit git.ID) bool { return w.lands(commit) && !placed[commit] }, of, nil)
}

func (w *Work) lands(commit git.ID) bool { return w.verdicts[commit].fate.lands() && !w.shed[commit] }

// cut takes the history that the piece is to go on top of. That is nil for the trunk's.
func (w *Work) cut(tip git.ID, isInside func(git.ID) bool, of []*Work, onto git.Set) Piece {
	graph := w.in.graph
	inside, boundary := graph.Cut([]git.ID{tip}, isInside)
	p := Piece{Tip: tip, Commits: graph.InOrder(inside), RestsOn: boundary}
	below := slices.DeleteFunc(slices.Clone(boundary), func(commit git.ID) bool { return w.shed[commit] })
	if len(below) == 0 {
		below = boundary
	}
	if len(below) == 0 {
		below = []git.ID{w.Standing.Base} // These commits began a history of their own.
	}
	p.Start.Below = graph.Newest(below)
	history := sync.OnceValue(func() git.Set { return graph.History(below...) })
	p.Start.Supersedes = w.supersededBelow(p, history)
	for _, task := range of {
		changes, _ := task.corrections(history, onto)
		p.Start.Changes = append(p.Start.Changes, changes...)
	}
	p.IsPlain = len(p.Start.Changes) == 0 && !slices.ContainsFunc(boundary, graph.IsUnlanded)
	return p
}

// supersededBelow lets a start be merged as the updates within the piece were. Otherwise what a parent
// has taken back since it landed would be in the start, and taking it back would count as the piece's work.
func (w *Work) supersededBelow(p Piece, below func() git.Set) map[git.ID][]git.ID {
	if len(p.Start.Below) < 2 || len(w.sheds) == 0 {
		return nil
	}
	superseded := map[git.ID][]git.ID{}
	for _, side := range p.Start.Below {
		history := w.in.graph.History(side)
		for _, commit := range p.Commits {
			update, isUpdate := w.sheds[commit]
			if !isUpdate || !history[update.Source] {
				continue
			}
			for _, left := range update.Commits {
				if below()[left] && !history[left] {
					superseded[side] = appendNew(superseded[side], left)
				}
			}
		}
	}
	return superseded
}

// settle cuts each task into its pieces, by all that is known so far.
func (s *comparison) settle() {
	for _, w := range s.all {
		w.verdicts = nil
		w.findUndo()
	}
	sheds := map[[2]git.ID]shed{}
	for _, w := range s.all {
		for _, each := range w.record.Shed {
			sheds[[2]git.ID{each.Head, each.Source}] = each
		}
	}
	for _, w := range s.tasks {
		w.judgeCommits()
		w.findSheds(sheds)
		w.cutPieces()
		w.findLeftOut()
	}
}

// findSheds takes the recorded updates by the parents of their merges.
func (w *Work) findSheds(recorded map[[2]git.ID]shed) {
	w.shed, w.sheds = git.Set{}, map[git.ID]shed{}
	for commit := range w.Standing.Unlanded {
		parents := w.in.graph.Parents(commit)
		if len(parents) != 2 {
			continue
		}
		update, isRecorded := recorded[[2]git.ID(parents)]
		if !isRecorded {
			continue
		}
		w.sheds[commit] = update
		for _, left := range update.Commits {
			w.shed[left] = true
		}
	}
}

func (w *Work) cutPieces() {
	w.Carried = w.undoneParents()
	placed := git.Set{}
	for _, tip := range w.carriedTips() {
		of := w.verdicts[tip].of
		var toCorrect []*Work
		if !slices.Contains(w.carriedTasks(), of) {
			toCorrect = []*Work{of}
		}
		part := Part{Of: of, Piece: w.PieceAt(tip, placed, toCorrect)}
		for _, commit := range part.Commits {
			placed[commit] = true
		}
		w.Carried = append(w.Carried, part)
	}
	w.Own = w.PieceAt(w.Commit, placed, []*Work{w})
	w.All = w.PieceAt(w.Commit, nil, append(w.carriedTasks(), w))
}

func (w *Work) carriedTasks() (tasks []*Work) {
	for _, part := range w.Carried {
		if !slices.Contains(tasks, part.Of) {
			tasks = append(tasks, part.Of)
		}
	}
	return tasks
}

// carriedTips are the last commits that it holds of each task, parents first.
func (w *Work) carriedTips() []git.ID {
	graph := w.in.graph
	inside, _ := graph.Cut([]git.ID{w.Commit}, w.lands)
	tips := git.Set{}
	for _, commit := range graph.InOrder(inside) {
		of := w.verdicts[commit].of
		if of == nil {
			continue
		}
		tips[commit] = true
		for _, parent := range graph.Parents(commit) {
			if w.verdicts[parent].of == of {
				delete(tips, parent)
			}
		}
	}
	return graph.InOrder(tips)
}

// undoneParents are the parents that a merge of w brought along, before that was undone.
// The trunk has their commits and not their changes, so w carries them as it did then.
func (w *Work) undoneParents() (parts []Part) {
	last := w.lastLanding()
	if last == nil || last.undoneBy == "" {
		return nil
	}
	if w.in.graph.IsUnlanded(last.head) || w.in.graph.History(w.Commit)[last.undoneBy] {
		return nil
	}
	for _, l := range w.in.landings {
		if l == last || l.onTrunk != last.onTrunk {
			continue
		}
		for _, parent := range w.in.tasks {
			if parent == w || parent.lastLanding() != l {
				continue
			}
			// A parent that has taken in the undo has made its changes anew, and may have dropped some since.
			history := w.in.graph.History(parent.Commit)
			if history[l.head] && !history[l.undoneBy] {
				parts = append(parts, Part{Of: parent, Piece: w.PieceAt(l.head, nil, []*Work{parent})})
			}
		}
	}
	return parts
}

// CarriesCorrections reports whether a task that it carries has an earlier landing to put right.
// No one span of w's history shows that, so its parts have to land one by one.
func (w *Work) CarriesCorrections() bool {
	return slices.ContainsFunc(w.Carried, func(part Part) bool {
		return len(part.Start.Changes) > 0 || w.holdsWhatWasWithdrawn(part.Of)
	})
}

// holdsWhatWasWithdrawn reports whether w's history has a task's landing that was undone, and that the task has
// amended since. The trunk has those commits, so nothing else marks them as left out.
func (w *Work) holdsWhatWasWithdrawn(task *Work) bool {
	graph := w.in.graph
	return slices.ContainsFunc(w.in.landings, func(l *landing) bool {
		if l.undoneBy == "" || !task.owns(l) {
			return false
		}
		return l.isIn(graph, graph.History(w.Commit)) && !l.isIn(graph, graph.History(task.Commit))
	})
}

// UpdateSource is what update takes in: the parent for as long as that has work to land, and then the trunk.
func (w *Work) UpdateSource() Source {
	if w.Parent != nil {
		return Source{Ref: w.Parent.branch.ref, Commit: w.Parent.Commit}
	}
	return Source{Ref: w.in.Trunk.TipRef(), Commit: w.in.Trunk.Tip}
}

// UpdatePiece is what w keeps on top of its UpdateSource. IsPlain then speaks of a merge
// with that. A merge keeps what w has from the trunk and a parent lacks, and a rebase
// does not. incoming counts the source's commits that w lacks.
func (w *Work) UpdatePiece(isRebase bool) (p Piece, incoming int) {
	graph, source := w.in.graph, w.UpdateSource().Commit
	inSource, held := graph.History(source), graph.History(w.Commit)
	for commit := range inSource {
		if isKnown := graph.IsRecent(commit) || graph.IsUnlanded(commit); isKnown && !held[commit] {
			incoming++
		}
	}
	of := []*Work{w}
	for _, part := range w.Carried {
		// What has no commits would count as w's own afterwards.
		isKept := w.Parent == nil && len(part.Commits) > 0
		if isKept && !slices.Contains(of, part.Of) {
			of = slices.Insert(of, len(of)-1, part.Of)
		}
	}
	p = w.cut(w.Commit, func(commit git.ID) bool {
		switch taken, undone := w.in.taken[commit], w.in.undone[commit]; {
		case inSource[commit] || w.shed[commit]:
			return false
		case !graph.IsUnlanded(commit):
			return graph.IsRecent(commit) && !isRebase
		case taken != nil:
			return !inSource[taken.onTrunk.To] && !isRebase
		case undone != nil && undone.standsIn(inSource):
			return false
		}
		return w.Branch == w.in.Trunk.Name || w.lands(commit)
	}, of, inSource)
	isMissing := func(commit git.ID) bool { return !inSource[commit] }
	p.IsPlain = len(p.Start.Changes) == 0 && !slices.ContainsFunc(p.RestsOn, isMissing)
	return p, incoming
}

// LeftBehind lists the commits below an UpdatePiece that its source lacks, and that an update so takes out.
func (w *Work) LeftBehind(p Piece) []git.ID {
	inSource := w.in.graph.History(w.UpdateSource().Commit)
	return slices.DeleteFunc(slices.Clone(p.RestsOn), func(commit git.ID) bool {
		return !w.in.graph.IsUnlanded(commit) || inSource[commit]
	})
}

// TakenOutBy lists the commits of LeftOut whose changes an update with an UpdatePiece takes out of the branch.
func (w *Work) TakenOutBy(p Piece) (commits []git.ID) {
	behind := w.in.graph.History(slices.DeleteFunc(w.LeftBehind(p), func(commit git.ID) bool { return w.shed[commit] })...)
	inSource := w.in.graph.History(w.UpdateSource().Commit)
	for _, left := range w.LeftOut {
		for _, commit := range left.Commits {
			if behind[commit] && !inSource[commit] {
				commits = append(commits, commit)
			}
		}
	}
	return commits
}
