package merging

import (
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/git"
)

// WithoutWriting calls do with a view of repo that writes no object into it.
func WithoutWriting(repo *git.Repo, do func(view *git.Repo) error) error {
	objects, err := tempdir.Work.Create()
	if err != nil {
		return result.Fail(result.IOError, "cannot try the merge in the temp directory: %v", err).
			Next("Set TMPDIR to a folder that can be written and has space.")
	}
	defer objects.Remove()
	return do(repo.Quarantined(objects.Path))
}
