package view

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/smallfile"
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
