package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// Rebase replays onto a commit what the checked-out branch has and upstream
// lacks, with the user's hooks. It moves no other branch and never uses the
// stash. A conflict is left as Git leaves it.
func (r *Repo) Rebase(ctx context.Context, onto, upstream ID) error {
	_, err := r.runChange(context.WithoutCancel(ctx), call{mayPrompt: r.signsCommits(ctx), args: []string{
		"-c", "rebase.rebaseMerges=false", "rebase", "--quiet", "--merge", "--no-autostash", "--no-autosquash",
		"--no-update-refs", "--no-fork-point", "--reapply-cherry-picks", "--onto", string(onto), string(upstream),
	}})
	return err
}

// AbandonRebase goes back to the branch after Git has failed, as on a full disk.
// A rebase that could not even note where it began has changed nothing, and cannot be aborted.
func (r *Repo) AbandonRebase(ctx context.Context) error {
	if began, _ := os.ReadFile(filepath.Join(r.Admin.Worktree, "rebase-merge", "orig-head")); len(began) == 0 {
		return r.change(ctx, "rebase", "--quit")
	}
	return r.change(ctx, "rebase", "--abort")
}

// MergeFrom merges commit into the checked-out branch as if base were their merge base. name is commit's, for
// the marks of a conflict. The merge is left under way, with any conflicts, for Continue.
func (r *Repo) MergeFrom(ctx context.Context, base, commit ID, name, message string) error {
	theirs, err := r.WriteStandIns(ctx, StandIn{Content: commit, Parents: []ID{base}, Name: name})
	if err != nil {
		return err
	}
	stopped := r.change(ctx, "cherry-pick", "--no-commit", string(theirs[0]))
	if stopped != nil && !saidNo(stopped) {
		return stopped
	}
	// These are files whichever way the refs are stored. The last one puts the merge under way.
	for _, file := range []struct{ name, content string }{
		{"MERGE_MSG", message + "\n"}, {"MERGE_MODE", "no-ff"}, {"MERGE_HEAD", string(commit) + "\n"},
	} {
		if err := atomicfile.Write(filepath.Join(r.Admin.Worktree, file.name), []byte(file.content), 0o644); err != nil {
			return errors.Join(err, r.change(ctx, "reset", "--quiet", "--merge"))
		}
	}
	return stopped
}

// Unmerged lists the conflicts of the merge or rebase that is under way.
func (r *Repo) Unmerged(ctx context.Context) ([]Conflict, error) {
	records, err := r.readRecords(ctx, slices.Concat(listFiles, []string{"--unmerged"})...)
	return parseStages(records), err
}

// Settle puts a file in place of its conflict, in the index and on disk.
func (r *Repo) Settle(ctx context.Context, file TreeEntry) error {
	entry := fmt.Sprintf("%o,%s,%s", file.Mode, file.ID, file.Path)
	if err := r.changeQuietly(ctx, "update-index", "--cacheinfo", entry); err != nil {
		return err
	}
	return r.changeQuietly(ctx, "checkout-index", "--force", "--index", "--", file.Path)
}

// Continue goes on with a merge or a rebase whose conflicts are settled, and
// keeps the message that Git has ready.
func (r *Repo) Continue(ctx context.Context, operation string) error {
	_, err := r.runChange(context.WithoutCancel(ctx), call{
		args: []string{operation, "--continue"}, env: []string{"GIT_EDITOR=true"}, mayPrompt: r.signsCommits(ctx),
	})
	return err
}
