package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
)

// ReflogCommits lists every commit that an existing ref's reflog has held.
func (r *Repo) ReflogCommits(ctx context.Context, ref string) ([]ID, error) {
	return r.RevList(ctx, "--walk-reflogs", ref)
}

// WorktreeCommits lists the commits that this worktree's admin directory holds
// on to: HEAD and its reflog, the heads of an operation, and its private refs.
func (r *Repo) WorktreeCommits(ctx context.Context) ([]ID, error) {
	commits, err := r.RevList(ctx, "--no-walk", "--ignore-missing",
		"HEAD", "ORIG_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD",
		"--glob=refs/worktree", "--glob=refs/bisect", "--glob=refs/rewritten")
	if err != nil {
		return nil, err
	}
	logged := []string{"--walk-reflogs", "HEAD"}
	if r.Head.Commit == "" {
		// Git walks no reflog of an unborn HEAD by name, only all reflogs together.
		logged = []string{"--no-walk", "--single-worktree", "--reflog"}
	}
	more, err := r.RevList(ctx, logged...)
	return append(commits, more...), err
}

// AllCommits lists where every ref and every reflog entry points, which
// includes each stash.
func (r *Repo) AllCommits(ctx context.Context) ([]ID, error) {
	return r.RevList(ctx, "--no-walk", "--all", "--reflog")
}

// Autostashes lists the edits that an unfinished rebase or merge has put aside.
// They are in no stash list.
func (r *Repo) Autostashes(ctx context.Context) (stashes []ID, err error) {
	for _, name := range []string{"rebase-merge/autostash", "rebase-apply/autostash"} {
		content, _ := os.ReadFile(filepath.Join(r.Admin.Worktree, name))
		if id := strings.TrimSpace(string(content)); IsID(id) {
			stashes = append(stashes, ID(id))
		}
	}
	if !r.hasReftable() && !paths.Exists(filepath.Join(r.Admin.Worktree, "MERGE_AUTOSTASH")) {
		return stashes, nil
	}
	merging, err := r.RevList(ctx, "--no-walk", "--ignore-missing", "MERGE_AUTOSTASH")
	return append(stashes, merging...), err
}

// Fetched lists commits that are known to have come from elsewhere: those of
// the remote-tracking branches, those at which a shallow history ends, and the
// tags of a clone in which nothing was ever committed.
func (r *Repo) Fetched(ctx context.Context) ([]ID, error) {
	selection := []string{"--no-walk", "--remotes"}
	if r.isUntouchedClone(ctx) {
		selection = append(selection, "--tags")
	}
	commits, err := r.RevList(ctx, selection...)
	shallow, _ := os.ReadFile(filepath.Join(r.Admin.Common, "shallow"))
	for id := range strings.FieldsSeq(string(shallow)) {
		commits = append(commits, ID(id))
	}
	return commits, err
}

// isUntouchedClone reports whether the reflogs go back to the clone, and tell of
// nothing since that makes a commit.
func (r *Repo) isUntouchedClone(ctx context.Context) bool {
	out, err := r.read(ctx, "log", "--walk-reflogs", "--all", "--no-show-signature", "--format=%gs")
	isClone := false
	for subject := range strings.Lines(out) {
		action := subject[:max(strings.IndexAny(subject, " :"), 0)]
		if !slices.Contains([]string{"clone", "checkout", "reset", "branch", "fetch"}, action) && !strings.HasSuffix(subject, "-forward\n") {
			return false
		}
		isClone = isClone || action == "clone"
	}
	return err == nil && isClone
}

// Unreached returns the fewest of the commits that between them hold every one
// that is in no history of safe. A commit that r lacks is left out.
func (r *Repo) Unreached(ctx context.Context, commits, safe []ID) ([]ID, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	selection := slices.Clone(commits)
	for _, id := range safe {
		selection = append(selection, "^"+id)
	}
	out, err := r.run(ctx, call{
		args:  []string{"rev-list", "--parents", "--ignore-missing", "--stdin"},
		stdin: lineEach(selection),
	})
	var unreached []ID
	isParent := map[ID]bool{}
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		unreached = append(unreached, ID(ids[0]))
		for _, parent := range ids[1:] {
			isParent[ID(parent)] = true
		}
	}
	return slices.DeleteFunc(unreached, func(id ID) bool { return isParent[id] }), err
}
