package worktree

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/saved"
)

// A refToSave is one part of the unsavedWork, and gets one ref.
type refToSave struct {
	// kind ends the name of each ref but the first.
	kind  string
	holds string
	// source is the repository that has the commit.
	source *git.Repo
	commit func(context.Context) (git.ID, error)
}

// refsToSave is empty if nothing would be lost.
func (u *unsavedWork) refsToSave(repo *git.Repo) (all []refToSave) {
	given := func(id git.ID) func(context.Context) (git.ID, error) {
		return func(context.Context) (git.ID, error) { return id, nil }
	}
	var holds []string
	if u.headIsUnreached {
		holds = append(holds, "its commits")
	}
	switch {
	case u.files != nil && u.files.holds() != "":
		all = append(all, refToSave{"", strings.Join(append(holds, u.files.holds()), " and "), repo, u.files.commit})
	case u.vanished != nil:
		all = append(all, refToSave{"", strings.Join(append(holds, "what was staged"), " and "), repo, u.commitStaged})
	case u.headIsUnreached:
		all = append(all, refToSave{"", holds[0], repo, given(u.head)})
	}
	if len(u.formerTips) > 0 {
		all = append(all, refToSave{"reflog", "commits that only its reflog had", repo, func(ctx context.Context) (git.ID, error) {
			return gather(ctx, repo, u.formerTips)
		}})
	}
	for _, stash := range u.autostashes {
		all = append(all, refToSave{"autostash", "an autostash", repo, given(stash)})
	}
	for _, dir := range slices.Sorted(maps.Keys(u.inner)) {
		for _, tip := range u.inner[dir] {
			all = append(all, refToSave{"submodule", "submodule commits", repo.AtGitDir(dir), given(tip)})
		}
	}
	for c := range u.files.all() {
		if c != u.files && c.holds() != "" {
			path, _ := filepath.Rel(u.files.repo.Root, c.repo.Root)
			all = append(all, refToSave{"submodule", c.holds() + " in the submodule " + path, c.repo, c.commit})
		}
	}
	return all
}

// rescueSummary says what rescue would do, or is "" if that is nothing.
func (u *unsavedWork) rescueSummary(repo *git.Repo) string {
	var holds []string
	for _, each := range u.refsToSave(repo) {
		holds = append(holds, each.holds)
	}
	if files := u.files.allLocals(); len(files) > 0 {
		holds = append(holds, "the ignored "+text.Names(files))
	}
	if holds == nil {
		return ""
	}
	return fmt.Sprintf("save what only %s has: %s", u.name, strings.Join(slices.Compact(holds), "; "))
}

// rescue saves the unsavedWork, and tells of each part.
func (m *Manager) rescue(ctx context.Context, repo *git.Repo, u *unsavedWork, force bool) error {
	// A branch that stays may need a submodule's commit for longer than 30 days.
	first := savedRefs + saved.Name(u.name, time.Now(), !force && !u.innerIsPinned)
	for i, each := range u.refsToSave(repo) {
		ref := Saved{Ref: first, Holds: each.holds}
		if i > 0 {
			ref.Ref = fmt.Sprintf("%s-%s-%d", first, each.kind, i)
		}
		commit, err := each.commit(ctx)
		switch {
		case err != nil:
		case each.source == repo:
			err = repo.CreateRef(ctx, ref.Ref, commit)
		default:
			if err = rescueLFS(each.source, repo, u.copiesOf(each.source)); err == nil {
				err = repo.FetchFrom(ctx, each.source, string(commit)+":"+ref.Ref)
			}
		}
		if err != nil {
			return err
		}
		ref.Expires = refExpiry(ref.Ref)
		advice := ref.HowToRestore()
		if each.kind != "" {
			advice = "To see it: git show " + ref.Ref
		}
		m.Saved = append(m.Saved, ref)
		m.hint("Saved from %s: %s. %s", u.name, ref.Holds, advice)
	}
	if len(u.files.allLocals()) > 0 {
		folder, err := u.files.saveLocals(saved.Name(u.name, time.Now(), true))
		if err != nil {
			return err
		}
		files := describeFolder(folder)
		m.Saved = append(m.Saved, files)
		m.hint("Saved from %s for 30 days: %s. %s", u.name, files.Holds, files.HowToRestore())
	}
	if u.hasSavedRefs {
		m.migrateSaved(ctx, repo)
	}
	return nil
}

// gather returns one commit that has all the tips in its history.
func gather(ctx context.Context, repo *git.Repo, tips []git.ID) (git.ID, error) {
	if len(tips) == 1 {
		return tips[0], nil
	}
	return repo.CommitTree(ctx, git.NewCommit{
		Tree: tips[0] + "^{tree}", Parents: tips, Message: "Commits that only a reflog had: see this one's parents", Private: true,
	})
}

func (u *unsavedWork) commitStaged(ctx context.Context) (git.ID, error) {
	return saveWork(ctx, u.vanished, git.Work{Message: "What was staged in " + u.name})
}

// holds names the edits that are on disk and in no commit, or is "".
func (c *checkout) holds() string {
	if c.tree.IsClean() {
		return ""
	}
	return "uncommitted changes to " + text.Names(c.tree.Dirty)
}

// commit returns a commit of all that is on disk and not ignored, on top of HEAD.
func (c *checkout) commit(ctx context.Context) (git.ID, error) {
	work := git.Work{Message: workSubject + c.repo.Root}
	var wanted []string
	for _, path := range c.tree.Dirty {
		// Git stages no repository that lacks a commit, and what those hold is saved apart.
		if file, onDisk := c.tree.Find(path); file.Mode != git.ModeSubmodule {
			work.Paths = append(work.Paths, path)
			if onDisk {
				wanted = append(wanted, path)
			}
		} else if inner, err := git.Open(ctx, filepath.Join(c.repo.Root, path)); err == nil && inner.Head.Commit != "" {
			work.Paths = append(work.Paths, path)
		}
	}
	for _, path := range c.tree.Filtered {
		file, _ := c.tree.Find(path)
		work.Verbatim = append(work.Verbatim, git.TreeEntry{Path: path, Mode: file.Mode})
	}
	commit, err := saveWork(ctx, c.repo, work)
	if err != nil {
		return "", err
	}
	return commit, c.needAllIn(ctx, commit, wanted)
}

// needAllIn checks the save, since Git passes over a name that it takes for
// .git, such as GIT~1, with only a warning.
func (c *checkout) needAllIn(ctx context.Context, commit git.ID, paths []string) error {
	entries, err := c.repo.ListTree(ctx, commit)
	isSaved := map[string]bool{}
	for _, entry := range entries {
		isSaved[entry.Path] = true
	}
	if missing := slices.DeleteFunc(paths, func(path string) bool { return isSaved[path] }); err == nil && len(missing) > 0 {
		return result.Fail(result.UnlandedWork, "Git cannot store %s of %s", text.Names(missing), c.repo.Root).
			Next("Rename, move or delete those files, then run the command again.")
	}
	return err
}

func saveWork(ctx context.Context, repo *git.Repo, work git.Work) (git.ID, error) {
	folder, err := tempdir.Work.Create()
	if err != nil {
		return "", err
	}
	defer folder.Remove()
	return repo.SaveWork(ctx, filepath.Join(folder.Path, "index"), work)
}
