package tasks

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
)

// StepIn words a step that has to be taken in one worktree. Its command can be
// pasted where this one ran, so for another worktree it names that.
func (f *Fleet) StepIn(w git.Worktree, step, command string) string {
	if w.Path == "" {
		return "Give the branch a worktree: git discern start --branch " + text.ShellQuote(w.Branch)
	}
	if w.Admin == f.Project.Repo.Admin {
		return strings.TrimSuffix(text.Sentence(step), ".") + ": " + command
	}
	place := " -C " + text.ShellQuote(w.Path)
	if strings.HasPrefix(command, "git discern ") {
		command += place
	} else {
		command = "git" + place + strings.TrimPrefix(command, "git")
	}
	return "In " + Name(w) + ", " + step + ": " + command
}

// FirstToUpdate returns where in w's stack to run update, and what that takes
// in. A child gets the trunk only through its parent, unless that is among
// the branches that have landed since w was compared.
func (f *Fleet) FirstToUpdate(w *Work, landed ...string) (_ *Work, source string) {
	for ; w.Parent != nil && !slices.Contains(landed, w.Parent.Branch); w = w.Parent {
		if !w.Standing.Unlanded[w.Parent.Commit] {
			return w, w.Parent.Branch
		}
	}
	return w, f.Trunk.TipName()
}

// NoSharedHistory is the failure of a branch that cannot be merged with the trunk.
func (f *Fleet) NoSharedHistory(branch string) error {
	failure := result.Fail(result.NoBase, "%s and %s share no history", branch, f.Trunk.Name)
	if f.Project.Repo.IsShallow() {
		return failure.Next("%s", f.Trunk.Remedy(true))
	}
	return failure.Next("Start from the trunk with `git discern start`, and bring the work over with `git cherry-pick`.")
}
