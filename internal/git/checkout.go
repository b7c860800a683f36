package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/pkg/adminstate"
)

// AddWorktree puts a branch in a new worktree at path, with no files yet: follow
// it with FirstCheckout. If start is not empty, the branch is made there.
func (r *Repo) AddWorktree(ctx context.Context, path, branch string, start ID) (*Repo, error) {
	if start == "" {
		return r.addWorktree(ctx, path, branch)
	}
	return r.addWorktree(ctx, path, string(start), "--no-track", "-b", branch)
}

// AddTrackingWorktree is AddWorktree for a new branch that follows a remote-tracking one.
func (r *Repo) AddTrackingWorktree(ctx context.Context, path, branch, remoteRef string) (*Repo, error) {
	return r.addWorktree(ctx, path, remoteRef, "-b", branch)
}

// AddEmptyWorktree makes a detached worktree at path, with no files and none
// of the sparseness that it would inherit. Follow it with ForceCheckout.
func (r *Repo) AddEmptyWorktree(ctx context.Context, path string, commit ID) (*Repo, error) {
	added, err := r.addWorktree(ctx, path, string(commit), "--detach")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(filepath.Join(added.Admin.Worktree, "info", "sparse-checkout")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return added, r.shareFilterState(ctx, added.Admin)
}

func (r *Repo) addWorktree(ctx context.Context, path, rev string, flags ...string) (*Repo, error) {
	args := slices.Concat([]string{"worktree", "add", "--quiet", "--no-checkout"}, flags, []string{"--", path, rev})
	if err := r.changeQuietly(ctx, args...); err != nil {
		return nil, err
	}
	return Open(context.WithoutCancel(ctx), path)
}

// FirstCheckout writes the files of a worktree that was added to r, unless it has had them.
func (r *Repo) FirstCheckout(ctx context.Context, added *Repo) error {
	if _, err := os.Lstat(added.IndexPath()); err == nil {
		return nil
	}
	if err := r.shareFilterState(ctx, added.Admin); err != nil {
		return err
	}
	return added.changeQuietly(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules")
}

// DiscardWorktree removes a worktree that holds nobody's work.
func (r *Repo) DiscardWorktree(ctx context.Context, path string) error {
	return r.changeQuietly(ctx, "worktree", "remove", "--force", "--", path)
}

// ForceCheckout makes the worktree hold commit and, beside ignored files,
// nothing else. It is only for a worktree that holds nobody's work.
func (r *Repo) ForceCheckout(ctx context.Context, commit ID) error {
	if err := r.changeQuietly(ctx, "-c", "core.sparseCheckout=false", "checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", string(commit)); err != nil {
		return err
	}
	return r.changeQuietly(ctx, "clean", "-ffdq")
}

// Checkout detaches HEAD at commit, unless that would overwrite an edit.
func (r *Repo) Checkout(ctx context.Context, commit ID) error {
	return r.changeQuietly(ctx, "checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules", "--detach", string(commit))
}

// IsValidBranch reports whether Git allows a branch of that name.
func (r *Repo) IsValidBranch(ctx context.Context, name string) bool {
	_, err := r.read(ctx, "check-ref-format", BranchRefs+name)
	return err == nil && !strings.HasPrefix(name, "-")
}

// Borrowing names the branch that a rebase or a bisect in a worktree will return
// to. Git lists such a worktree as detached.
func Borrowing(admin adminstate.Dirs) (branch, operation string) {
	for _, sign := range [...]struct{ file, operation string }{
		{"rebase-merge/head-name", "rebase"}, {"rebase-apply/head-name", "rebase"}, {"BISECT_START", "bisect"},
	} {
		if content, err := os.ReadFile(filepath.Join(admin.Worktree, sign.file)); err == nil {
			return strings.TrimPrefix(strings.TrimSpace(string(content)), BranchRefs), sign.operation
		}
	}
	return "", ""
}

// AtGitDir returns the repository in dir, such as a submodule's, whether or
// not its worktree is still there.
func (r *Repo) AtGitDir(dir string) *Repo {
	return &Repo{
		Admin: adminstate.Dirs{Worktree: dir, Common: dir}, Format: r.Format,
		env: ownEnv().With("GIT_DIR="+dir, "GIT_WORK_TREE="+dir), settings: new(settingsCache),
	}
}

// IsGitDir reports whether dir holds a repository's own files.
func IsGitDir(dir string) bool {
	_, headErr := os.Stat(filepath.Join(dir, "HEAD"))
	_, objectsErr := os.Stat(filepath.Join(dir, "objects"))
	return headErr == nil && objectsErr == nil
}

// CloneSubmodule sets a submodule up at path from a repository on this disk,
// with no checkout and no network. Its origin is the source's origin.
func (r *Repo) CloneSubmodule(ctx context.Context, source *Repo, gitDir, path string) error {
	if err := os.MkdirAll(filepath.Dir(gitDir), 0o777); err != nil {
		return err
	}
	outside := &Repo{Root: r.Root, Admin: r.Admin, env: ownEnv(), settings: r.settings}
	if !IsGitDir(gitDir) {
		if err := outside.changeQuietly(ctx, "-c", "protocol.file.allow=always", "clone", "--quiet", "--no-checkout", "--origin", "origin",
			"--separate-git-dir", gitDir, "--", source.Dir(), path); err != nil {
			return err
		}
		if settings, _ := source.Settings(ctx); settings.Get("remote.origin.url") != "" {
			return errors.Join(
				r.AtGitDir(gitDir).change(ctx, "config", "--", "remote.origin.url", settings.Get("remote.origin.url")),
				r.AtGitDir(gitDir).FetchFrom(ctx, source, "+"+RemoteRefs+"origin/*:"+RemoteRefs+"origin/*"))
		}
		return nil
	}
	return os.WriteFile(filepath.Join(path, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o666)
}

// FetchFrom copies commits from another repository on this disk.
func (r *Repo) FetchFrom(ctx context.Context, source *Repo, refspecs ...string) error {
	// The work tree is given since a vanished submodule's own would stop Git.
	uploadPack := "--upload-pack=git --work-tree=/ -c uploadpack.allowAnySHA1InWant=true upload-pack"
	return r.changeQuietly(ctx, slices.Concat([]string{
		"-c", "protocol.file.allow=always", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--update-shallow", uploadPack, "--", source.Admin.Common,
	}, refspecs)...)
}
