package worktree

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// unsavedWork is what exists only in a worktree, or on a branch, that is to go.
type unsavedWork struct {
	// name is what the saved refs are called after.
	name string
	// path and admin are the worktree's, if there is one.
	path  string
	admin adminstate.Dirs
	head  git.ID
	// unlanded says that the trunk lacks head's changes.
	unlanded bool
	// branch is the one that goes too, if any.
	branch string

	// files is nil if there is no checkout. vanished then has its admin
	// directory, if files are staged there.
	files    *checkout
	vanished *git.Repo
	// hasSavedRefs says that earlier removals have left some.
	hasSavedRefs bool

	// headIsUnreached says that no ref which stays reaches head, and formerTips
	// has the other such commits.
	headIsUnreached bool
	formerTips      []git.ID
	autostashes     []git.ID
	// inner has, for each submodule's admin directory, the commits found nowhere else.
	inner map[string][]git.ID
	// innerIsPinned says that a submodule stands on one of those, so the
	// project's own commits cannot be checked out without it.
	innerIsPinned bool
}

// findUnsaved finds what would be lost with w. It writes nothing.
func findUnsaved(ctx context.Context, fleet *tasks.Fleet, w git.Worktree, removal Removal) (u *unsavedWork, err error) {
	u = &unsavedWork{name: tasks.Name(w), path: w.Path, admin: w.Admin, head: w.Commit, inner: map[string][]git.ID{}}
	repo := fleet.Project.Repo.InAdminOf(w)
	if tasks.IsPresent(w) {
		if repo, err = fleet.Open(ctx, w); err != nil {
			return nil, err
		}
		u.head = repo.Head.Commit
		u.files, err = readWorktree(ctx, repo, fleet.Home())
	} else {
		err = u.findStaged(ctx, repo)
	}
	if err != nil {
		return nil, err
	}
	if u.head != "" {
		landed, err := removal.Landed(u.head)
		if err != nil {
			return nil, err
		}
		u.unlanded = !landed
	}
	isShared := slices.ContainsFunc(fleet.On(w.Branch), func(other git.Worktree) bool { return other.Path != w.Path })
	if spared := removal.sparesBranch && u.unlanded; !spared && !isShared && w.Branch != fleet.Trunk.Name {
		u.branch = w.Branch
	}
	held, err := repo.WorktreeCommits(ctx)
	if err != nil {
		return nil, err
	}
	if u.autostashes, err = repo.Autostashes(ctx); err != nil {
		return nil, err
	}
	if err := u.findCommits(ctx, fleet.Project.Repo.Common(), held); err != nil {
		return nil, err
	}
	return u, u.findInnerCommits(ctx, repo)
}

// findStaged looks in the index of a vanished checkout, which may have the last copy of a file.
func (u *unsavedWork) findStaged(ctx context.Context, repo *git.Repo) error {
	if !paths.Exists(repo.IndexPath()) {
		return nil
	}
	if u.head != "" {
		staged, err := repo.Staged(ctx, u.head)
		if err != nil || len(staged) == 0 {
			return err
		}
	}
	u.vanished = repo
	return nil
}

// findCommits finds those of head, held and the branch's reflog that no ref which stays reaches.
func (u *unsavedWork) findCommits(ctx context.Context, repo *git.Repo, held []git.ID) error {
	refs, err := repo.Refs(ctx, "refs")
	if err != nil {
		return err
	}
	var safe []git.ID
	for _, ref := range refs {
		u.hasSavedRefs = u.hasSavedRefs || strings.HasPrefix(ref.Name, savedRefs)
		switch expires := !refExpiry(ref.Name).IsZero(); {
		case ref.Name == git.BranchRefs+u.branch:
			logged, err := repo.ReflogCommits(ctx, ref.Name)
			if err != nil {
				return err
			}
			held = append(held, logged...)
		// A stash is soon popped, and a symbolic ref may name the branch that goes.
		case ref.Name != "refs/stash" && ref.Target == "" && !expires:
			safe = append(safe, ref.ID)
		}
	}
	if u.head != "" {
		var unreached []git.ID
		if !slices.Contains(safe, u.head) {
			if unreached, err = repo.Unreached(ctx, []git.ID{u.head}, safe); err != nil {
				return err
			}
		}
		u.headIsUnreached, safe = len(unreached) > 0, append(safe, u.head)
	}
	u.formerTips, err = repo.Unreached(ctx, held, safe)
	return err
}

func (u *unsavedWork) findInnerCommits(ctx context.Context, repo *git.Repo) error {
	for _, dir := range u.submoduleAdminDirs(repo) {
		module := repo.AtGitDir(dir)
		if outside := checkoutOutside(module, u.path); outside != "" {
			return result.Fail(result.Busy, "%s is a worktree of a submodule of %s, and would lose its repository", outside, u.path).
				Next("Remove it first: git -C %[1]s worktree remove %[1]s", text.ShellQuote(outside))
		}
		copies := u.copiesOf(module)
		tips, err := ownCommits(ctx, module, copies...)
		if err != nil {
			return err
		}
		if len(tips) == 0 {
			continue
		}
		head, err := module.RevList(ctx, "--no-walk", "--ignore-missing", "HEAD")
		if err == nil {
			head, err = foundOnlyIn(ctx, module, head, copies)
		}
		if err != nil {
			return err
		}
		u.inner[dir], u.innerIsPinned = tips, u.innerIsPinned || len(head) > 0
	}
	return nil
}

// copiesOf returns the main checkout's copy of a submodule, which stays, if there is one.
func (u *unsavedWork) copiesOf(module *git.Repo) []*git.Repo {
	relative, _ := filepath.Rel(u.admin.Worktree, module.Admin.Common)
	if main := filepath.Join(u.admin.Common, relative); filepath.IsLocal(relative) && git.IsGitDir(main) {
		return []*git.Repo{module.AtGitDir(main)}
	}
	return nil
}

// checkoutOutside returns a linked worktree of repo that does not lie in dir, or "".
func checkoutOutside(repo *git.Repo, dir string) string {
	for _, admin := range repo.AllAdminDirs() {
		if path := git.CheckoutOf(admin); admin.Worktree != admin.Common && paths.Exists(path) && !paths.Below(path, dir) {
			return path
		}
	}
	return ""
}

// submoduleAdminDirs lists those that go with the worktree, checked out or not.
func (u *unsavedWork) submoduleAdminDirs(repo *git.Repo) (dirs []string) {
	for c := range u.files.all() {
		if c != u.files && paths.Below(c.repo.Admin.Common, repo.Root) {
			dirs = append(dirs, c.repo.Admin.Common)
		}
	}
	return append(dirs, modulesIn(repo.Admin.Worktree)...)
}

// modulesIn lists the repositories of the submodules that an admin directory holds, at any depth.
func modulesIn(admin string) (dirs []string) {
	_ = filepath.WalkDir(filepath.Join(admin, "modules"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		// Within a repository's own files, only "modules" can hold further ones.
		if entry.Name() != "modules" && git.IsGitDir(filepath.Dir(path)) {
			return fs.SkipDir
		}
		if git.IsGitDir(path) {
			dirs = append(dirs, path)
		}
		return nil
	})
	return dirs
}

// ownCommits lists the tips of all that a repository within the worktree has,
// and that it has not pushed and no ref of a copy reaches.
func ownCommits(ctx context.Context, repo *git.Repo, copies ...*git.Repo) ([]git.ID, error) {
	commits, err := repo.AllCommits(ctx)
	if err != nil {
		return nil, err
	}
	stashes, err := repo.Autostashes(ctx)
	if err != nil {
		return nil, err
	}
	return foundOnlyIn(ctx, repo, append(commits, stashes...), copies)
}

func foundOnlyIn(ctx context.Context, repo *git.Repo, commits []git.ID, copies []*git.Repo) ([]git.ID, error) {
	fetched, err := repo.Fetched(ctx)
	if err != nil {
		return nil, err
	}
	tips, err := repo.Unreached(ctx, commits, fetched)
	for _, other := range copies {
		tips = slices.DeleteFunc(tips, func(tip git.ID) bool { return isReachedIn(ctx, other, tip) })
	}
	return tips, err
}

// isReachedIn asks for more than the object, which `git gc` would take away.
func isReachedIn(ctx context.Context, repo *git.Repo, commit git.ID) bool {
	unreached, err := repo.RevList(ctx, "--max-count=1", string(commit), "--not", "--all")
	return err == nil && len(unreached) == 0
}

// unfinished names the work that only --force gives up, or is "" if there is none.
func (u *unsavedWork) unfinished() string {
	switch {
	case u.files != nil && !u.files.tree.IsClean():
		return "uncommitted changes to " + text.Names(u.files.tree.Dirty)
	case u.unlanded:
		return "commits that have not landed"
	case u.innerIsPinned:
		return "submodule commits that exist nowhere else"
	case u.files != nil && u.files.repo.Operation() != "":
		return "an unfinished " + u.files.repo.Operation()
	}
	return ""
}

// needSavable refuses what no ref can hold, with --force or without.
func (u *unsavedWork) needSavable() error {
	for c := range u.files.all() {
		if len(c.unsavable) > 0 {
			return result.Fail(result.UnlandedWork, "%s %s", c.unsavable[0].path, c.unsavable[0].reason).
				Next("Move that folder out of the worktree, or delete it once its work is safe. "+
					"Then run: git discern worktree drop %s", text.ShellQuote(u.name))
		}
	}
	return nil
}
