package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// An answer is what Git said of a repository when it was opened.
type answer struct {
	Format ObjectFormat    `json:"format"`
	Root   string          `json:"root"`
	Admin  adminstate.Dirs `json:"admin"`
	Head   Head            `json:"head"`
}

// recall opens the repository of the current directory. At the top of a worktree
// that is on a branch, Git's last answer holds while the files behind it are the same.
func recall(ctx context.Context, env proc.Env) (repo *Repo, err error) {
	root, _ := syscall.Getwd()
	admin, stamps := sourcesOfAnswer(root)
	if stamps == nil || env.Get("GIT_DIR") != "" || env.Get("GIT_WORK_TREE") != "" {
		return open(ctx, ".", env)
	}
	memo := digests.Open(admin)
	known := digests.Remember(memo, "repository at "+root, stamps, func() answer {
		if repo, err = open(ctx, ".", env); err != nil {
			return answer{}
		}
		return answer{repo.Format, repo.Root, repo.Admin, repo.Head}
	})
	switch {
	case err != nil:
		return nil, err
	case repo == nil:
		repo = newRepo(known.Format, known.Root, known.Admin, env)
		// HEAD may have moved while Git was first asked.
		if repo.Head = known.Head; repo.Admin != admin || !repo.headFilesAreUnchanged() {
			return open(ctx, ".", env)
		}
	}
	if repo.Admin == admin {
		repo.Memo = memo
	}
	return repo, nil
}

// sourcesOfAnswer returns no stamps unless root is the top of the user's own worktree, and its branch a plain file.
func sourcesOfAnswer(root string) (admin adminstate.Dirs, stamps []digests.Stamp) {
	line := func(dir, name string) string {
		content, _ := smallfile.Read(filepath.Join(dir, name), smallfile.MaxBytes)
		return strings.TrimSuffix(string(content), "\n")
	}
	if admin.Worktree = AdminDirAt(root); root == "" || admin.Worktree == "" {
		return admin, nil
	}
	// Only Git can say whether another user's repository is to be trusted.
	for _, path := range []string{root, filepath.Join(root, ".git"), admin.Worktree} {
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) != nil || int(stat.Uid) != os.Geteuid() {
			return admin, nil
		}
	}
	admin.Common = filepath.Join(admin.Worktree, line(admin.Worktree, "commondir"))
	branch, isOnBranch := strings.CutPrefix(line(admin.Worktree, "HEAD"), "ref: ")
	if !isOnBranch || !IsID(line(admin.Common, branch)) {
		return admin, nil
	}
	return admin, []digests.Stamp{
		digests.StampOf([]byte(branch + line(admin.Common, branch))),
		digests.Stat(filepath.Join(admin.Common, "config")), digests.Stat(filepath.Join(admin.Worktree, "config.worktree")),
	}
}
