package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// configFlags finds what each change does to the gate and to the rules.
func (r *Rules) configFlags(ctx context.Context, changes []Change) ([][]Flag, error) {
	var commits []git.ID
	for _, change := range changes {
		commits = append(commits, change.From, change.To)
	}
	commits = slices.Compact(slices.Sorted(slices.Values(commits)))
	blobs, err := r.project.Objects.BlobsAt(ctx, commits, config.FileName, r.signers)
	if err != nil {
		return nil, err
	}
	flags := make([][]Flag, len(changes))
	for i, change := range changes {
		before, after := blobs[change.From], blobs[change.To]
		// Jobs that are detected may change with any file.
		if before[config.FileName] != after[config.FileName] || before[config.FileName] == "" {
			if flags[i], err = r.compareConfigs(ctx, change.Span); err != nil {
				return nil, err
			}
		}
		beyond, err := r.compareGates(ctx, change)
		if err != nil {
			return nil, err
		}
		flags[i] = addNew(flags[i], beyond...)
		if before[r.signers] != after[r.signers] {
			message := "the signers in " + r.signers + " are changed"
			flags[i] = append(flags[i], Flag{Kind: Signers, Name: r.signers, Message: message})
		}
	}
	return flags, nil
}

// TrunkGate is what the trunk's jobs are made of.
func (r *Rules) TrunkGate(ctx context.Context) (*weakening.Gate, error) {
	return r.gateAt(ctx, r.trunk)
}

func (r *Rules) gateAt(ctx context.Context, commit git.ID) (*weakening.Gate, error) {
	if known := r.gates[commit]; known != nil {
		return known, nil
	}
	c, err := weakening.ConfigAt(ctx, r.project, commit)
	if err != nil {
		return nil, err
	}
	r.gates[commit], err = weakening.GateAt(ctx, r.project, commit, c)
	return r.gates[commit], err
}

// compareGates finds the changes to the gate that no config shows: to the
// scripts and targets that the jobs lead to, and to the packages that they run in.
func (r *Rules) compareGates(ctx context.Context, change Change) (flags []Flag, err error) {
	trunk, err := r.TrunkGate(ctx)
	if err != nil {
		return nil, err
	}
	mayLoseSteps := r.hasPackages
	if known := change.Receipt; known != nil && change.Span == (git.Span{From: known.Base, To: known.Commit}) {
		flags, mayLoseSteps = checkFlags(known.GateChanges), false
	}
	if !mayLoseSteps && !slices.ContainsFunc(change.Paths, trunk.MayChangeRecipes) {
		return flags, nil
	}
	before, err := r.gateAt(ctx, change.From)
	if err != nil {
		return nil, err
	}
	after, err := r.gateAt(ctx, change.To)
	if err != nil {
		return nil, err
	}
	for _, step := range before.LostSteps(after) {
		flags = append(flags, checkFlags([]receipt.GateChange{{Name: step, Change: "removed"}})...)
	}
	for _, each := range before.ChangedRecipes(after) {
		flags = append(flags, Flag{
			Kind: Script, Name: each.File + ":" + each.Name, Places: []Place{{Path: each.File}},
			Message: fmt.Sprintf("%q in %s, which the check %s runs, is %s", each.Name, each.File, each.Job, each.Change),
		})
	}
	return flags, nil
}

func checkFlags(changes []receipt.GateChange) (flags []Flag) {
	for _, change := range changes {
		message := fmt.Sprintf("the check %s is %s", change.Name, change.Change)
		flags = append(flags, Flag{Kind: Check, Name: change.Name, Message: message})
	}
	return flags
}

// changedCommands shows a job's commands as a patch would, if they differ. Either job may be nil.
func changedCommands(was, now *config.Job) (places []Place) {
	if was == nil {
		return nil
	}
	if now != nil && slices.Equal(was.Run, now.Run) {
		return nil
	}
	for i, job := range []*config.Job{was, now} {
		if job != nil {
			places = append(places, Place{Path: config.FileName, Text: []string{"- ", "+ "}[i] + strings.Join(job.Run, " && ")})
		}
	}
	return places
}

func (r *Rules) compareConfigs(ctx context.Context, span git.Span) (flags []Flag, err error) {
	before, err := weakening.ConfigAt(ctx, r.project, span.From)
	if err != nil {
		return nil, err
	}
	after, err := weakening.ConfigAt(ctx, r.project, span.To)
	if err != nil {
		return nil, err
	}
	compared := weakening.Compare(before, after)
	flags = checkFlags(compared.GateChanges)
	for i, flag := range flags {
		flags[i].Places = changedCommands(before.Job(flag.Name), after.Job(flag.Name))
	}
	for _, loosened := range compared.Loosened {
		message := config.StandardJob.StepName(loosened.Name) + " " + loosened.How
		flags = append(flags, Flag{Kind: Standard, Name: loosened.Name, Message: message})
	}
	for _, name := range compared.Settings {
		flags = append(flags, Flag{Kind: Rule, Name: name, Message: "it changes " + name + ", on which every check rests"})
	}
	was, now := before.Outline(), after.Outline()
	for _, table := range []string{"landing", "checkpoints", "share", "hooks"} {
		if keys := was.Differences(now, table); len(keys) > 0 {
			message := fmt.Sprintf("[%s] is changed: %s", table, text.Names(keys))
			flags = append(flags, Flag{Kind: Rule, Name: table, Message: message})
		}
	}
	return flags, nil
}
