package git

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/paths"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// NewCommit describes a commit to make.
type NewCommit struct {
	Tree    ID
	Parents []ID
	Message string
	// AuthorOf, if set, is the commit whose author it keeps.
	AuthorOf ID
	Sign     bool
	// Private says that it joins no branch, so it needs no Git identity.
	Private bool
}

// CommitTree writes a commit object.
func (r *Repo) CommitTree(ctx context.Context, commit NewCommit) (ID, error) {
	c := call{args: []string{"commit-tree", string(commit.Tree)}, stdin: strings.NewReader(commit.Message)}
	for _, parent := range commit.Parents {
		c.args = append(c.args, "-p", string(parent))
	}
	if commit.Sign {
		c.args, c.mayPrompt = append(c.args, "--gpg-sign"), true
	}
	if commit.AuthorOf != "" {
		author, err := r.readLine(ctx, "log", "-1", "--no-show-signature", "--format=GIT_AUTHOR_NAME=%an%x00GIT_AUTHOR_EMAIL=%ae", string(commit.AuthorOf), "--")
		if err != nil {
			return "", err
		}
		c.env = splitRecords(author)
	}
	run := r.run
	if commit.Private {
		run = orAsStandIn(run)
	}
	out, err := run(ctx, c)
	return ID(strings.TrimSpace(out)), err
}

// Merge merges commit into the checked-out branch, with the user's hooks, and
// never through the stash. A conflict is left as Git leaves it.
func (r *Repo) Merge(ctx context.Context, commit ID, message string) error {
	args := []string{"merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash", "--message", message, string(commit)}
	_, err := r.runChange(context.WithoutCancel(ctx), call{args: args, mayPrompt: r.signsCommits(ctx)})
	return err
}

// TakeMerge moves the checked-out branch and its files on to a merge of name that the caller has made.
// The reflog then says that the commit was made on this branch, which it would not of a plain fast-forward.
func (r *Repo) TakeMerge(ctx context.Context, merge ID, name string) error {
	_, err := r.runChange(context.WithoutCancel(ctx), call{
		args: []string{
			"merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-verify-signatures", string(merge),
		},
		env: []string{"GIT_REFLOG_ACTION=merge " + name + ": Merge made by git discern"},
	})
	return err
}

// SwitchTree takes the index and files from one commit to another, and keeps
// unrelated edits. It overwrites ignored files, so look for those first.
func (r *Repo) SwitchTree(ctx context.Context, from, to ID) error {
	// read-tree takes a file whose cached stat data is stale for an edited one.
	if err := r.refreshIndex(ctx); err != nil {
		return err
	}
	return r.changeIndex(ctx, "", "read-tree", "-m", "-u", "--no-recurse-submodules", string(from), string(to))
}

// Unstage gives paths in the index the content that HEAD has.
func (r *Repo) Unstage(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	specs := make([]string, len(paths))
	for i, path := range paths {
		specs[i] = ":(top,literal)" + path
	}
	return r.changeIndex(ctx, listPaths(specs),
		"reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", "HEAD")
}

// RestoreFiles overwrites files with what the index has. It does not need the index's lock.
func (r *Repo) RestoreFiles(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := r.runChange(context.WithoutCancel(ctx), call{
		args: r.quietly(ctx, "checkout-index", "--force", "-z", "--stdin"), stdin: strings.NewReader(listPaths(paths)),
	})
	return err
}

// changeIndex runs a command that takes the index's lock. An editor's Git may hold that for a
// moment, so it waits for a while. A Git that a signal ends leaves its lock behind, and this removes it.
func (r *Repo) changeIndex(ctx context.Context, input string, args ...string) error {
	const patience = 3 * time.Second
	lock, deadline := r.IndexPath()+".lock", time.Now().Add(patience)
	for {
		for paths.Exists(lock) && time.Now().Before(deadline) {
			time.Sleep(10 * time.Millisecond)
		}
		wasFree := !paths.Exists(lock)
		_, err := r.runChange(context.WithoutCancel(ctx), call{
			args: r.quietly(ctx, args...), stdin: strings.NewReader(input),
		})
		if exit, ended := errors.AsType[*proc.ExitError](err); ended && exit.Signal != 0 {
			if wasFree {
				_ = os.Remove(lock)
			}
			return err
		}
		if !wasLocked(err) || time.Now().After(deadline) {
			return err
		}
	}
}

// wasLocked reports whether Git names a lock file that is in its way. It has no exit status for that.
func wasLocked(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failed.Stderr, ".lock': File exists")
}

func (r *Repo) stage(ctx context.Context, env, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := r.runChange(context.WithoutCancel(ctx), call{
		args: r.quietly(ctx, "-c", "core.fileMode=true", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"),
		env:  env, stdin: strings.NewReader(strings.Join(paths, "\x00") + "\x00"),
	})
	return err
}
