package landing

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree"
)

// A branch is fixed at the commit it had when it was chosen.
type branch struct {
	Name   string `json:"name"`
	Commit git.ID `json:"commit"`
	// Path is its worktree, if it has one.
	Path string `json:"path,omitempty"`
	// Keep is --keep, which holds also if another accept finishes the landing.
	Keep bool `json:"keep,omitempty"`

	// from supplies the toolchain when stored results are looked up.
	from *project.Project
	// approved says that the owner named this very commit.
	approved bool
	// work is how it stood to the trunk and to other tasks when it was admitted.
	work *worktree.Work
}

// choose turns the request into branches, and rejects those with uncommitted work.
func (l *lander) choose(ctx context.Context) (chosen []*branch, err error) {
	var all []*branch
	switch {
	case l.All:
		all, err = l.ready(ctx)
	case len(l.Names) == 0:
		all = make([]*branch, 1)
		if err = l.project.Repo.NeedWorktree(); err == nil {
			all[0], err = l.inWorktree(l.fleet.Here())
		}
	default:
		all, err = l.named(ctx)
	}
	if err != nil {
		return nil, err
	}
	for _, b := range all {
		isSame := func(other *branch) bool { return other.Name == b.Name && other.Commit == b.Commit }
		if at := slices.IndexFunc(chosen, isSame); at >= 0 {
			chosen[at].approved = chosen[at].approved || b.approved
			continue
		}
		if slices.ContainsFunc(l.intent.Landed, isSame) {
			continue
		}
		switch err := l.check(ctx, b); {
		case result.Is(err, result.DirtyTree, result.InProgress):
			l.reject(b, result.AsFailure(err))
		case err != nil:
			return nil, err
		default:
			chosen = append(chosen, b)
		}
	}
	return chosen, nil
}

// ready lists the worktrees with a current receipt and unlanded commits, by
// the age of their last commit.
func (l *lander) ready(ctx context.Context) (branches []*branch, err error) {
	tasks, err := l.fleet.Tasks(ctx, l.fleet.All)
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(task *worktree.Task) bool { return !task.Ready })
	committedAt := map[git.ID]int64{}
	for _, task := range tasks {
		commit, err := l.project.Objects.Commit(ctx, task.Commit)
		if err != nil {
			return nil, err
		}
		committedAt[task.Commit] = commit.Time
	}
	slices.SortStableFunc(tasks, func(a, b *worktree.Task) int {
		return cmp.Or(cmp.Compare(committedAt[a.Commit], committedAt[b.Commit]), a.Receipt.At.Compare(b.Receipt.At))
	})
	for _, task := range tasks {
		branches = append(branches, &branch{Name: task.Branch, Commit: task.Commit, Path: task.Path})
	}
	return branches, nil
}

func (l *lander) named(ctx context.Context) (branches []*branch, err error) {
	for _, typed := range l.Names {
		name, commit := l.splitApproval(ctx, typed)
		if slices.ContainsFunc(l.intent.Landed, func(b *branch) bool { return l.fleet.Means(name, b.Name, b.Path) }) {
			continue
		}
		w, err := l.fleet.FindBranch(ctx, name)
		if err != nil {
			return nil, err
		}
		b, err := l.inWorktree(w)
		if err == nil && name != typed {
			err = l.approve(b, commit)
		}
		if err != nil {
			return nil, err
		}
		branches = append(branches, b)
	}
	return branches, nil
}

func (l *lander) inWorktree(w git.Worktree) (*branch, error) {
	if borrowed, operation := git.Borrowing(w.Admin); operation != "" && w.Path != "" {
		return nil, result.Fail(result.InProgress, "a %s of %s is under way in %s", operation, borrowed, w.Path).
			Next("Finish or abort it, then run the command again.")
	}
	if err := worktree.NeedBranch(w); err != nil {
		return nil, err
	}
	return l.offTrunk(&branch{Name: w.Branch, Commit: w.Commit, Path: w.Path})
}

func (l *lander) offTrunk(b *branch) (*branch, error) {
	if b.Name == l.fleet.Trunk.Name {
		return nil, result.Fail(result.OnTrunk, "%s is the trunk itself", b.Name).
			Next("Name a branch to land, or land every one that is ready: git discern accept --all")
	}
	if b.Commit == "" {
		return nil, worktree.NoSharedHistory(l.fleet, b.Name)
	}
	return b, nil
}

func (l *lander) check(ctx context.Context, b *branch) error {
	b.from, b.Keep = l.project, l.Keep
	w, found := l.fleet.At(b.Path)
	if !found || !worktree.IsPresent(w) {
		return nil
	}
	from, err := project.Open(ctx, b.Path)
	if from == nil {
		return err
	}
	if err := from.Repo.NeedNoOperation(); err != nil {
		return err
	}
	b.from = from
	tree, err := snapshot.Scan(ctx, from.Repo)
	if err != nil || tree.IsClean() {
		return err
	}
	return result.Fail(result.DirtyTree, "%s has uncommitted changes to %s", b.Path, text.Names(tree.Dirty)).
		Next("%s", l.fleet.StepIn(w, "commit or remove them, then run", "git discern done"))
}
