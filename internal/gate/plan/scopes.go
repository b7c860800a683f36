package plan

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// changedPaths lists what differs from the base, committed or not, and which
// of those are submodules. With no base it lists what is uncommitted.
func (s *Snapshot) changedPaths(ctx context.Context) (paths, submodules []string, err error) {
	var committed []git.Change
	if s.Base != "" && s.Tree.Head.Commit != "" {
		committed, err = s.Project.Repo.Diff(ctx, s.Base, s.Tree.Head.Commit)
	}
	for _, change := range committed {
		if change.OldMode == git.ModeSubmodule || change.NewMode == git.ModeSubmodule {
			submodules = append(submodules, change.Path)
		}
	}
	for _, path := range s.Tree.Dirty {
		if file, _ := s.Tree.Find(path); file.Mode == git.ModeSubmodule {
			submodules = append(submodules, path)
		}
	}
	paths = slices.Concat(git.Paths(committed), s.Tree.Dirty)
	slices.Sort(paths)
	return slices.Compact(paths), submodules, err
}

// untouchedScopes names the scope gates that nothing since the base calls for.
// A commit that is its own base has no change to go by, so every gate runs.
func untouchedScopes(ctx context.Context, s *Snapshot, review *Review) (map[config.JobID]bool, error) {
	hasScope := slices.ContainsFunc(s.Config.Jobs, func(job *config.Job) bool { return job.Kind == config.ScopeGate })
	if !hasScope || s.Base == "" || s.Base == s.Tree.Head.Commit {
		return nil, nil
	}
	paths, submodules, err := s.changedPaths(ctx)
	if err != nil || slices.ContainsFunc(paths, detect.IsLockfile) {
		return nil, err
	}
	changed := pattern.NewIndex(paths, submodules)
	spares := func(patterns []string) bool { return changed.Select(pattern.Compile(patterns)).IsEmpty() }
	untouched := map[config.JobID]bool{}
	for _, job := range s.Config.Jobs {
		if job.Kind == config.ScopeGate && !review.redefines(job) {
			untouched[job.ID] = spares(job.Paths) && spares(job.Inputs)
		}
	}
	return untouched, nil
}
