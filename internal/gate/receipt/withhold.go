package receipt

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

// A Reason is why a receipt is withheld.
type Reason string

// The reasons.
const (
	DirtyTree       Reason = "dirty_tree"       // The files on disk or the index were not the commit's.
	TreeChanged     Reason = "tree_changed"     // A file came, went or was written during the run.
	HeadMoved       Reason = "head_moved"       // There was a commit, a switch or a reset during the run.
	PartialCheckout Reason = "partial_checkout" // The checkout is sparse, or lacks a submodule or LFS content.
	NoCommit        Reason = "no_commit"        // There is no commit yet.
	ForeignInstall  Reason = "foreign_install"  // An install leads into another checkout.
	JobsSkipped     Reason = "jobs_skipped"     // --skip or DISCERN_SKIP left a job out.
)

// Withheld says why a green run earns no receipt, and how to get one.
type Withheld struct {
	Reason Reason
	Files  []string
	// Why completes "there is no receipt: …".
	Why, Remedy string
}

// A Run is what happened to a worktree while its jobs ran.
type Run struct {
	// Start is the tree before the first job, and End after the last.
	Start, End *snapshot.Tree
	// Changed has the paths that hold something else than at the start, and
	// Touched those that were written, yet hold the same.
	Changed, Touched []string
	// HeadMovedAndBack says that HEAD was switched or reset meanwhile.
	HeadMovedAndBack bool
	// Foreign has the installs that lead into another checkout.
	Foreign []toolchain.Foreign
	// RepeatCommand is the command that repeats the run.
	RepeatCommand string
}

// WhyWithheld returns nil only if every job saw exactly the commit.
func (r Run) WhyWithheld() *Withheld {
	start, again := r.Start, "then run: "+r.RepeatCommand
	changed := slices.Compact(slices.Sorted(slices.Values(r.Changed)))
	switch {
	case start.Head.Commit == "":
		return &Withheld{NoCommit, nil, "there is no commit yet", "Commit your work, " + again}
	case start.Head.Commit != r.End.Head.Commit:
		return &Withheld{HeadMoved, changed, "HEAD moved during the run", "Run it again on the new commit: " + r.RepeatCommand}
	case len(r.Foreign) > 0:
		return &Withheld{ForeignInstall, []string{r.Foreign[0].Install}, r.Foreign[0].Describe(), toolchain.ForeignRemedy}
	case len(start.Filtered) > 0:
		return &Withheld{DirtyTree, start.Dirty, "a clean filter keeps part of " + text.Names(start.Filtered) + " out of the commit",
			"Gate the commit as a checkout would have it: git discern done --rev HEAD"}
	case !start.IsClean() && !r.End.IsClean():
		return &Withheld{DirtyTree, start.Dirty, "the jobs saw uncommitted changes to " + text.Names(start.Dirty), r.remedyForDirt(again)}
	case len(start.Pointers) > 0:
		return &Withheld{PartialCheckout, start.Absent, "this checkout has Git LFS pointers in place of " + text.Names(start.Pointers),
			"Get their content with `git lfs install && git lfs pull`, " + again}
	case len(start.Absent) > 0:
		return &Withheld{PartialCheckout, start.Absent, "this checkout leaves out " + text.Names(start.Absent),
			"Complete it (`git sparse-checkout disable`, `git submodule update --init --recursive`), or gate the whole commit: git discern done --rev HEAD"}
	case len(changed) > 0:
		return &Withheld{TreeChanged, changed, text.Names(changed) + " changed during the run", r.remedyForChanges(changed, again)}
	case len(r.Touched) > 0:
		return &Withheld{TreeChanged, r.Touched, "something wrote to " + text.Names(r.Touched) + " during the run, though the bytes are now the same",
			"If a job rewrites it, list it in that job's `artifacts`. Otherwise leave the files alone during the run, " + again}
	case r.HeadMovedAndBack:
		return &Withheld{HeadMoved, nil, "HEAD was switched or reset during the run", "Leave this worktree alone during the run, " + again}
	case !start.IsClean() || !r.End.IsExact():
		files := slices.Concat(start.Dirty, r.End.Dirty, r.End.Absent)
		return &Withheld{TreeChanged, files, "the index changed during the run, at " + text.Names(files), "Look at `git status`, " + again}
	}
	return nil
}

func (r Run) remedyForDirt(again string) string {
	if hidden := r.Start.Hidden; len(hidden) > 0 {
		return "`git status` may not show " + text.Names(hidden) +
			", because of assume-unchanged or skip-worktree (see `git ls-files -v`), core.fileMode or core.symlinks. " +
			"Commit or undo that change, " + again + "\nOr gate the commit as a checkout would have it: git discern done --rev HEAD"
	}
	if len(r.untracked(r.Start.Dirty)) > 0 {
		return "Commit them, or list what a job leaves behind in .gitignore; " + again
	}
	return "Commit them, " + again
}

func (r Run) remedyForChanges(changed []string, again string) string {
	leftovers := r.untracked(changed)
	if len(leftovers) == 0 {
		return "If a job wrote that, commit it. Otherwise leave the files alone during the run; " + again
	}
	const mostLines = 5
	lines := make([]string, 0, mostLines)
	for _, path := range leftovers {
		if line := text.Line(pattern.Literal(r.outermostNewDir(path))); !slices.Contains(lines, line) && len(lines) < mostLines {
			lines = append(lines, line)
		}
	}
	return "If a job leaves that behind, add this to .gitignore and commit it, " + again + "\n" + strings.Join(lines, "\n")
}

func (r Run) untracked(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		file, found := r.End.Find(path)
		return !found || file.Indexed
	})
}

// outermostNewDir is the topmost folder of path that the run brought about, or
// path itself.
func (r Run) outermostNewDir(path string) string {
	for i := range len(path) {
		if path[i] == '/' && len(r.Start.Below(path[:i+1])) == 0 {
			return path[:i+1]
		}
	}
	return path
}
