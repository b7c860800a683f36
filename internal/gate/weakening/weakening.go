// Package weakening finds what a branch changes in the gate that judges it.
package weakening

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"

	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A Review is how a config stands to the base's. The zero value says that nothing differs.
type Review struct {
	Loosened    []Loosening
	GateChanges []receipt.GateChange
	// Settings names those that have changed of the settings on which every check rests.
	Settings []string
	Hints    []string
}

// A Loosening is a standard that the branch weakens.
type Loosening struct {
	Name string
	// How completes "standards.NAME …".
	How string
}

// A Base is a commit, and its discern.toml if that could be read.
type Base struct {
	Commit git.ID
	Source []byte
	Found  bool
}

// Against compares a config with the one that a commit has.
func Against(ctx context.Context, repo *git.Repo, base Base, current *config.Config) (*Review, error) {
	if bytes.Equal(base.Source, current.Source) {
		return &Review{}, nil
	}
	if !base.Found {
		review := &Review{}
		names, err := repo.TopLevelNames(ctx, base.Commit)
		if names[config.FileName] {
			review.Hints = append(review.Hints,
				"The base's "+config.FileName+" cannot be read from Git, so a loosened standard would go unnoticed.")
		}
		return review, err
	}
	was, err := config.Parse(base.Source)
	review := Compare(was, current)
	if err != nil {
		// Refusing here would make it impossible to land the repair.
		hint := fmt.Sprintf("The base's config is compared only as far as it can be read: %v", err)
		review.Hints = append(review.Hints, hint)
	}
	return review, nil
}

// Compare is the review of one config against another.
func Compare(base, current *config.Config) *Review {
	r := &Review{Settings: changedSettings(base, current)}
	now := map[config.JobID]*config.Job{}
	for _, job := range current.Definitions() {
		now[job.ID] = job
	}
	for _, job := range base.Definitions() {
		r.compare(job, now[job.ID])
	}
	if len(current.Neutral) > 0 && !slices.EqualFunc(base.Neutral, current.Neutral, slices.Equal) {
		r.GateChanges = append(r.GateChanges, receipt.GateChange{Name: "neutral paths", Change: "edited"})
	}
	return r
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

// compare takes nil for a job that is gone.
func (r *Review) compare(was, now *config.Job) {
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

func sameCheck(a, b *config.Job) bool {
	return reflect.DeepEqual(checkOf(a), checkOf(b))
}

// checkOf leaves out what cannot turn a failure into a pass, so that a key which is added later counts.
// A standard's limit has a comparison of its own.
func checkOf(job *config.Job) config.Job {
	check := *job
	check.Timeout, check.Packages = 0, nil
	if job.Environment != nil {
		check.Environment = append([]string{}, slices.Compact(slices.Sorted(slices.Values(job.Environment)))...)
	}
	if job.Standard != nil {
		check.Standard = &config.Standard{Measure: job.Standard.Measure}
		check.Standard.Artifact = path.Clean(check.Standard.Artifact)
	}
	return check
}
