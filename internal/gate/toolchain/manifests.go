package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// A ManifestIndex says where the manifests and lockfiles of a tree lie. It never changes.
type ManifestIndex struct {
	// OtherLockfiles are those that no known stack owns.
	OtherLockfiles []string
	// manifests has each stack's markers and lockfiles, and marked the folders of its markers.
	manifests, marked map[string][]string
}

// IndexManifests goes by the names of the files alone.
func IndexManifests(files []snapshot.File) ManifestIndex {
	index := ManifestIndex{manifests: map[string][]string{}, marked: map[string][]string{}}
	byName := map[string][]detect.Stack{}
	for _, stack := range detect.Stacks() {
		for _, name := range slices.Concat(stack.Markers, stack.Lockfiles, stack.VersionFiles) {
			byName[name] = append(byName[name], stack)
		}
	}
	for i := range files {
		file := files[i].Path
		dir, name := path.Split(file)
		owners := byName[name]
		if isRequirements(dir, name) {
			owners = byName["requirements*.txt"]
		}
		if len(owners) == 0 {
			if strings.HasSuffix(name, ".lock") {
				index.OtherLockfiles = append(index.OtherLockfiles, file)
			}
			continue
		}
		stack := owners[0]
		if slices.Contains(stack.Markers, name) {
			index.marked[stack.Name] = append(index.marked[stack.Name], dir)
		}
		// A Makefile counts for the jobs that call make, as a script of theirs.
		if stack.Name != detect.Make {
			index.manifests[stack.Name] = append(index.manifests[stack.Name], file)
		}
	}
	return index
}

func isRequirements(dir, name string) bool {
	switch {
	case !strings.HasSuffix(name, ".txt"):
		return false
	case strings.HasPrefix(name, "requirements"):
		return true
	}
	return dir == "requirements/" || strings.HasSuffix(dir, "/requirements/")
}

// Manifests lists a stack's manifests, lockfiles and version files.
func (index ManifestIndex) Manifests(stack string) []string { return index.manifests[stack] }
