package git

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Copy is a checkout of an index, outside the repository. Git works in it as
// in a linked worktree, but the repository does not list it.
type Copy struct {
	// Repo has the copy's files and index, and the original's HEAD and state.
	*Repo
}

// CopyAt readies root to hold a copy, whose own Git files go in gitDir. What an
// earlier copy left there stays, so that only what differs has to be written.
func (r *Repo) CopyAt(ctx context.Context, root, gitDir string) (*Copy, error) {
	view := *r
	view.Root, view.index = root, filepath.Join(gitDir, "index")
	view.env = r.env.Without(indexVariable).With("GIT_DIR="+gitDir, "GIT_WORK_TREE="+root)
	if err := errors.Join(os.MkdirAll(root, 0o777), os.MkdirAll(gitDir, 0o777)); err != nil {
		return nil, err
	}
	if _, err := os.Lstat(view.index + ".lock"); err == nil {
		r.AwaitChanges(ctx)
	}
	own := adminstate.Dirs{Worktree: gitDir, Common: r.Admin.Common}
	left, err := os.ReadDir(gitDir)
	for _, entry := range left {
		if name := filepath.Join(gitDir, entry.Name()); name != view.index && name != own.Folder() {
			err = errors.Join(err, os.RemoveAll(name))
		}
	}
	err = errors.Join(err, os.RemoveAll(filepath.Join(root, ".git")),
		os.WriteFile(filepath.Join(root, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o666),
		os.WriteFile(filepath.Join(gitDir, "commondir"), []byte(r.Admin.Common+"\n"), 0o666))
	// Copies, so that no job can move the real HEAD.
	for _, name := range []string{"HEAD", "MERGE_HEAD", "MERGE_MSG"} {
		if content, absent := os.ReadFile(filepath.Join(r.Admin.Worktree, name)); absent == nil {
			err = errors.Join(err, os.WriteFile(filepath.Join(gitDir, name), content, 0o666))
		}
	}
	if r.hasReftable() {
		err = errors.Join(err, os.Symlink(filepath.Join(r.Admin.Worktree, "reftable"), filepath.Join(gitDir, "reftable")))
	}
	if err != nil {
		return nil, err
	}
	return &Copy{&view}, r.shareFilterState(ctx, own)
}

// Hold makes the copy hold these entries and, beside ignored files, nothing
// else. One that is marked SkipWorktree gets no file.
func (c *Copy) Hold(ctx context.Context, entries []IndexEntry) error {
	held, err := c.ReadIndex(ctx)
	if err != nil { // A cleaner of the temp directory may have been at work.
		if err = os.Remove(c.index); err != nil {
			return err
		}
	}
	stale := make(map[string]IndexEntry, len(held.Entries))
	for _, entry := range held.Entries {
		stale[entry.Path] = entry
	}
	var changes []TreeEntry
	var skipped []string
	for _, entry := range entries {
		if was := stale[entry.Path]; was.ID == entry.ID && was.Mode == entry.Mode && was.SkipWorktree == entry.SkipWorktree && !was.Unsettled {
			delete(stale, entry.Path)
			continue
		}
		changes = append(changes, TreeEntry{Path: entry.Path, Mode: entry.Mode, ID: entry.ID.ID()})
		if entry.SkipWorktree {
			skipped = append(skipped, entry.Path)
		}
	}
	if err := c.drop(ctx, stale); err != nil {
		return err
	}
	if err := c.updateIndex(ctx, listEntries(changes), "--index-info"); err != nil {
		return err
	}
	if err := c.updateIndex(ctx, listPaths(skipped), "--skip-worktree", "--stdin"); err != nil {
		return err
	}
	// A file that a job changed is found by its stat data, whatever the settings say of that.
	err = c.changeQuietly(ctx, "-c", "core.splitIndex=false", "-c", "core.trustctime=true", "-c", "core.checkStat=default", "-c", "core.ignoreStat=false",
		"checkout-index", "--all", "--force", "--index")
	if err != nil {
		return err
	}
	return c.changeQuietly(ctx, "clean", "-ffdq")
}

// drop removes the files too, since `git clean` would spare those that are ignored.
func (c *Copy) drop(ctx context.Context, entries map[string]IndexEntry) error {
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for path := range entries {
		if err := root.RemoveAll(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return c.updateIndex(ctx, listPaths(slices.Collect(maps.Keys(entries))), "--force-remove", "--stdin")
}

func listPaths(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return strings.Join(paths, "\x00") + "\x00"
}

func (r *Repo) updateIndex(ctx context.Context, input string, flags ...string) error {
	if input == "" {
		return nil
	}
	args := r.quietly(ctx, slices.Concat([]string{"-c", "core.splitIndex=false", "-c", "core.ignoreStat=false", "update-index", "--add", "--replace", "-z"}, flags)...)
	return retry(ctx, func() error {
		_, err := r.runChange(context.WithoutCancel(ctx), call{args: args, stdin: strings.NewReader(input)})
		return err
	})
}
