package local

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// IncludeFile lists the ignored files of which a new worktree gets copies.
const IncludeFile = ".worktreeinclude"

// Included reads a worktree's IncludeFile, if it has one.
func Included(root string) (pattern.List, error) {
	const maxBytes = 1 << 20
	path := filepath.Join(root, IncludeFile)
	content, err := smallfile.Read(path, maxBytes)
	switch {
	case root == "" || errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, result.Fail(result.InvalidConfig, "%v", err).Next("Make %s a file that can be read.", IncludeFile)
	case len(content) > maxBytes:
		return nil, result.Fail(result.InvalidConfig, "%s is larger than the limit of 1 MiB", path).
			Next("Name folders or patterns in place of single files, then run the command again.")
	case bytes.Contains(content, []byte{0}):
		return nil, result.Fail(result.InvalidConfig, "the encoding of %s is UTF-16 or UTF-32", path).
			Next("Save it as UTF-8, then run the command again.")
	}
	return pattern.CompileFile(content), nil
}

// Fresh is the local files that a new worktree would have: copies of those that
// home includes. A copy that setup rewrote in repo is not among them, since setup
// rewrites it in a fresh checkout too.
func Fresh(ctx context.Context, repo *git.Repo, c *config.Config, home string, memo *digests.Memo) (*Files, error) {
	included, err := Included(home)
	if err != nil {
		return nil, err
	}
	source, ignored := repo, []string(nil)
	if len(included) > 0 {
		if source, err = git.Open(ctx, home); err != nil {
			return nil, err
		}
		tree, err := snapshot.ScanWith(ctx, source, snapshot.Options{NamesOnly: true})
		if err != nil {
			return nil, err
		}
		ignored = tree.Ignored
	}
	fresh, here := In(source, c, ignored, memo), In(repo, c, nil, memo)
	fresh.isFresh, fresh.included = true, func() pattern.List { return included }
	fresh.isRemade = func(path string) bool { return here.made().has(File{path, digests.Lstat(here.absolute(path))}) }
	return fresh, nil
}
