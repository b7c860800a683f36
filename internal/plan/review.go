package plan

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/detect"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/pattern"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/text"
)

// A Review is how the config stands to the base's.
type Review struct {
	Loosened    []Loosening
	GateChanges []receipt.GateChange
	Hints       []string

	// definitions has the base's jobs. It is nil if the configs are the same.
	definitions map[string]string
}

// A Loosening is a standard that the branch weakens.
type Loosening struct {
	Name string
	// How completes "standards.NAME …".
	How string
}

// A baseConfig is discern.toml as the base has it.
type baseConfig struct {
	source []byte
	found  bool
}

func (s *Survey) readBaseConfig(ctx context.Context) error {
	if s.baseConfig != nil || s.Base == "" {
		return nil
	}
	source, found, err := s.Project.Objects.File(ctx, s.Base, config.FileName)
	if err == nil {
		s.baseConfig = &baseConfig{source, found}
	}
	return err
}

// Review compares the config with the base's.
func (s *Survey) Review(ctx context.Context) (*Review, error) {
	review := &Review{}
	if s.Base == "" {
		return review, nil
	}
	if err := s.readBaseConfig(ctx); err != nil || bytes.Equal(s.baseConfig.source, s.Config.Source) {
		return review, err
	}
	if review.definitions = map[string]string{}; !s.baseConfig.found {
		names, err := s.Project.Repo.TopLevelNames(ctx, s.Base)
		if names[config.FileName] {
			review.Hints = append(review.Hints, "The base's "+config.FileName+" cannot be read from Git, so a loosened standard would go unnoticed.")
		}
		return review, err
	}
	base, err := config.Parse(s.baseConfig.source)
	if err != nil {
		// Refusing here would make it impossible to land the repair.
		review.Hints = append(review.Hints, fmt.Sprintf("The base's config is compared only as far as it can be read: %v", err))
	}
	now := map[string]*config.Job{}
	for _, job := range s.Config.Jobs {
		now[job.Name] = job
	}
	for _, was := range base.Jobs {
		review.compare(was, now[was.Name])
	}
	if len(s.Config.Neutral) > 0 && !slices.EqualFunc(base.Neutral, s.Config.Neutral, slices.Equal) {
		review.GateChanges = append(review.GateChanges, receipt.GateChange{Name: "neutral paths", Change: "edited"})
	}
	return review, nil
}

func (r *Review) compare(was, is *config.Job) {
	r.definitions[was.Name] = definition(was)
	if is == nil {
		r.GateChanges = append(r.GateChanges, receipt.GateChange{Name: was.Name, Change: "removed"})
	} else if definition(is) != r.definitions[was.Name] {
		r.GateChanges = append(r.GateChanges, receipt.GateChange{Name: was.Name, Change: "edited"})
	}
	var how string
	switch old := was.Standard; {
	case old == nil || old.Direction == "":
		return
	case is == nil || is.Standard == nil:
		how = "is removed or renamed"
	case is.Standard.Direction != old.Direction:
		how = fmt.Sprintf("is reversed from %s to %s", old.Direction, is.Standard.Direction)
	case old.Direction.Better(old.Limit, is.Standard.Limit):
		how = fmt.Sprintf("has its limit loosened from %s to %s", text.Exact(old.Limit), text.Exact(is.Standard.Limit))
	default:
		return
	}
	r.Loosened = append(r.Loosened, Loosening{Name: was.ShortName(), How: how})
}

// ChangedPaths lists what differs from the base, committed or not, and which
// of those are submodules. With no base it lists what is uncommitted.
func (s *Survey) ChangedPaths(ctx context.Context) (paths, submodules []string, err error) {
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

// UntouchedScopes names the scope gates that nothing since the base calls for.
// A commit that is its own base has no change to go by, so every gate runs.
func (s *Survey) UntouchedScopes(ctx context.Context, review *Review) (map[string]bool, error) {
	hasScope := slices.ContainsFunc(s.Config.Jobs, func(job *config.Job) bool { return job.Kind == config.ScopeGate })
	if !hasScope || s.Base == "" || s.Base == s.Tree.Head.Commit {
		return nil, nil
	}
	paths, submodules, err := s.ChangedPaths(ctx)
	if err != nil || slices.ContainsFunc(paths, detect.IsLockfile) {
		return nil, err
	}
	changed, untouched := pattern.NewIndex(paths, submodules), map[string]bool{}
	for _, job := range s.Config.Jobs {
		if job.Kind == config.ScopeGate && (review.definitions == nil || review.definitions[job.Name] == definition(job)) {
			untouched[job.Name] = changed.Select(pattern.Compile(job.Paths)).IsEmpty() && changed.Select(pattern.Compile(job.Inputs)).IsEmpty()
		}
	}
	return untouched, nil
}
