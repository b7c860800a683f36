package gitobj

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/git-discern/git-discern/internal/git"
)

// Refs returns those of the named branches and remote-tracking branches that exist.
func (r *Reader) Refs(ctx context.Context, names ...string) (map[string]git.Ref, error) {
	if found, err := r.refsInProcess(names); err == nil {
		return found, nil
	}
	refs, err := r.repo.Refs(ctx, names...)
	found := map[string]git.Ref{}
	for _, ref := range refs {
		if slices.Contains(names, ref.Name) {
			found[ref.Name] = ref
		}
	}
	return found, err
}

func (r *Reader) refsInProcess(names []string) (map[string]git.Ref, error) {
	if r.onlyGit {
		return nil, errAskGit
	}
	found := map[string]git.Ref{}
	for _, name := range names {
		value, err := r.valueOf(name)
		target, isSymbolic := strings.CutPrefix(value, "ref: ")
		if !isSymbolic {
			target = ""
		} else {
			value, err = r.valueOf(target)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil || !plumbing.IsHash(value) || plumbing.NewHash(value).IsZero():
			return nil, errAskGit
		default:
			found[name] = git.Ref{Name: name, ID: git.ID(value), Target: target}
		}
	}
	return found, nil
}

// valueOf reads the ref's own file before packed-refs, since Git packs a ref before it removes that file.
func (r *Reader) valueOf(name string) (string, error) {
	if err := plumbing.ReferenceName(name).Validate(); err != nil {
		return "", err
	}
	// A file in place of a folder is left to Git: it may be the stub of refs that are kept elsewhere.
	content, err := os.ReadFile(filepath.Join(r.repo.Admin.Common, name))
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EISDIR) {
		return strings.TrimSpace(string(content)), err
	}
	if content, err = os.ReadFile(filepath.Join(r.repo.Admin.Common, "packed-refs")); err != nil {
		return "", err
	}
	before, _, found := strings.Cut(string(content), " "+name+"\n")
	if !found {
		return "", fs.ErrNotExist
	}
	return before[strings.LastIndexByte(before, '\n')+1:], nil
}
