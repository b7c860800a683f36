package tasks

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
)

// findLeftOut looks at what lies below the start, and sets Unclear if the start cannot be trusted.
func (w *Work) findLeftOut() {
	graph := w.in.graph
	w.LeftOut, w.Unclear = nil, nil
	// What lies below a landed commit was dealt with by that landing.
	open, _ := graph.Cut([]git.ID{w.Commit}, func(commit git.ID) bool {
		isSettled := w.verdicts[commit].fate == landed || w.shed[commit]
		return graph.IsUnlanded(commit) && !isSettled
	})
	below, _ := graph.Cut(w.All.Start.Below, graph.IsUnlanded)
	var isTangled bool
	var unclearFrom string
	for _, commit := range graph.InOrder(below) {
		switch v := w.verdicts[commit]; {
		case !open[commit]:
		case v.from == "" || slices.Contains(w.All.Commits, commit):
			isTangled = true
		case v.fate == unclear:
			unclearFrom = v.from
			fallthrough
		default:
			w.leaveOut(v.from, commit)
		}
	}
	switch {
	case isTangled:
		w.Unclear = w.failUnclear("its commits are merged in among others that do not land").
			Next("%s", w.in.StepIn(w.Worktree, "put its own commits on top", "git discern update --rebase"))
	case unclearFrom != "":
		w.Unclear = w.failUnclear("it holds commits that "+unclearFrom+" has left, or that were taken back").
			Next("%s", w.AdviseLeftOut())
	}
	for _, part := range append(slices.Clone(w.Carried), Part{Of: w, Piece: w.Own}) {
		below := sync.OnceValue(func() git.Set { return graph.History(part.Start.Below...) })
		_, lost := part.Of.corrections(below, nil)
		if lost == nil || w.Unclear != nil {
			continue
		}
		const step = "take those changes in, and then delete what you do not want"
		why := fmt.Sprintf("%s has the changes of %s, a commit that %s has left since",
			w.in.Trunk.Name, lost.head.Short(), part.Of.Branch)
		w.Unclear = w.failUnclear(why).Next("%s", w.in.StepIn(part.Of.Worktree, step, "git discern update"))
	}
}

func (w *Work) leaveOut(branch string, commit git.ID) {
	at := slices.IndexFunc(w.LeftOut, func(left LeftOut) bool { return left.Branch == branch })
	if at < 0 {
		at, w.LeftOut = len(w.LeftOut), append(w.LeftOut, LeftOut{Branch: branch})
	}
	w.LeftOut[at].Commits = append(w.LeftOut[at].Commits, commit)
}

func (w *Work) failUnclear(why string) *result.Failure {
	return result.Fail(result.UnclearWork, "it is not clear what %s is to land: %s", Name(w.Worktree), why)
}

// AdviseLeftOut gives the two things that can be done with the commits that are left out.
func (w *Work) AdviseLeftOut() string {
	const step = "keep them as its own with `git discern update --adopt`, or take them out"
	return w.in.StepIn(w.Worktree, step, "git discern update")
}

// DescribeLeftOut words the commits that are left out, such as "2 commits of agent/api (1a2b3c4, 5d6e7f8)".
func (w *Work) DescribeLeftOut() string {
	var parts []string
	for _, left := range w.LeftOut {
		ids := make([]string, len(left.Commits))
		for i, commit := range left.Commits {
			ids[i] = commit.Short()
		}
		parts = append(parts, fmt.Sprintf("%s of %s (%s)", text.Count(len(ids), "commit"), left.Branch, text.Names(ids)))
	}
	return strings.Join(parts, " and ")
}
