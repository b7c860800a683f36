package worktree

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/saved"
)

// The subject of a commit of uncommitted work is its format. One with the
// older subject may hold ignored files, which `push --mirror` would publish.
const (
	workSubject      = "Unfinished work in "
	olderWorkSubject = "Uncommitted work in "
)

func (m *Manager) migrateSaved(ctx context.Context, repo *git.Repo) {
	moved, err := MigrateSaved(ctx, repo)
	for _, folder := range moved {
		m.hint("The ignored files that were saved under a ref are now in %s", folder)
	}
	if err != nil {
		m.hint("The refs under %s may still hold ignored files, so do not push them: %v", savedRefs, err)
	}
}

// MigrateSaved moves the ignored files out of the refs that an earlier release
// saved. It returns the folders that have them now, which expire as those refs do.
func MigrateSaved(ctx context.Context, repo *git.Repo) (folders []string, err error) {
	refs, err := repo.RefSubjects(ctx, savedRefs)
	for _, ref := range refs {
		if place, isOlder := strings.CutPrefix(ref.Subject, olderWorkSubject); isOlder {
			folder, failed := migrateRef(ctx, repo, ref.Ref, workSubject+place)
			if err = errors.Join(err, failed); folder != "" {
				folders = append(folders, folder)
			}
		}
	}
	return folders, err
}

// migrateRef moves the ref last, so that after a kill it is only done again.
func migrateRef(ctx context.Context, repo *git.Repo, ref git.Ref, message string) (folder string, err error) {
	described, err := repo.Describe(ctx, []git.ID{ref.ID})
	if err != nil {
		return "", err
	}
	commit := git.NewCommit{Tree: described[0].Tree, Parents: described[0].Parents, Message: message, Private: true}
	temp, err := git.NewTempFolder()
	if err != nil {
		return "", err
	}
	defer temp.Remove()
	ignored, err := ignoredAdditions(ctx, repo, ref.ID, commit.Parents, filepath.Join(temp.Path, "rules"))
	if err != nil {
		return "", err
	}
	if len(ignored) > 0 {
		if folder, err = saved.MakeFolder(repo.Admin, path.Base(ref.Name)); err != nil {
			return "", err
		}
		if err := repo.WriteOut(ctx, folder, ignored); err != nil {
			return "", err
		}
		for i := range ignored {
			ignored[i].Mode = 0
		}
		if commit.Tree, err = repo.TreeWith(ctx, temp.Path, commit.Tree, ignored); err != nil {
			return "", err
		}
	}
	rewritten, err := repo.CommitTree(ctx, commit)
	if err != nil {
		return "", err
	}
	const reason = "discern: move ignored files out"
	return folder, repo.MoveRef(ctx, ref.Name, ref.ID, rewritten, reason, func() error { return nil })
}

// ignoredAdditions lists the files that a commit adds to its first parent, and that its own rules ignore.
func ignoredAdditions(
	ctx context.Context, repo *git.Repo, commit git.ID, parents []git.ID, temp string,
) ([]git.TreeEntry, error) {
	entries, err := repo.ListTree(ctx, commit)
	if err != nil {
		return nil, err
	}
	isTracked := map[string]bool{}
	if len(parents) > 0 {
		tracked, err := repo.ListTree(ctx, parents[0])
		if err != nil {
			return nil, err
		}
		for _, entry := range tracked {
			isTracked[entry.Path] = true
		}
	}
	var rules []git.TreeEntry
	var added []string
	for _, entry := range entries {
		if path.Base(entry.Path) == ".gitignore" && entry.Mode.IsFile() {
			rules = append(rules, entry)
		}
		if !isTracked[entry.Path] && entry.Mode != git.ModeSubmodule {
			added = append(added, entry.Path)
		}
	}
	if err := errors.Join(os.MkdirAll(temp, 0o700), repo.WriteOut(ctx, temp, rules)); err != nil {
		return nil, err
	}
	isIgnored, err := repo.IgnoredUnder(ctx, temp, added)
	return slices.DeleteFunc(entries, func(entry git.TreeEntry) bool { return !isIgnored[entry.Path] }), err
}
