package plan

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/config"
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
	review.definitions = map[string]string{}
	if !s.baseConfig.found {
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

func (r *Review) redefines(job *config.Job) bool {
	return r.definitions != nil && r.definitions[job.Name] != definition(job)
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
