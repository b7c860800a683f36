package plan

import (
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/config"
)

// Covered picks the paths, which are sorted, whose files are in a job's own key.
// They need not exist, and may lie in a submodule.
func (s *Snapshot) Covered(job *config.Job, paths, otherPackages []string) []string {
	if len(paths) == 0 {
		return nil
	}
	inputs := s.inputsAmong(job, paths, otherPackages)
	others := pattern.Compile(job.Toolchain)
	if job.Standard != nil {
		others = append(pattern.Compile(job.Standard.Per.Paths), others...)
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, isInput := slices.BinarySearch(inputs, path)
		return !isInput && !others.Matches(path)
	})
}
