package git

import (
	"context"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/result"
)

// Operation names the merge, rebase or the like that is under way, if any.
func (r *Repo) Operation() string {
	for _, sign := range [...]struct{ file, operation string }{
		{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Lstat(filepath.Join(r.Admin.Worktree, sign.file)); err == nil {
			return sign.operation
		}
	}
	return r.operationInReftable()
}

// operationInReftable asks Git for the two heads that are no files there. Both
// come with a message, so without one Git need not be started.
func (r *Repo) operationInReftable() string {
	if _, err := os.Lstat(filepath.Join(r.Admin.Worktree, "MERGE_MSG")); err != nil || !r.hasReftable() {
		return ""
	}
	for head, operation := range map[string]string{"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"} {
		if commit, _ := r.Resolve(context.Background(), head); commit != "" {
			return operation
		}
	}
	return ""
}

// NeedNoOperation refuses a worktree that is in the middle of something.
func (r *Repo) NeedNoOperation() error {
	operation := r.Operation()
	if operation == "" {
		return nil
	}
	return result.Fail(result.InProgress, "a %s is under way in %s", operation, r.Root).
		Next("Finish it with `git %[1]s --continue`, or undo it with `git %[1]s --abort`; then run the command again.", operation)
}
