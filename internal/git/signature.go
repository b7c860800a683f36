package git

import (
	"context"

	"github.com/git-discern/git-discern/internal/base/result"
)

func (r *Repo) signsCommits(ctx context.Context) bool {
	settings, _ := r.Settings(ctx)
	return settings.IsTrue("commit.gpgsign")
}

// NeedSignature refuses a branch's commit as `git merge` would under
// merge.verifySignatures, which `git merge-tree` does not read.
func (r *Repo) NeedSignature(ctx context.Context, branch string, commit ID) error {
	settings, err := r.Settings(ctx)
	if err != nil || !settings.IsTrue("merge.verifysignatures") {
		return err
	}
	var args []string
	// `git merge` has this default, where `git verify-commit` takes any key that it knows.
	if settings.Get("gpg.mintrustlevel") == "" {
		args = []string{"-c", "gpg.minTrustLevel=marginal"}
	}
	if _, err = r.read(ctx, append(args, "verify-commit", string(commit))...); !saidNo(err) {
		return err
	}
	return result.Fail(result.BadSignature, "%s ends in %s, which has no trusted signature, and merge.verifySignatures is set",
		branch, commit.Short()).
		Next("See why with `git verify-commit %s`. If the commit is yours and unpushed, sign it: git commit --amend --no-edit -S",
			commit.Short())
}
