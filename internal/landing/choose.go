package landing

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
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
	work *tasks.Work
}

// A chooser finds the branches that a request means.
type chooser struct {
	lander
	fleet *tasks.Fleet
	// earlier are those that were chosen before a wait for the lock. They keep the commits that they had then.
	earlier []*branch
}

// choose turns the request into branches, and rejects those with uncommitted work.
func (c chooser) choose(ctx context.Context) (chosen []*branch, err error) {
	var all []*branch
	switch {
	case c.All:
		all, err = c.ready(ctx)
	case len(c.Names) == 0:
		all, err = c.current()
	default:
		all, err = c.named(ctx)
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
		if slices.ContainsFunc(c.trunk.intent.Landed, isSame) {
			continue
		}
		switch err := c.check(ctx, b); {
		case result.Is(err, result.DirtyTree, result.InProgress):
			c.outcome.reject(b, result.AsFailure(err))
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
func (c chooser) ready(ctx context.Context) (branches []*branch, err error) {
	ready, err := c.fleet.Tasks(ctx, c.fleet.All)
	if err != nil {
		return nil, err
	}
	ready = slices.DeleteFunc(ready, func(task *tasks.Task) bool { return !task.Ready })
	committedAt := map[git.ID]int64{}
	for _, task := range ready {
		commit, err := c.fleet.Project.Objects.Commit(ctx, task.Commit)
		if err != nil {
			return nil, err
		}
		committedAt[task.Commit] = commit.Time
	}
	slices.SortStableFunc(ready, func(a, b *tasks.Task) int {
		return cmp.Or(cmp.Compare(committedAt[a.Commit], committedAt[b.Commit]), a.Receipt.At.Compare(b.Receipt.At))
	})
	for _, task := range ready {
		branches = append(branches, &branch{Name: task.Branch, Commit: task.Commit, Path: task.Path})
	}
	return branches, nil
}

func (c chooser) current() ([]*branch, error) {
	w := c.fleet.Here()
	if w.Admin != c.here.Admin {
		if c.hasJustLanded(c.here.Branch) {
			return nil, nil
		}
		return nil, result.Fail(result.TaskDropped, "%s was dropped while this command waited", c.here.Path).
			Next("See the tasks that are left: git discern status --all")
	}
	if err := c.fleet.Project.Repo.NeedWorktree(); err != nil {
		return nil, err
	}
	b, err := c.inWorktree(w)
	return []*branch{b}, err
}

// hasJustLanded reports whether another accept has landed a task since this one began, and counts it as landed.
func (c chooser) hasJustLanded(name string) bool {
	for _, step := range slices.Backward(journal.Read(c.fleet.Project.Repo.Admin)) {
		stands := !step.Partial && step.UndoneBy == ""
		if !stands || !c.fleet.Means(name, step.Branch, step.Path) {
			continue
		}
		// A landing is recorded a little before its worktree goes.
		isChosen := slices.ContainsFunc(c.earlier, func(b *branch) bool { return b.Commit == step.Head })
		wasKnown := isChosen || step.Head == c.here.Commit
		if step.At.Before(c.started) && !wasKnown {
			return false
		}
		if !slices.Contains(c.outcome.landed, step.Branch) {
			c.outcome.landed = append(c.outcome.landed, step.Branch)
			c.outcome.nothingNew = append(c.outcome.nothingNew, step.Branch)
		}
		return true
	}
	return false
}

func (c chooser) named(ctx context.Context) (branches []*branch, err error) {
	for _, typed := range c.Names {
		name, commit := c.splitApproval(ctx, typed)
		if slices.ContainsFunc(c.trunk.intent.Landed, func(b *branch) bool { return c.fleet.Means(name, b.Name, b.Path) }) {
			continue
		}
		w, err := c.fleet.FindBranch(ctx, name)
		if result.Is(err, result.UnknownName) && c.hasJustLanded(name) {
			continue
		} else if err != nil {
			return nil, err
		}
		b, err := c.inWorktree(w)
		if err == nil && name != typed {
			err = c.approve(b, commit)
		}
		if err != nil {
			return nil, err
		}
		branches = append(branches, b)
	}
	return branches, nil
}

func (c chooser) inWorktree(w git.Worktree) (*branch, error) {
	if borrowed, operation := git.Borrowing(w.Admin); operation != "" && w.Path != "" {
		return nil, result.Fail(result.InProgress, "a %s of %s is under way in %s", operation, borrowed, w.Path).
			Next("Finish or abort it, then run the command again.")
	}
	if err := tasks.NeedBranch(w); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(c.earlier, func(b *branch) bool { return b.Name == w.Branch }); at >= 0 {
		w.Commit = c.earlier[at].Commit
	}
	return c.offTrunk(&branch{Name: w.Branch, Commit: w.Commit, Path: w.Path})
}

func (c chooser) offTrunk(b *branch) (*branch, error) {
	if b.Name == c.fleet.Trunk.Name {
		return nil, result.Fail(result.OnTrunk, "%s is the trunk itself", b.Name).
			Next("Name a branch to land, or land every one that is ready: git discern accept --all")
	}
	if b.Commit == "" {
		return nil, c.fleet.NoSharedHistory(b.Name)
	}
	return b, nil
}

func (c chooser) check(ctx context.Context, b *branch) error {
	b.from, b.Keep = c.fleet.Project, c.Keep
	w, found := c.fleet.At(b.Path)
	if !found || !tasks.IsPresent(w) {
		return nil
	}
	repo, err := c.fleet.Open(ctx, w)
	if err != nil {
		return err
	}
	from, err := project.Load(ctx, repo)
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
		Next("%s", c.fleet.StepIn(w, "commit or remove them, then run", "git discern done"))
}

// splitApproval takes NAME@COMMIT apart, unless the whole is a task's name.
func (c chooser) splitApproval(ctx context.Context, typed string) (name, commit string) {
	at := strings.LastIndexByte(typed, '@')
	if at <= 0 {
		return typed, ""
	}
	// A name is matched loosely, so fix@1234 would also find a task called fix-1234, and fix@ the task fix.
	if whole, err := c.fleet.FindBranch(ctx, typed); err == nil {
		_, err := c.fleet.FindBranch(ctx, typed[:at])
		if result.Is(err, result.UnknownName) || strings.HasSuffix(whole.Branch, typed) || strings.HasSuffix(whole.Path, typed) {
			return typed, ""
		}
	}
	return typed[:at], typed[at+1:]
}

// approve takes only a commit's id, since a name such as HEAD moves with the branch.
func (c chooser) approve(b *branch, commit string) error {
	commit = strings.ToLower(commit)
	if !isCommitID(commit) {
		return result.Fail(result.Usage, "NAME@COMMIT takes a commit's id, and %q is none", commit).Next("%s", reviewAdvice(c.fleet, b))
	}
	if b.approved = strings.HasPrefix(string(b.Commit), commit); !b.approved {
		return result.Fail(result.BranchMoved, "%s is at %s, not at %s", b.Name, b.Commit.Short(), git.ID(commit).Short()).
			Next("%s", reviewAdvice(c.fleet, b))
	}
	return nil
}

// isCommitID also takes the start of one.
func isCommitID(typed string) bool {
	const fewestDigits = 4
	return len(typed) >= fewestDigits && strings.Trim(strings.ToLower(typed), "0123456789abcdef") == ""
}
