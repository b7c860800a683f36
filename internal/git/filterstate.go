package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/git-discern/git-discern/pkg/adminstate"
)

// notFilterState matches what Git, Git LFS and these tools keep at the top of
// an admin directory. See gitrepository-layout(5).
const notFilterState = `^(` +
	`[A-Z_]+|.*\.lock|(config|index|sharedindex|gc|packed-refs|shallow)(\..*)?|(rebase|next-index|fsmonitor|addp)-.*|` +
	`branches|common|commondir|description|gitdir|hooks|info|locked|logs|lost-found|modules|objects|refs|reftable|` +
	`remotes|rr-cache|sequencer|svn|worktrees|lfs|discern|\.discern-.*)$`

// shareFilterState links what filters may keep in r's admin directories into a
// new worktree's. A filter such as git-crypt looks for its key in the admin
// directory of the worktree that it runs in, and Git starts that one empty.
// Nothing says which entries are a filter's, so all that are not Git's are linked.
func (r *Repo) shareFilterState(ctx context.Context, added adminstate.Dirs) error {
	settings, err := r.Settings(ctx)
	filters := settings.Subsections("filter", "clean", "smudge", "process")
	if err != nil || !slices.ContainsFunc(filters, func(name string) bool { return name != "lfs" }) {
		return err
	}
	notAFilters := regexp.MustCompile(notFilterState)
	for _, dir := range []string{r.Admin.Common, r.Admin.Worktree} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			source := filepath.Join(dir, entry.Name())
			// A bare repository may have its worktrees inside it.
			if _, err := os.Lstat(filepath.Join(source, ".git")); err == nil || notAFilters.MatchString(entry.Name()) {
				continue
			}
			// A relative link survives a move of the repository.
			target, err := filepath.Rel(added.Worktree, source)
			if err == nil {
				err = os.Symlink(target, filepath.Join(added.Worktree, entry.Name()))
			}
			// Some disks have no symlinks. A filter that misses its state there says so itself.
			if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
		}
	}
	return nil
}
