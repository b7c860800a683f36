package sweep

import (
	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/state/saved"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// removeSavedFiles lets go of what was saved from removed worktrees, once its time is up.
// It takes at most half of a page, so that what cannot be removed never starves the rest.
func (p *Page) removeSavedFiles(admin adminstate.Dirs, options Options) {
	expired := saved.Expired(admin)
	for _, folder := range expired[:min(len(expired), Budget/2)] {
		if p.Inspected++; options.DryRun || tempdir.RemoveAll(folder) == nil {
			p.Removed++
		}
	}
}
