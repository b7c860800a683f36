package infer

import (
	"path"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/workspace"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// shared stands for the files that lie outside all packages.
const shared = ""

// A division is a way to deal the files out among packages.
type division struct {
	packages    *config.Packages
	withNeutral bool
}

// ownerOf returns the package of a file, or shared. A package at the root also
// holds what configures all the others, so only a compiler's sources are its own.
func ownerOf(packages *config.Packages, file string) string {
	owner := packages.Owner(file)
	if owner != workspace.Root {
		return owner
	}
	if ext := path.Ext(file); packages.Workspace.IsCompiled(owner) && (ext == ".go" || ext == ".rs") {
		return owner
	}
	return shared
}

// byPackage digests the files of each package, and the shared ones, in one pass.
func (in *Inputs) byPackage(job *config.Job) map[string]string {
	how := division{job.Packages, seesNeutralPaths(job)}
	if sums, known := in.divisions[how]; known {
		return sums
	}
	files := pattern.FullSet(len(in.tree.Files))
	if !how.withNeutral {
		files.Subtract(in.neutral())
	}
	entries := map[string][]byte{}
	for i := range files.All() {
		owner := ownerOf(job.Packages, in.tree.Files[i].Path)
		entries[owner] = in.tree.Files[i].AppendTo(entries[owner])
	}
	sums := make(map[string]string, len(entries))
	for owner, listed := range entries {
		sums[owner] = digests.Of(listed)
	}
	if in.divisions == nil {
		in.divisions = map[division]map[string]string{}
	}
	in.divisions[how] = sums
	return sums
}

// ofPackage digests the files of a job's own package, and the shared ones.
func (in *Inputs) ofPackage(job *config.Job) string {
	sums := in.byPackage(job)
	return digests.Of([]byte(sums[job.ID.Package] + "/" + sums[shared]))
}

// ofPackages digests the files of some packages. It is "" for none.
func (in *Inputs) ofPackages(job *config.Job, dirs []string) string {
	if len(dirs) == 0 {
		return ""
	}
	var f fields
	sums := in.byPackage(job)
	for _, dir := range dirs {
		f.text(dir, sums[dir])
	}
	return digests.Of(f)
}

// isOfPackages reports whether a file belongs to one of the sorted others or, for
// a job with default inputs, is shared or of its own package.
func isOfPackages(job *config.Job, others []string, file string) bool {
	if job.Packages == nil {
		return hasDefaultInputs(job)
	}
	owner := ownerOf(job.Packages, file)
	_, isOther := slices.BinarySearch(others, owner)
	return isOther || job.Inputs == nil && (owner == shared || owner == job.ID.Package)
}
