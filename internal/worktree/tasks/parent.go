package tasks

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A parentLink is what a task remembers of the task that it was started from.
// It outlives that task's branch.
type parentLink struct {
	Branch string `json:"branch"`
	// Commits are the parent's tips that the task took in, oldest first.
	Commits []git.ID `json:"commits"`
	// LandedIn is a commit of the trunk that has the parent's changes.
	LandedIn git.ID `json:"landed_in,omitempty"`
	// Gone says that the parent was dropped, so a later task of its name is no relation.
	Gone bool `json:"gone,omitempty"`
}

// readParent returns nil for a task that stands on the trunk.
func readParent(admin adminstate.Dirs) *parentLink {
	if admin.Worktree == "" {
		return nil
	}
	link, _ := record.Read[*parentLink](admin.Path(adminstate.Parent))
	return link
}

// HasParent reports whether a task was started from another.
func HasParent(admin adminstate.Dirs) bool { return readParent(admin) != nil }

// SetParent records that a new task starts from a branch, at commit.
func SetParent(admin adminstate.Dirs, branch string, commit git.ID) error {
	return (&parentLink{Branch: branch, Commits: []git.ID{commit}}).save(admin)
}

// RecordParentTip notes that w takes in its Parent's tip. Without a Parent it does nothing.
func (w *Work) RecordParentTip() error {
	if w.Parent == nil {
		return nil
	}
	w.link.addTip(w.Parent.Commit)
	return w.link.save(w.Admin)
}

// ReplacedTips are the commits that w took from its Parent, and that the parent has since amended or rebased.
func (w *Work) ReplacedTips() (tips []git.ID) {
	for _, tip := range w.link.Commits {
		if w.Standing.Own[tip] && !w.Parent.Standing.Own[tip] {
			tips = append(tips, tip)
		}
	}
	return tips
}

func (link *parentLink) save(admin adminstate.Dirs) error {
	return record.Write(admin.Path(adminstate.Parent), link)
}

// addTip notes one more of the parent's tips.
func (link *parentLink) addTip(commit git.ID) {
	const mostTips = 100
	if commit != "" && !slices.Contains(link.Commits, commit) {
		link.Commits = append(link.Commits[max(len(link.Commits)-mostTips+1, 0):], commit)
	}
}

// forgetGivenUp leaves out the tips that the parent, now at head, has been reset
// away from, as when a task is split in two. Those commits are then the child's
// own. A tip that was amended or rebased stays, since the parent has its new form.
func (f *Fleet) forgetGivenUp(ctx context.Context, link *parentLink, head git.ID) {
	if !slices.ContainsFunc(link.Commits, func(tip git.ID) bool { return tip != head }) {
		return
	}
	repo, neverReset := f.Project.Repo, map[git.ID]bool{head: true}
	for _, move := range repo.Reflog(ctx, link.Branch) {
		if neverReset[move.To] = true; !slices.Contains([]string{"commit", "rebase", "merge", "pull", "cherry-pick", "revert", "am"}, move.Command) {
			break
		}
	}
	link.Commits = slices.DeleteFunc(link.Commits, func(tip git.ID) bool {
		if neverReset[tip] {
			return false
		}
		// A squash by hand begins with a reset too, and ends in the same content.
		was, _ := f.Project.Objects.Commit(ctx, tip)
		now, _ := f.Project.Objects.Commit(ctx, head)
		kept, _ := repo.Contains(ctx, head, tip)
		return !kept && was.Tree != now.Tree
	})
}

// Children are the links of the tasks that were started from one branch.
type Children map[adminstate.Dirs]*parentLink

// ChildrenOf works out what each child holds of a branch that is about to end
// at head. Once the branch is gone, that can no longer be done.
func (f *Fleet) ChildrenOf(ctx context.Context, branch string, head git.ID) Children {
	children := Children{}
	for _, w := range f.All {
		link := readParent(w.Admin)
		if link == nil || link.Branch != branch || link.LandedIn != "" || link.Gone || w.Commit == "" {
			continue
		}
		f.forgetGivenUp(ctx, link, head)
		// The child may have merged more of its parent by hand.
		fork, _ := f.Project.Repo.MergeBase(ctx, w.Commit, head)
		link.addTip(fork)
		children[w.Admin] = link
	}
	return children
}

// RecordParentEnd notes that the parent has landed in a commit of the trunk, or with "" that
// it was dropped. A child that is not told still sees what the trunk has of it.
func (c Children) RecordParentEnd(landedIn git.ID) {
	for admin, link := range c {
		if link.LandedIn, link.Gone = landedIn, landedIn == ""; paths.IsDir(admin.Worktree) {
			_ = link.save(admin)
		}
	}
}

// BuiltOn names the task that w was started from, landed or not, or else the last that it carries.
func (w *Work) BuiltOn() string {
	switch {
	case w.link != nil && !w.link.Gone:
		return w.link.Branch
	case len(w.Carried) > 0:
		return w.Carried[len(w.Carried)-1].Of.Branch
	}
	return ""
}
