// Package review finds what in a branch its owner should look at before it
// lands. The rules come from the trunk, so a branch cannot relax its own.
package review

import (
	"bytes"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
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
	Check      Kind = "check"      // A job is edited or removed.
	Script     Kind = "script"     // A package script or make target that a job runs is changed.
	Standard   Kind = "standard"   // A standard is loosened.
	Rule       Kind = "config"     // A rule of landing or sharing is changed, or a setting that all jobs rest on.
	Signers    Kind = "signers"    // The signers file is changed.
	Checkpoint Kind = "checkpoint" // The diff matches a checkpoint.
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
	// gates has those that have been read, by commit.
	gates map[git.ID]*weakening.Gate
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
		gates: map[git.ID]*weakening.Gate{},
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

// CannotHaveFlags reports, often without starting Git, that a commit with this config can have no flag:
// there is no checkpoint, its config and signers are the trunk's, and the jobs are all written there.
func (r *Rules) CannotHaveFlags(ctx context.Context, commit git.ID, c *config.Config) bool {
	if len(r.checkpoints) > 0 || r.hasPackages {
		return false
	}
	if c.Detected || !bytes.Equal(r.source, c.Source) {
		return false
	}
	if !r.project.Objects.SameEntry(ctx, r.trunk, commit, r.signers) {
		return false
	}
	gate, err := r.TrunkGate(ctx)
	return err == nil && !gate.HasRecipes()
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
	trunk, err := r.TrunkGate(ctx)
	if err != nil {
		return nil, err
	}
	if trunk.HasRecipes() || len(r.checkpoints) > 0 {
		if changes, err = r.withPaths(ctx, changes); err != nil {
			return nil, err
		}
	}
	var ofConfig, ofCheckpoints [][]Flag
	err = parallel.All(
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

// addNew leaves out the flags that are there already.
func addNew(flags []Flag, more ...Flag) []Flag {
	for _, flag := range more {
		if !slices.ContainsFunc(flags, func(other Flag) bool { return other.Kind == flag.Kind && other.Name == flag.Name }) {
			flags = append(flags, flag)
		}
	}
	return flags
}
