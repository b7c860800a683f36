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

// Inspect finds the flags of each piece of work that has something to land.
func (r *Rules) Inspect(ctx context.Context, works []*tasks.Work) (map[*tasks.Work]Findings, error) {
	works = slices.DeleteFunc(slices.Clone(works), func(w *tasks.Work) bool { return w.Base == "" || w.Base == w.Commit })
	var changes []Change
	position := map[git.Span]int{}
	for _, w := range works {
		for _, span := range append(spansOf(w), w.OwnSpan()) {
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
	found := map[*tasks.Work]Findings{}
	for _, w := range works {
		findings := Findings{Own: flags[position[w.OwnSpan()]]}
		for _, span := range spansOf(w) {
			findings.All = addNew(findings.All, flags[position[span]]...)
		}
		found[w] = findings
	}
	return found, nil
}

// InspectMerged is Inspect, and adds the flags that only the merge with the trunk shows.
func (r *Rules) InspectMerged(ctx context.Context, works []*tasks.Work) (map[*tasks.Work]Findings, error) {
	return r.inspectMerges(ctx, works, (*tasks.Work).NeedsMerge)
}

// InspectFleet finds the All of InspectMerged. That takes processes for each
// task, so it merges only those whose own diff may not tell all.
func (r *Rules) InspectFleet(ctx context.Context, works []*tasks.Work) (map[*tasks.Work]Findings, error) {
	return r.inspectMerges(ctx, works, func(w *tasks.Work) bool {
		if !w.NeedsMerge() || len(w.Conflicts) > 0 {
			return false
		}
		// Two edits of the gate may each be harmless, and not so together.
		editsGate := w.Standing.Behind > 0 && slices.Contains(w.Standing.Changed, config.FileName)
		return editsGate || w.MergeMayDiffer
	})
}

func (r *Rules) inspectMerges(ctx context.Context, works []*tasks.Work, needsMerge func(*tasks.Work) bool) (map[*tasks.Work]Findings, error) {
	found, err := r.Inspect(ctx, works)
	works = slices.DeleteFunc(slices.Clone(works), func(w *tasks.Work) bool { return !needsMerge(w) })
	if err != nil || len(works) == 0 {
		return found, err
	}
	return found, merging.WithoutWriting(r.project.Repo, func(view *git.Repo) error {
		var changes []Change
		for _, w := range works {
			all, own, err := w.MergedSpans(ctx, view, r.trunk)
			if err != nil {
				return err
			}
			if changes = append(changes, Change{Span: all}); len(w.Carried) > 0 {
				changes = append(changes, Change{Span: own})
			}
		}
		flags, err := r.In(view).Flags(ctx, changes)
		if err != nil {
			return err
		}
		for _, w := range works {
			all := addNew(slices.Clone(found[w].All), flags[0]...)
			if len(w.Carried) > 0 {
				flags = flags[1:]
			}
			found[w], flags = Findings{All: all, Own: addNew(slices.Clone(found[w].Own), flags[0]...)}, flags[1:]
		}
		return nil
	})
}

// In returns the same rules, for changes whose commits only view has.
func (r *Rules) In(view *git.Repo) *Rules {
	inView := *r
	inView.project = &project.Project{Repo: view, Objects: gitobj.New(view), Config: r.project.Config}
	return &inView
}

func spansOf(w *tasks.Work) []git.Span {
	spans := []git.Span{w.Span()}
	for _, part := range w.Carried {
		spans = append(spans, part.Span)
	}
	return spans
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
