package tasks

import (
	"context"
	"maps"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// The bounds of the search for landings that have no record. What it misses counts as not landed.
const (
	// mostOnTrunk counts the trunk's newest commits that are searched.
	mostOnTrunk = 5000
	// mostOfTask counts a task's newest commits that are searched for.
	mostOfTask = 200
	// mostTrials counts the merges for one task.
	mostTrials = 200
)

// A search looks for the changes of tasks in the trunk's history, where a forge or a person has put them. A commit
// has arrived if one commit of the trunk changes each of its files, and is the first to lack none of its changes.
type search struct {
	*comparison
	view *git.Repo
	// changes has the spans that have been looked for, and arrivals the trunk's commit for those that were found.
	changes  map[git.Span][]git.Change
	arrivals map[git.Span]git.ID
	// touching has, for each path, the trunk's commits that change it, oldest first, and left what each made of it.
	touching map[string][]git.ID
	left     map[touch]git.Change
	// isJudged has the commits that have a landing by now.
	isJudged git.Set
	// isIdle says of each pick that has been tried whether it leaves its commit as it is.
	isIdle map[merging.Pick]bool
}

type touch struct {
	commit git.ID
	path   string
}

// lookFor fills in the arrivals of the spans that are new.
func (s search) lookFor(ctx context.Context, all []sought) error {
	var spans []git.Span
	perTask := make([][]git.Span, len(all))
	for i, each := range all {
		for _, p := range slices.Backward(each.prefixes) {
			for _, span := range []git.Span{p.whole, p.last} {
				if _, isKnown := s.changes[span]; !isKnown && span.From != "" {
					s.changes[span], spans, perTask[i] = nil, append(spans, span), append(perTask[i], span)
				}
			}
		}
	}
	changes, err := s.view.ChangesIn(ctx, spans, nil)
	if err != nil {
		return err
	}
	maps.Copy(s.changes, changes)
	if err := s.readTrunk(ctx, changes); err != nil {
		return err
	}
	var picks []merging.Pick
	for _, spans := range perTask {
		var doubtful []merging.Pick
		for _, span := range spans {
			doubtful = append(doubtful, s.compareFiles(span)...)
		}
		picks = append(picks, doubtful[:min(len(doubtful), mostTrials)]...)
	}
	if err := s.try(ctx, picks); err != nil {
		return err
	}
	// A commit has brought the changes only if the one before it lacks some.
	picks = slices.DeleteFunc(picks, func(pick merging.Pick) bool { return !s.isIdle[pick] })
	before := make([]merging.Pick, len(picks))
	for i, pick := range picks {
		before[i] = merging.Pick{Onto: s.graph.Parents(pick.Onto)[0], Span: pick.Span}
	}
	if err := s.try(ctx, before); err != nil {
		return err
	}
	for i, pick := range slices.Backward(picks) {
		if !s.isIdle[before[i]] {
			s.arrivals[pick.Span] = pick.Onto
		}
	}
	var steps []merging.Pick
	for _, each := range all {
		steps = slices.AppendSeq(steps, maps.Values(s.stepsBetween(each.prefixes)))
	}
	return s.try(ctx, steps)
}

// readTrunk learns what the trunk's commits did to the files that the spans change.
func (s search) readTrunk(ctx context.Context, changes map[git.Span][]git.Change) error {
	isNew := map[string]bool{}
	for _, each := range changes {
		for _, change := range each {
			if _, isKnown := s.touching[change.Path]; !isKnown {
				isNew[change.Path], s.touching[change.Path] = true, nil
			}
		}
	}
	if len(isNew) == 0 {
		return nil
	}
	var steps []git.Span
	recent, recorded := s.graph.Recent(), s.undoneSteps()
	for _, commit := range recent[max(len(recent)-mostOnTrunk, 0):] {
		if parents := s.graph.Parents(commit); len(parents) > 0 && !recorded[commit] {
			steps = append(steps, git.Span{From: parents[0], To: commit})
		}
	}
	made, err := s.view.ChangesIn(ctx, steps, slices.Sorted(maps.Keys(isNew)))
	for _, step := range steps {
		for _, change := range made[step] {
			if isNew[change.Path] {
				s.touching[change.Path] = append(s.touching[change.Path], step.To)
				s.left[touch{step.To, change.Path}] = change
			}
		}
	}
	return err
}

// undoneSteps are the trunk's commits that the journal says were undone, and those that undid them.
func (s search) undoneSteps() git.Set {
	steps := git.Set{}
	for _, l := range s.landings {
		if l.undoneBy == "" || l.isSeen {
			continue
		}
		before := s.graph.History(l.onTrunk.From)
		made, _ := s.graph.Cut([]git.ID{l.onTrunk.To}, func(commit git.ID) bool { return !before[commit] })
		maps.Copy(steps, made)
		steps[l.undoneBy] = true
	}
	return steps
}

// compareFiles notes the arrival of a span where a commit left its files just as the span does.
// Otherwise it returns the merges that can tell, since the trunk may have edited the same files.
func (s search) compareFiles(span git.Span) (doubtful []merging.Pick) {
	changes := s.changes[span]
	if len(changes) == 0 {
		return nil
	}
	var earlier git.Set
	for _, commit := range s.touching[changes[0].Path] {
		touchesAll, isSame := true, true
		for _, change := range changes {
			left, touches := s.left[touch{commit, change.Path}]
			touchesAll = touchesAll && touches
			if left.NewID != change.NewID || left.NewMode != change.NewMode {
				isSame = false
			}
		}
		if !touchesAll {
			continue
		}
		if earlier == nil {
			earlier = s.graph.History(span.From)
		}
		switch {
		case earlier[commit]:
		case isSame:
			s.arrivals[span] = commit
			return nil
		default:
			doubtful = append(doubtful, merging.Pick{Onto: commit, Span: span})
		}
	}
	return doubtful
}

// beginsAtMergeBase reports whether Git finds the base of a pick onto the trunk by itself.
func (s search) beginsAtMergeBase(pick merging.Pick) bool {
	if !s.graph.IsRecent(pick.Onto) || !s.graph.IsUnlanded(pick.To) {
		return false
	}
	_, boundary := s.graph.Cut([]git.ID{pick.To}, s.graph.IsUnlanded)
	return slices.Equal(boundary, []git.ID{pick.From}) && s.graph.History(pick.Onto)[pick.From]
}

// try fills in isIdle for the picks that are new.
func (s search) try(ctx context.Context, all []merging.Pick) error {
	var picks []merging.Pick
	for _, pick := range all {
		if _, isKnown := s.isIdle[pick]; !isKnown {
			s.isIdle[pick], picks = false, append(picks, pick)
		}
	}
	if len(picks) == 0 {
		return nil
	}
	tried := slices.Clone(picks)
	for i := range tried {
		tried[i].IsPlain = s.beginsAtMergeBase(tried[i])
	}
	trials, err := merging.Try(ctx, s.view, tried...)
	for i, trial := range trials {
		s.isIdle[picks[i]] = trial.Is(s.treeOf(picks[i].Onto))
	}
	return err
}
