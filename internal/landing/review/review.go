// Package review finds what in a branch its owner should look at before it
// lands. The rules come from the trunk, so a branch cannot relax its own.
package review

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A Kind is what a flag is about.
type Kind string

// The kinds.
const (
	Check      Kind = "check"
	Standard   Kind = "standard"
	Rule       Kind = "config"
	Signers    Kind = "signers"
	Checkpoint Kind = "checkpoint"
)

// A Flag is one change that a green gate does not vouch for.
type Flag struct {
	Kind    Kind   `json:"kind"`
	Name    string `json:"name"`
	Message string `json:"message"`
	// Question is a checkpoint's. Places are what trips it, or a check's old and new commands.
	Question string  `json:"question,omitempty"`
	Places   []Place `json:"places,omitempty"`
}

// Rules are the trunk's.
type Rules struct {
	config.Landing
	// Unreadable says that the trunk's config is not TOML, so that its rules are not known.
	Unreadable  bool
	project     *project.Project
	checkpoints []*config.Checkpoint
	signers     string
	hasPackages bool
	// source is the config of the commit trunk.
	source []byte
	trunk  git.ID
}

// RulesAt reads the rules of a commit of the trunk, which may be "".
func RulesAt(ctx context.Context, p *project.Project, trunk git.ID) (*Rules, error) {
	written, err := p.WrittenConfigAt(ctx, trunk)
	if err != nil {
		return nil, err
	}
	signers := path.Clean(written.Share.Signers)
	// A trunk whose config is invalid must still take its repair.
	if !filepath.IsLocal(signers) || strings.Contains(signers, "\n") {
		signers = config.DefaultSigners
	}
	return &Rules{
		Landing: written.Landing, project: p, checkpoints: written.Checkpoints, signers: signers, hasPackages: written.HasEach(),
		source: written.Source, trunk: trunk, Unreadable: written.Unreadable,
	}, nil
}

// NeedApproval reports whether work with these flags lands only as NAME@COMMIT.
// A value that this release does not know asks always, as do rules that cannot be read.
func (r *Rules) NeedApproval(flags []Flag) bool {
	return r.Unreadable || r.Approval != config.ApproveNever && (r.Approval != config.ApproveFlagged || len(flags) > 0)
}

// Loosened names the standards that the flags say are loosened.
func Loosened(flags []Flag) (names []string) {
	for _, flag := range flags {
		if flag.Kind == Standard {
			names = append(names, flag.Name)
		}
	}
	return names
}

// CannotHaveFlags reports, mostly without starting Git, that a commit with this config can
// have no flag: there is no checkpoint, and its gate and signers are the trunk's.
func (r *Rules) CannotHaveFlags(ctx context.Context, commit git.ID, c *config.Config) bool {
	return len(r.checkpoints) == 0 && !r.hasPackages && bytes.Equal(r.source, c.Source) && r.project.Objects.SameEntry(ctx, r.trunk, commit, r.signers)
}

// A Change is a span to look at. Paths, if known, are those that it changes.
type Change struct {
	git.Span
	Paths []string
	// Receipt, which may be nil or of another span, spares a look at the packages.
	Receipt *receipt.Receipt
}

// Flags returns the flags of each change.
func (r *Rules) Flags(ctx context.Context, changes []Change) ([][]Flag, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	var ofConfig, ofCheckpoints [][]Flag
	err := parallel.All(
		func() (err error) {
			ofConfig, err = r.configFlags(ctx, changes)
			return err
		},
		func() (err error) {
			ofCheckpoints, err = r.checkpointFlags(ctx, changes)
			return err
		},
	)
	if err != nil {
		return nil, err
	}
	for i := range changes {
		ofConfig[i] = append(ofConfig[i], ofCheckpoints[i]...)
	}
	return ofConfig, nil
}

func (r *Rules) configFlags(ctx context.Context, changes []Change) ([][]Flag, error) {
	var commits []git.ID
	for _, change := range changes {
		commits = append(commits, change.From, change.To)
	}
	blobs, err := r.project.Repo.BlobsAt(ctx, slices.Compact(slices.Sorted(slices.Values(commits))), config.FileName, r.signers)
	if err != nil {
		return nil, err
	}
	flags := make([][]Flag, len(changes))
	for i, change := range changes {
		before, after := blobs[change.From], blobs[change.To]
		if before[config.FileName] != after[config.FileName] {
			if flags[i], err = r.compareConfigs(ctx, change.Span); err != nil {
				return nil, err
			}
		}
		if r.hasPackages {
			lost, err := r.lostSteps(ctx, change)
			if err != nil {
				return nil, err
			}
			flags[i] = addNew(flags[i], lost...)
		}
		if before[r.signers] != after[r.signers] {
			flags[i] = append(flags[i], Flag{Kind: Signers, Name: r.signers, Message: "the signers in " + r.signers + " are changed"})
		}
	}
	return flags, nil
}

// lostSteps finds the changes to the gate that no config shows, as when a package leaves the workspace.
func (r *Rules) lostSteps(ctx context.Context, change Change) ([]Flag, error) {
	if known := change.Receipt; known != nil && known.Commit == change.To && known.Base == change.From {
		return checkFlags(known.GateChanges), nil
	}
	s, err := plan.ScanCommit(ctx, r.project, change.To, change.From)
	if result.Is(err, result.InvalidConfig) {
		return nil, nil // It cannot pass the gate.
	} else if err != nil {
		return nil, err
	}
	compared, err := s.Review(ctx)
	if err != nil {
		return nil, err
	}
	return checkFlags(compared.GateChanges), nil
}

func checkFlags(changes []receipt.GateChange) (flags []Flag) {
	for _, change := range changes {
		flags = append(flags, Flag{Kind: Check, Name: change.Name, Message: fmt.Sprintf("the check %s is %s", change.Name, change.Change)})
	}
	return flags
}

// changedCommands shows a job's commands as a patch would, if they differ. Either job may be nil.
func changedCommands(was, now *config.Job) (places []Place) {
	if was == nil || now != nil && slices.Equal(was.Run, now.Run) {
		return nil
	}
	for i, job := range []*config.Job{was, now} {
		if job != nil {
			places = append(places, Place{Path: config.FileName, Text: []string{"- ", "+ "}[i] + strings.Join(job.Run, " && ")})
		}
	}
	return places
}

// addNew leaves out the flags that are there already.
func addNew(flags []Flag, more ...Flag) []Flag {
	for _, flag := range more {
		if !slices.ContainsFunc(flags, func(other Flag) bool { return other.Kind == flag.Kind && other.Name == flag.Name }) {
			flags = append(flags, flag)
		}
	}
	return flags
}

func (r *Rules) compareConfigs(ctx context.Context, span git.Span) (flags []Flag, err error) {
	before, err := r.project.WrittenConfigAt(ctx, span.From)
	if err != nil {
		return nil, err
	}
	after, err := r.project.WrittenConfigAt(ctx, span.To)
	if err != nil {
		return nil, err
	}
	compared := weakening.Compare(before, after)
	flags = checkFlags(compared.GateChanges)
	for i, flag := range flags {
		flags[i].Places = changedCommands(before.Job(flag.Name), after.Job(flag.Name))
	}
	for _, loosened := range compared.Loosened {
		flags = append(flags, Flag{Kind: Standard, Name: loosened.Name, Message: config.StandardJob.StepName(loosened.Name) + " " + loosened.How})
	}
	for _, name := range compared.Settings {
		flags = append(flags, Flag{Kind: Rule, Name: name, Message: "it changes " + name + ", on which every check rests"})
	}
	was, now := before.Outline(), after.Outline()
	for _, table := range []string{"landing", "checkpoints", "share"} {
		if keys := was.Differences(now, table); len(keys) > 0 {
			flags = append(flags, Flag{Kind: Rule, Name: table, Message: fmt.Sprintf("[%s] is changed: %s", table, text.Names(keys))})
		}
	}
	return flags, nil
}
