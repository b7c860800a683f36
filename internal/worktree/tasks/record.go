package tasks

import (
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// mostRecorded bounds each list of a taskRecord that grows with every update.
const mostRecorded = 100

// A taskRecord says where a worktree's own work begins. All but the parent is
// known by its commits, so it does no harm when another branch is checked out there.
type taskRecord struct {
	// Branch is the parent, if the task was started from another, and Commits are the parent's tips that it took in.
	Branch  string   `json:"branch"`
	Commits []git.ID `json:"commits"`
	// LandedIn is a commit of the trunk that has the parent's changes. Gone says that the parent
	// was dropped. After either, a task of the parent's name is no relation.
	LandedIn git.ID `json:"landed_in,omitempty"`
	Gone     bool   `json:"gone,omitempty"`

	// Sources are the tips that it took in from the trunk, or from a branch that is no task.
	Sources []Source `json:"sources,omitempty"`
	// Ended has what it holds of the tasks that have been removed.
	Ended []ended `json:"ended,omitempty"`
	// Shed has the merges in which update took the changes of other commits out.
	Shed []shed `json:"shed,omitempty"`
	// Adopted are commits that another branch has left, and that are this one's own with those below them.
	Adopted []git.ID `json:"adopted,omitempty"`
}

// A Source is a commit, and the full name of the ref that stood there.
type Source struct {
	Ref    string `json:"ref"`
	Commit git.ID `json:"commit"`
}

// An ended is commits of a branch that is gone, and what had become of them by then.
type ended struct {
	Branch  string   `json:"branch"`
	Fate    fate     `json:"fate"`
	Commits []git.ID `json:"commits"`
}

// A shed is a merge that holds Commits, and none of their changes but those that Source has.
// It is known by its parents, since the user may be the one to make it, and may amend it.
type shed struct {
	Head    git.ID   `json:"head"`
	Source  git.ID   `json:"source"`
	Commits []git.ID `json:"commits"`
}

// readRecord returns an empty record for a task that has none.
func readRecord(admin adminstate.Dirs) *taskRecord {
	var stored taskRecord
	if admin.Worktree != "" {
		stored, _ = record.Read[taskRecord](admin.Path(adminstate.Parent))
	}
	return &stored
}

func (r *taskRecord) save(admin adminstate.Dirs) error {
	if !paths.IsDir(admin.Worktree) {
		return nil
	}
	return record.Write(admin.Path(adminstate.Parent), r)
}

// hasParent is false once the parent has landed or been dropped.
func (r *taskRecord) hasParent() bool {
	if r.Branch == "" {
		return false
	}
	return r.LandedIn == "" && !r.Gone
}

// HasParent reports whether a task was started from another.
func HasParent(admin adminstate.Dirs) bool { return readRecord(admin).Branch != "" }

// A Beginning is what a new task starts from.
type Beginning struct {
	// Source has no ref if the commit is on no branch.
	Source
	// Parent is the branch of another task, if it starts from one.
	Parent string
	// IsSaved says that it takes up the work that a removal saved.
	IsSaved bool
}

// Record notes the beginning of a new task, unless an earlier try has.
func (b Beginning) Record(admin adminstate.Dirs) error {
	switch {
	case paths.Exists(admin.Path(adminstate.Parent)):
		return nil
	case b.Parent != "":
		return (&taskRecord{Branch: b.Parent, Commits: []git.ID{b.Commit}}).save(admin)
	case b.Ref != "":
		return (&taskRecord{Sources: []Source{b.Source}}).save(admin)
	case b.IsSaved:
		return (&taskRecord{Adopted: []git.ID{b.Commit}}).save(admin)
	}
	return nil
}

// RecordUpdate notes that w takes in its Parent or else the trunk, and puts a piece on top.
func (w *Work) RecordUpdate(p Piece, isRebase bool) error {
	r, source := w.record, w.UpdateSource()
	if w.Parent != nil {
		r.Branch, r.Commits = w.Parent.Branch, appendNew(r.Commits, source.Commit)
	} else {
		r.Sources = appendNew(r.Sources, source)
	}
	if left := w.LeftBehind(p); len(left) > 0 && !isRebase {
		r.Shed = append(r.Shed, shed{Head: w.Commit, Source: source.Commit, Commits: left})
		r.Shed = r.Shed[max(len(r.Shed)-mostRecorded, 0):]
	}
	return r.save(w.Admin)
}

// RecordAdoption stores what Adopt has decided.
func (w *Work) RecordAdoption() error { return w.record.save(w.Admin) }

// appendNew keeps the first item, which is where the task began, and the latest.
func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	if len(list) >= mostRecorded {
		list = slices.Delete(list, 1, 2)
	}
	return append(list, item)
}

// BuiltOn names the task that w was started from, landed or not, or else the last that it carries.
func (w *Work) BuiltOn() string {
	switch {
	case w.Parent != nil:
		return w.Parent.Branch
	case w.record.Branch != "" && !w.record.Gone:
		return w.record.Branch
	case len(w.Carried) > 0:
		return w.Carried[len(w.Carried)-1].Of.Branch
	}
	return ""
}
