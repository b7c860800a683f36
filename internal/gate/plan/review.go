package plan

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A Review is how the config stands to the base's.
type Review struct {
	Loosened    []Loosening
	GateChanges []receipt.GateChange
	// Settings names those that have changed of the settings on which every check rests.
	Settings []string
	Hints    []string

	// baseJobs is nil if the configs are the same.
	baseJobs map[config.JobID]*config.Job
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

// reviewConfig compares the config with the base's.
func (s *Snapshot) reviewConfig(ctx context.Context) (*Review, error) {
	review := &Review{}
	if s.Base == "" {
		return review, nil
	}
	was, err := s.baseConfig()
	if err != nil || bytes.Equal(was.source, s.Config.Source) {
		return review, err
	}
	review.baseJobs = map[config.JobID]*config.Job{}
	if !was.found {
		names, err := s.Project.Repo.TopLevelNames(ctx, s.Base)
		if names[config.FileName] {
			review.Hints = append(review.Hints, "The base's "+config.FileName+" cannot be read from Git, so a loosened standard would go unnoticed.")
		}
		return review, err
	}
	base, err := config.Parse(was.source)
	if err != nil {
		// Refusing here would make it impossible to land the repair.
		review.Hints = append(review.Hints, fmt.Sprintf("The base's config is compared only as far as it can be read: %v", err))
	}
	review.compareAll(base, s.Config)
	return review, nil
}

// Compare is the review of one config against another.
func Compare(base, current *config.Config) *Review {
	review := &Review{baseJobs: map[config.JobID]*config.Job{}}
	review.compareAll(base, current)
	return review
}

func (r *Review) compareAll(base, current *config.Config) {
	r.Settings = changedSettings(base, current)
	now := map[config.JobID]*config.Job{}
	for _, job := range current.Definitions() {
		now[job.ID] = job
	}
	for _, job := range base.Jobs {
		r.compare(job, now[job.ID])
	}
	if len(current.Neutral) > 0 && !slices.EqualFunc(base.Neutral, current.Neutral, slices.Equal) {
		r.GateChanges = append(r.GateChanges, receipt.GateChange{Name: "neutral paths", Change: "edited"})
	}
}

// changedSettings compares what every check runs under, which can gut it as well as its command can.
func changedSettings(before, after *config.Config) (names []string) {
	for _, setting := range []struct {
		name string
		same bool
	}{
		{"the setup commands", slices.Equal(before.SetupCommands(), after.SetupCommands())},
		{"worktree.env", slices.Equal(before.Worktree.Env, after.Worktree.Env)},
		{"gate.env_mode", before.Gate.EnvMode == after.Gate.EnvMode},
		{"gate.pass_env", slices.Equal(before.Gate.PassEnv, after.Gate.PassEnv)},
		{"gate.unread", slices.Equal(before.Gate.Unread, after.Gate.Unread)},
		{"repository.trunk", before.Repository.Trunk == after.Repository.Trunk},
	} {
		if !setting.same {
			names = append(names, setting.name)
		}
	}
	return names
}

func (r *Review) redefines(job *config.Job) bool {
	return r.baseJobs != nil && !sameCheck(r.baseJobs[job.ID], job)
}

func sameCheck(a, b *config.Job) bool {
	return a != nil && key.Definition(a) == key.Definition(b) && slices.Equal(a.Needs, b.Needs) && (a.Needs == nil) == (b.Needs == nil)
}

// compare takes nil for a job that is gone.
func (r *Review) compare(was, now *config.Job) {
	r.baseJobs[was.ID] = was
	if now == nil {
		now = &config.Job{}
		r.GateChanges = append(r.GateChanges, receipt.GateChange{Name: was.Name(), Change: "removed"})
	} else if !sameCheck(was, now) {
		r.GateChanges = append(r.GateChanges, receipt.GateChange{Name: was.Name(), Change: "edited"})
	}
	if how := standard.HowLoosened(was.Standard, now.Standard); how != "" {
		r.Loosened = append(r.Loosened, Loosening{Name: was.ShortName(), How: how})
	}
}
