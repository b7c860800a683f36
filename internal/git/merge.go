package git

import (
	"context"
	"strings"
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

// SwitchTree takes the index and files from one commit to another, and keeps
// unrelated edits. It overwrites ignored files, so look for those first.
// alreadyThere are files that hold the new content though the index has the old.
func (r *Repo) SwitchTree(ctx context.Context, from, to ID, alreadyThere []string) error {
	if err := r.stage(ctx, nil, alreadyThere); err != nil {
		return err
	}
	// read-tree takes a file whose cached stat data is stale for an edited one.
	if err := r.refreshIndex(ctx); err != nil {
		return err
	}
	return retry(ctx, func() error {
		return r.changeQuietly(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", string(from), string(to))
	})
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
