package landing

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// adviseUpdate has a branch take in the trunk, and then do what is left.
func (t *trunk) adviseUpdate(b *branch, then string) string {
	w, source := t.fleet.FirstToUpdate(b.work, t.report.data.Landed...)
	return t.fleet.StepIn(w.Worktree, "take in "+source+", and "+then, "git discern update")
}

// adviseRed names update only if there is something to merge.
func (t *trunk) adviseRed(ctx context.Context, b *branch) string {
	if hasTrunk, _ := t.project.Repo.Contains(ctx, b.Commit, t.tip); hasTrunk {
		return t.fleet.StepIn(b.work.Worktree, "mend what failed and commit, then run", "git discern done")
	}
	return t.adviseUpdate(b, "mend what then fails")
}

// adviseEach has a line for each branch, but for those that only wait for another.
func adviseEach(rejected []Rejection) string {
	var lines []string
	for _, each := range rejected {
		switch advice := each.failure.NextAction; {
		case each.Reason == result.ContainsRejected:
		case strings.HasPrefix(advice, "In "):
			lines = append(lines, advice)
		default:
			lines = append(lines, "For "+each.Branch+": "+advice)
		}
	}
	return strings.Join(slices.Compact(lines), "\n")
}

// wayAround is the advice when something that came later depends on the steps.
// It names the newest of the landings that most likely do.
func (u *undoer) wayAround(ctx context.Context) string {
	standing := u.standing()
	later := standing[slices.IndexFunc(standing, u.steps[len(u.steps)-1].Is)+1:]
	if len(later) == 0 {
		return "Take the change back by hand, in a task: git discern start NAME"
	}
	likely, why := descendants(u.steps, later), "What landed since (%s) was built on it, so"
	if len(likely) == 0 {
		likely, why = u.sharingFiles(ctx, later), "What landed since (%s) changes the same files, so"
	}
	if len(likely) == 0 {
		likely, why = later, "If what landed since (%s) builds on it,"
	}
	names := newestFirst(likely)
	return fmt.Sprintf(why, text.Names(names)) + " undo that first: git discern undo " + text.ShellQuote(names[0])
}

// descendants are those of later that were stacked on the steps, at any height.
func descendants(steps, later []journal.Entry) (found []journal.Entry) {
	family := branchesOf(steps)
	for _, entry := range later {
		if slices.Contains(family, entry.Parent) {
			found, family = append(found, entry), append(family, entry.Branch)
		}
	}
	return found
}

// sharingFiles finds none if Git fails, which only makes the advice vaguer.
func (u *undoer) sharingFiles(ctx context.Context, later []journal.Entry) (found []journal.Entry) {
	var spans []git.Span
	for _, entry := range slices.Concat(later, u.steps) {
		spans = append(spans, git.Span{From: entry.Previous, To: entry.Commit})
	}
	files, err := u.trunk.project.Repo.FileChanges(ctx, spans)
	if err != nil {
		return nil
	}
	undone := map[string]bool{}
	for _, path := range git.PathsOf(slices.Concat(files[len(later):]...)) {
		undone[path] = true
	}
	for i, entry := range later {
		if slices.ContainsFunc(git.PathsOf(files[i]), func(path string) bool { return undone[path] }) {
			found = append(found, entry)
		}
	}
	return found
}

func reviewAdvice(fleet *tasks.Fleet, b *branch) string {
	name := fleet.ShortestName(git.Worktree{Path: b.Path, Branch: b.Name})
	return "The owner's review ends with the line that lands it: git discern review " + text.ShellQuote(name)
}

// takeUpAdvice starts a task, under a name that is free, with the changes that an undo took back.
func takeUpAdvice(ctx context.Context, p *project.Project, branch string, undoneBy git.ID) string {
	name := text.Label(path.Base(branch), "task")
	if fleet, err := tasks.List(ctx, p); err == nil {
		if _, err := fleet.FindBranch(ctx, name); !result.Is(err, result.UnknownName) {
			name = fmt.Sprintf("%.40s-%.4s", name, undoneBy)
		}
	}
	return fmt.Sprintf("To take the work up again: git discern start %s -- git revert --no-edit %s", name, undoneBy.Short())
}
