package worktree

import (
	"context"
	"slices"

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

func (link *parentLink) save(admin adminstate.Dirs) error {
	return record.Write(admin.Path(adminstate.Parent), link)
}

// took notes one more of the parent's tips.
func (link *parentLink) took(commit git.ID) {
	const mostTips = 100
	if commit != "" && !slices.Contains(link.Commits, commit) {
		link.Commits = append(link.Commits[max(len(link.Commits)-mostTips+1, 0):], commit)
	}
}

// TellChildren notes, in each task that was started from a branch, that the
// branch has ended at head. landedIn has its changes, or is "" if it was dropped.
// Once the branch is gone, that could no longer be worked out.
func (f *Fleet) TellChildren(ctx context.Context, branch string, head, landedIn git.ID) error {
	for _, w := range f.All {
		link := readParent(w.Admin)
		if link == nil || link.Branch != branch || link.LandedIn != "" || link.Gone || w.Commit == "" {
			continue
		}
		// The child may have merged more of its parent by hand.
		fork, _ := f.Project.Repo.MergeBase(ctx, w.Commit, head)
		link.took(fork)
		link.LandedIn, link.Gone = landedIn, landedIn == ""
		if err := link.save(w.Admin); err != nil {
			return err
		}
	}
	return nil
}
