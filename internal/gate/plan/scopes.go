package plan

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// changedPaths lists what differs from a base, committed or not, and which
// of those are submodules. With no base it lists what is uncommitted.
func (s *Snapshot) changedPaths(ctx context.Context, base git.ID) (paths, submodules []string, err error) {
	var committed []git.Change
	if base != "" && s.Tree.Head.Commit != "" {
		committed, err = s.Project.Repo.Diff(ctx, base, s.Tree.Head.Commit)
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
func untouchedScopes(ctx context.Context, s *Snapshot, review *weakening.Review) (map[config.JobID]bool, error) {
	hasScope := slices.ContainsFunc(s.Config.Jobs, func(job *config.Job) bool { return job.Kind == config.ScopeGate })
	if !hasScope || s.Base == "" || s.Base == s.Tree.Head.Commit {
		return nil, nil
	}
	base, err := s.gatedBase(ctx)
	if err != nil || base == "" {
		return nil, err
	}
	paths, submodules, err := s.changedPaths(ctx, base)
	// The review tells how the config stands to the base, but not to an earlier commit.
	isUnreviewed := base != s.Base && slices.Contains(paths, config.FileName)
	hasLockfile := slices.ContainsFunc(paths, func(name string) bool { return detect.IsLockfile(path.Base(name)) })
	if err != nil || isUnreviewed || hasLockfile || len(review.Settings) > 0 {
		return nil, err
	}
	c := change{s, review, paths, pattern.NewIndex(paths, submodules), newGraph(s.Config, Goal{Command: Done}), map[config.JobID]bool{}}
	untouched := map[config.JobID]bool{}
	for _, job := range s.Config.Jobs {
		if job.Kind == config.ScopeGate {
			untouched[job.ID] = !c.reaches(job)
		}
	}
	return untouched, nil
}

// gatedBase is the commit whose scopes count as green. That is the base, unless
// the trunk never stood there, as when a child has landed its parent's commits.
func (s *Snapshot) gatedBase(ctx context.Context) (git.ID, error) {
	trunk, err := s.Project.Trunk(ctx)
	if err != nil || slices.Contains([]git.ID{trunk.Local, trunk.Upstream.ID}, s.Base) || trunk.Tip == "" {
		return s.Base, err
	}
	return receipt.WhereTheTrunkStood(ctx, s.Project.Repo, s.Base, trunk.Tip, trunk.Upstream.ID)
}

// skippedByUngatedBase reports whether a receipt has skipped scopes by a base that was
// given, and so taken on trust, and that has since come into the trunk with no gate.
func (s *Snapshot) skippedByUngatedBase(ctx context.Context, r *receipt.Receipt) (bool, error) {
	isGiven := r != nil && r.TrunkTip == "" && r.Base != "" && r.Base == s.Base
	if !isGiven || !slices.ContainsFunc(r.Jobs, func(job receipt.Job) bool { return job.Outcome == result.Skipped }) {
		return false, nil
	}
	base, err := s.gatedBase(ctx)
	return base != s.Base, err
}

// A change is all that differs from the base.
type change struct {
	snapshot *Snapshot
	review   *weakening.Review
	paths    []string
	index    *pattern.Index
	graph    *graph
	reached  map[config.JobID]bool
}

func (c change) matches(patterns []string) bool {
	return !c.index.Select(pattern.Compile(patterns)).IsEmpty()
}

// reaches reports whether the change alters something in a job's key. A scope
// with no inputs goes by its paths alone. So that scopes can be skipped at all,
// a build that it waits for by default counts only by inputs that it declares.
func (c change) reaches(job *config.Job) bool {
	reached, known := c.reached[job.ID]
	if known {
		return reached
	}
	c.reached[job.ID] = false // A cycle is reported when the plan is made.
	keys := c.snapshot.Keys
	reached = c.review.Redefines(job) || c.matches(job.Paths) ||
		c.matches(job.Inputs) || c.matches(job.Toolchain) ||
		c.holdsAny(keys.Use(job).Inputs) || c.holdsAny(keys.Use(job).Paths) || c.holdsAny(keys.Wanted().SetupFiles) || slices.ContainsFunc(keys.LinkTargets(job), c.holdsAtOrBelow) ||
		slices.ContainsFunc(c.graph.dependencies(job), func(needed *config.Job) bool {
			return c.reaches(needed) || job.Needs != nil && needed.Kind != config.ScopeGate && len(keys.Inputs.Among(needed, c.paths)) > 0
		})
	c.reached[job.ID] = reached
	return reached
}

func (c change) holdsAtOrBelow(path string) bool {
	at, _ := slices.BinarySearch(c.paths, path+"/")
	return c.holdsAny([]string{path}) || at < len(c.paths) && strings.HasPrefix(c.paths[at], path+"/")
}

func (c change) holdsAny(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, found := slices.BinarySearch(c.paths, path)
		return found
	})
}
