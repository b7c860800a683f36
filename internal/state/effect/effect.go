// Package effect is how commands change things: they make a plan, probe its
// writes, and apply it. A dry run shows the same plan.
package effect

import (
	"context"
	"errors"
	"syscall"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// An Effect is one change. Its Targets are all that the probe knows of it.
type Effect struct {
	// Summary is an imperative phrase: "remove the branch agent/x".
	Summary string
	// Preview stands in for Summary where it takes work to tell what Apply would do.
	Preview func(context.Context) ([]string, error)
	Targets []adminstate.Target
	Apply   func(context.Context) error
}

// A Plan is effects in the order they happen.
type Plan []Effect

// File is the target for a file that is written or removed.
func File(path string) adminstate.Target {
	return adminstate.Target{Path: path, Kind: adminstate.File}
}

// Dir is the target for a directory whose entries change.
func Dir(path string) adminstate.Target {
	return adminstate.Target{Path: path, Kind: adminstate.Directory}
}

// Summaries describes the plan.
func (p Plan) Summaries() []string {
	summaries := make([]string, len(p))
	for i, effect := range p {
		summaries[i] = effect.Summary
	}
	return summaries
}

// Preview says what the plan would do, and writes nothing.
func (p Plan) Preview(ctx context.Context) (summaries []string, err error) {
	for _, effect := range p {
		switch {
		case effect.Preview != nil:
			previewed, err := effect.Preview(ctx)
			if summaries = append(summaries, previewed...); err != nil {
				return summaries, err
			}
		case effect.Summary != "":
			summaries = append(summaries, effect.Summary)
		}
	}
	return summaries, nil
}

// Probe finds out whether every write of the plan would be allowed.
func (p Plan) Probe() error {
	var targets []adminstate.Target
	for _, effect := range p {
		targets = append(targets, effect.Targets...)
	}
	return Probe(targets...)
}

// Apply carries the plan out, up to the first error.
func (p Plan) Apply(ctx context.Context) error {
	for _, effect := range p {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := effect.Apply(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Run probes and applies the plan, or does neither in a dry run.
func (p Plan) Run(ctx context.Context, dryRun bool) error {
	if dryRun {
		return nil
	}
	if err := p.Probe(); err != nil {
		return err
	}
	return p.Apply(ctx)
}

// Probe tries the same writes on throwaway files; a denial is a write_access failure.
func Probe(targets ...adminstate.Target) error {
	return explain(adminstate.Probe(targets...))
}

// ProbeReceipts probes a worktree's receipts, and returns the right to write them.
func ProbeReceipts(dirs adminstate.Dirs) (adminstate.Authority, error) {
	authority, err := adminstate.Prove(dirs)
	return authority, explain(err)
}

type denialData struct {
	FailedStage result.Code `json:"failed_stage"`
}

func explain(err error) error {
	denied, ok := errors.AsType[*adminstate.DeniedError](err)
	if !ok {
		return err
	}
	failure := result.Fail(result.WriteAccess, "%v", denied).With(result.Diagnostic{
		Tool: "write-access", Message: denied.Error(), Path: denied.Path, ReproduceCmd: denied.ReproduceCommand(),
	})
	failure.Data = denialData{FailedStage: result.WriteAccess}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return failure.Next("Free some space on that disk, then run the command again.")
	}
	return failure.Next("Run this command from where that path can be written, or ask the repository's owner to run it.")
}
