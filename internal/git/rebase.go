package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// Rebase replays onto a commit what the checked-out branch has and upstream
// lacks, with the user's hooks. It moves no other branch and never uses the
// stash. A conflict is left as Git leaves it. Unless reapply is set, a commit of
// which upstream has a copy is left out, even if that copy was reverted.
func (r *Repo) Rebase(ctx context.Context, onto, upstream ID, reapply bool) error {
	copies := "--no-reapply-cherry-picks"
	if reapply {
		copies = "--reapply-cherry-picks"
	}
	_, err := r.runChange(context.WithoutCancel(ctx), call{mayPrompt: r.signsCommits(ctx), args: []string{
		"-c", "rebase.rebaseMerges=false", "rebase", "--quiet", "--merge", "--no-autostash", "--no-autosquash",
		"--no-update-refs", "--no-fork-point", copies, "--onto", string(onto), string(upstream),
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

// MergeGraft merges graft, which has the content of commit, as if it were commit.
// The merge is left under way, with any conflicts, for Continue.
func (r *Repo) MergeGraft(ctx context.Context, graft, commit ID, message string) error {
	err := r.change(ctx, "merge", "--quiet", "--no-ff", "--no-commit", "--no-squash", "--no-autostash", "--no-verify-signatures",
		"--no-log", "--message", message, string(graft))
	if r.Operation() != "merge" {
		return err
	}
	// MERGE_HEAD is a file whichever way the refs are stored.
	return cmp.Or(atomicfile.Write(filepath.Join(r.Admin.Worktree, "MERGE_HEAD"), []byte(commit+"\n"), 0o644), err)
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
