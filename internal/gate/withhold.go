package gate

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/pattern"
	"github.com/git-discern/git-discern/internal/text"
)

// whyWithheld returns nil only if every job saw exactly the commit.
func (r *run) whyWithheld() *ReceiptState {
	start, again := r.start.Tree, "then run: "+r.again()
	changed, touched := r.disturbed()
	changed = slices.Concat(r.Data.Fixed, changed)
	if len(changed) == 0 && r.configChanged() {
		changed = []string{config.FileName}
	}
	withheld := func(reason Reason, files []string, why, remedy string) *ReceiptState {
		return &ReceiptState{Status: Withheld, Reason: reason, Files: files, why: why, remedy: remedy}
	}
	switch {
	case start.Head.Commit == "":
		return withheld(NoCommit, nil, "there is no commit yet", "Commit your work, "+again)
	case start.Head.Commit != r.end.Head.Commit:
		return withheld(HeadMoved, changed, "HEAD moved during the run", "Run it again on the new commit: "+r.again())
	case len(start.Filtered) > 0:
		return withheld(DirtyTree, start.Dirty, "a clean filter keeps part of "+text.Names(start.Filtered)+" out of the commit",
			"Gate the commit as a checkout would have it: git discern done --rev HEAD")
	case !start.IsClean() && !r.end.IsClean():
		return withheld(DirtyTree, start.Dirty, "the jobs saw uncommitted changes to "+text.Names(start.Dirty), r.remedyForDirt(again))
	case len(start.Absent) > 0:
		return withheld(PartialCheckout, start.Absent, "this checkout leaves out "+text.Names(start.Absent),
			"Complete it (`git sparse-checkout disable`, `git submodule update --init --recursive`), or gate the whole commit: git discern done --rev HEAD")
	case len(changed) > 0:
		slices.Sort(changed)
		changed = slices.Compact(changed)
		return withheld(TreeChanged, changed, text.Names(changed)+" changed during the run", r.remedyForChanges(changed, again))
	case len(touched) > 0:
		return withheld(TreeChanged, touched, "something wrote to "+text.Names(touched)+" during the run, though the bytes are now the same",
			"If a job rewrites it, list it in that job's `artifacts`. Otherwise leave the files alone during the run, "+again)
	case r.end.HeadWandered(r.plan.Survey.Tree):
		return withheld(HeadMoved, nil, "HEAD was switched or reset during the run", "Leave this worktree alone during the run, "+again)
	case !start.IsClean() || !r.end.IsExact():
		files := slices.Concat(start.Dirty, r.end.Dirty, r.end.Absent)
		return withheld(TreeChanged, files, "the index changed during the run, at "+text.Names(files), "Look at `git status`, "+again)
	}
	return nil
}

func (r *run) remedyForDirt(again string) string {
	if hidden := r.start.Tree.Hidden; len(hidden) > 0 {
		return "`git status` may not show " + text.Names(hidden) + ", for an index flag (see `git ls-files -v`), core.fileMode or core.symlinks. " +
			"Commit or undo that change, " + again + "\nOr gate the commit as a checkout would have it: git discern done --rev HEAD"
	}
	if len(r.untracked(r.start.Tree.Dirty)) > 0 {
		return "Commit them, or list what a job leaves behind in .gitignore; " + again
	}
	return "Commit them, " + again
}

func (r *run) remedyForChanges(changed []string, again string) string {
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

func (r *run) untracked(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		file, found := r.end.Find(path)
		return !found || file.Indexed
	})
}

// outermostNewDir is the topmost folder of path that the run brought about, or
// path itself.
func (r *run) outermostNewDir(path string) string {
	for i := range len(path) {
		if path[i] == '/' && len(r.start.Tree.Below(path[:i+1])) == 0 {
			return path[:i+1]
		}
	}
	return path
}
