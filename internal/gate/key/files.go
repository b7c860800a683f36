package key

import (
	"slices"

	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// PartFiles labels the files that a job is handed.
const PartFiles = "files"

// FilesFor returns the regular files that a job's `files` select. A fixer would
// write through a symlink, and a submodule has a gate of its own.
func (in *Inputs) FilesFor(job *config.Job) []snapshot.File {
	if job.Files == nil {
		return nil
	}
	return slices.DeleteFunc(in.Select(job.Files), func(file snapshot.File) bool {
		return !file.Mode.IsFile() || job.Packages != nil && job.Packages.IsNested(file.Path, job.ID.Package)
	})
}

func digestFiles(files []snapshot.File) string {
	var listed []byte
	for i := range files {
		listed = files[i].AppendTo(listed)
	}
	return Digest(listed)
}
