package review

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gitobj"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/worktree/merging"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Findings are the flags of a task.
type Findings struct {
	// All has those of the tasks that it carries too, even where it takes their
	// change back. Own is what is left once those tasks have landed.
	All, Own []Flag
}

// FindingsOf has the findings of each task that has something to land.
type FindingsOf = map[*tasks.Work]Findings

// InspectMerged finds the flags of each piece of work that has something to
// land, also those that only its merge with the trunk shows.
func (r *Rules) InspectMerged(ctx context.Context, works []*tasks.Work) (FindingsOf, error) {
	return r.inspect(ctx, works, (*tasks.Work).NeedsMerge)
}

// InspectFleet finds the All of InspectMerged. That takes processes for each
// task, so it merges only those whose own diff may not tell all.
func (r *Rules) InspectFleet(ctx context.Context, works []*tasks.Work) (FindingsOf, error) {
	return r.inspect(ctx, works, func(w *tasks.Work) bool {
		if !w.NeedsMerge() {
			return false
		}
		if w.All.Start.Plain() == "" || w.CarriesCorrections() {
			return true
		}
		// Two edits of the gate may each be harmless, and not so together.
		editsGate := w.Standing.Behind > 0 && slices.Contains(w.Standing.Changed, config.FileName)
		mayTellMore := editsGate || w.MergeMayDiffer
		return mayTellMore && len(w.Conflicts) == 0
	})
}

// spans are the changes in which a task's Findings are looked for.
type spans struct{ all, own []git.Span }

func (r *Rules) inspect(
	ctx context.Context, works []*tasks.Work, needsMerge func(*tasks.Work) bool,
) (found FindingsOf, err error) {
	works = slices.DeleteFunc(slices.Clone(works), func(w *tasks.Work) bool { return w.All.IsEmpty() })
	spansOf := map[*tasks.Work]spans{}
	for _, w := range works {
		spansOf[w] = spansInBranch(w, needsMerge(w))
	}
	if !slices.ContainsFunc(works, needsMerge) {
		return r.findIn(ctx, works, spansOf)
	}
	err = merging.WithoutWriting(r.project.Repo, func(view *git.Repo) (err error) {
		for _, w := range works {
			if !needsMerge(w) {
				continue
			}
			all, own, err := w.MergedSpans(ctx, view)
			if err != nil {
				return err
			}
			spansOf[w] = spans{append(spansOf[w].all, all), append(spansOf[w].own, own)}
		}
		found, err = r.In(view).findIn(ctx, works, spansOf)
		return err
	})
	return found, err
}

// spansInBranch leaves to the merge, if one is made, a piece that no two commits of the branch show exactly.
func spansInBranch(w *tasks.Work, isMerged bool) (s spans) {
	isShown := func(p tasks.Piece) bool { return !isMerged || p.Start.Plain() != "" }
	if isShown(w.All) {
		s.all = append(s.all, w.All.Span())
	}
	if isShown(w.Own) {
		s.own = append(s.own, w.Own.Span())
	}
	for _, part := range w.Carried {
		s.all = append(s.all, part.Span())
	}
	return s
}

func (r *Rules) findIn(ctx context.Context, works []*tasks.Work, spansOf map[*tasks.Work]spans) (FindingsOf, error) {
	var changes []Change
	position := map[git.Span]int{}
	for _, w := range works {
		for _, span := range slices.Concat(spansOf[w].all, spansOf[w].own) {
			if _, known := position[span]; known {
				continue
			}
			change := Change{Span: span}
			if r.hasPackages && w.Admin.Worktree != "" {
				change.Receipt = receipt.Read(w.Admin, adminstate.GateReceipt)
			}
			if span == (git.Span{From: w.Standing.Base, To: w.Commit}) {
				change.Paths = w.Standing.Changed
			}
			position[span], changes = len(changes), append(changes, change)
		}
	}
	flags, err := r.Flags(ctx, changes)
	if err != nil {
		return nil, err
	}
	flagsIn := func(spans []git.Span) (all []Flag) {
		for _, span := range spans {
			all = addNew(all, flags[position[span]]...)
		}
		return all
	}
	found := FindingsOf{}
	for _, w := range works {
		found[w] = Findings{All: flagsIn(spansOf[w].all), Own: flagsIn(spansOf[w].own)}
	}
	return found, nil
}

// In returns the same rules, for changes whose commits only view has.
func (r *Rules) In(view *git.Repo) *Rules {
	inView := *r
	inView.project = &project.Project{Repo: view, Objects: gitobj.New(view), Config: r.project.Config}
	return &inView
}

// Summary words flags as one clause.
func Summary(flags []Flag) string {
	messages := make([]string, len(flags))
	for i, flag := range flags {
		messages[i] = text.Line(flag.Message)
	}
	return strings.Join(messages, "; ")
}

// ApprovalCommand is the line that lands exactly this commit of the task called name.
func ApprovalCommand(name string, commit git.ID, flags []Flag) string {
	command := "git discern accept " + text.ShellQuote(name+"@"+string(commit))
	for _, standard := range Loosened(flags) {
		command += " --allow-looser " + text.ShellQuote(standard)
	}
	return command
}
