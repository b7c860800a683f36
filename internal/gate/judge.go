package gate

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A Verdict is what a run showed.
type Verdict struct {
	// Failure is nil if the run is green.
	Failure     *result.Failure
	FailedStage string
	// Withheld is nil if the jobs saw exactly the commit.
	Withheld *receipt.Withheld
	// KeyHeld has the jobs that ran on just what their keys say.
	KeyHeld map[config.JobID]bool
	// ToolchainChanged has the jobs whose toolchain changed while they ran.
	ToolchainChanged map[config.JobID]bool
	// Local has the local files that each job's pass rests on, and LocalFiles those that a fresh checkout lacks.
	Local      map[config.JobID]local.Seen
	LocalFiles []string
	Hints      []string

	// opensUnknown says that the system could not tell which local files were opened.
	opensUnknown bool
	// end is the last scan, and written has what was written between it and the one before.
	end     *snapshot.Tree
	written []string
}

// judge scans the worktree again, since a pass is only worth as much as the
// certainty that nobody touched its inputs meanwhile.
func judge(ctx context.Context, outcomes *Outcomes, request Request) (v Verdict, err error) {
	v = Verdict{KeyHeld: map[config.JobID]bool{}, ToolchainChanged: map[config.JobID]bool{}, Local: map[config.JobID]local.Seen{}}
	v.Failure, v.FailedStage = failureOf(outcomes, request)
	for _, each := range outcomes.fixes {
		// A replay changes nothing, so only a fixer that changed nothing may be replayed.
		v.KeyHeld[each.job.ID] = each.keyHeld && len(each.changed) == 0
	}
	before, end := outcomes.Plan.Snapshot, outcomes.Plan.Snapshot
	run := receipt.Run{Start: outcomes.Start.Tree, End: before.Tree, RepeatCommand: request.repeatCommand(), Foreign: before.Foreign(outcomes.Plan.Jobs())}
	if ran := ranAfterSnapshot(outcomes); len(ran) > 0 {
		if run.End, err = before.Tree.Rescan(ctx); err != nil {
			return v, err
		}
		run.Changed, run.Touched = writtenSince(before, run.End)
		run.HeadMovedAndBack = run.End.HeadMovedAndBack(before.Tree)
		end = before.WithTree(run.End.Invalidate(run.Touched))
		if err := v.checkKeys(ctx, outcomes.Plan, end, ran, run); err != nil {
			return v, err
		}
	}
	v.end, v.written = run.End, slices.Concat(run.Changed, run.Touched)
	v.findLocalFiles(outcomes, end)
	outcomes.traceSharedOutputs()
	if len(run.Foreign) > 0 && (v.Failure != nil || !request.guardsStandards()) {
		v.Hints = append(v.Hints, text.Line(run.Foreign[0].Describe())+". "+toolchain.ForeignRemedy)
	}
	if v.Failure == nil && request.guardsStandards() {
		run.Changed = slices.Concat(outcomes.Fixed, run.Changed)
		if len(run.Changed) == 0 && configChanged(outcomes.Start) {
			run.Changed = []string{config.FileName}
		}
		if v.Withheld = run.WhyWithheld(); v.Withheld == nil {
			err = v.findLacking(ctx, end)
		}
	}
	return v, err
}

func failureOf(outcomes *Outcomes, request Request) (failure *result.Failure, stage string) {
	if len(outcomes.red) == 0 {
		if failure = fixFailure(outcomes, request); failure != nil {
			stage = treeDrift
		}
		return failure, stage
	}
	first, code := outcomes.red[0], result.GateFailed
	if first.Node.Job.Standard != nil && request.Command == plan.Standards {
		code = result.StandardFailed
	}
	message, advice := first.Summary, "Fix it"
	if others := len(outcomes.red) - 1; others > 0 {
		message += fmt.Sprintf(", and %s failed too", text.Count(others, "other job"))
	}
	if first.Result == result.TimedOut {
		advice = "Find what it waits for or why it is slow"
	}
	if request.Staged {
		return result.Fail(code, "%s", message).Next("%s, stage the change, and commit again.", advice), string(first.Node.Job.Stage)
	}
	return result.Fail(code, "%s", message).Next("%s, then run: %s", advice, request.repeatCommand()), string(first.Node.Job.Stage)
}

// ranAfterSnapshot lists the jobs that ran after the latest scan of the worktree.
func ranAfterSnapshot(outcomes *Outcomes) []*plan.Node {
	return slices.DeleteFunc(slices.Clone(outcomes.Plan.Nodes), func(node *plan.Node) bool {
		return node.Job.Stage == config.Fix || !outcomes.Of(node.Job).Ran()
	})
}

// writtenSince lists what happened to the tree from the build stage on. Files that
// the config says a job writes may have been rewritten with the same bytes.
func writtenSince(before *plan.Snapshot, end *snapshot.Tree) (changed, touched []string) {
	difference := end.Since(before.Tree)
	for _, job := range before.Config.Jobs {
		difference.Touched = slices.DeleteFunc(difference.Touched, pattern.Compile(job.Artifacts).Matches)
		if job.Kind == config.Generator {
			difference.Touched = slices.DeleteFunc(difference.Touched, pattern.Compile(job.Paths).Matches)
		}
	}
	return difference.Changed, difference.Touched
}

// checkKeys works the keys out anew, with every touched file made invalid. So it
// finds a change to a job's inputs, to a dependency's, and to the toolchain.
func (v *Verdict) checkKeys(ctx context.Context, planned *plan.Plan, after *plan.Snapshot, ran []*plan.Node, run receipt.Run) (err error) {
	toolchainChanged := false
	for _, node := range planned.Nodes {
		if !maps.Equal(after.Keys.Context(node.Job), planned.Snapshot.Keys.Context(node.Job)) {
			toolchainChanged = true
			v.ToolchainChanged[node.Job.ID] = slices.Contains(ran, node)
		}
	}
	if toolchainChanged && len(run.Changed) == 0 {
		v.Hints = append(v.Hints, "The toolchain changed during the run, so the next run cannot reuse this one. "+
			"Install dependencies in repository.ensure, not in a job.")
	}
	rekeyed := planned
	if toolchainChanged || len(run.Changed)+len(run.Touched) > 0 {
		if rekeyed, err = plan.Make(ctx, after, planned.Options); err != nil {
			return err
		}
	}
	for _, node := range ran {
		now := rekeyed.Node(node.Job.ID)
		v.KeyHeld[node.Job.ID] = now != nil && now.Key == node.Key && !run.HeadMovedAndBack
	}
	return nil
}

// configChanged guards the moment between reading the config and scanning the
// tree, in which a weaker config could have been put back.
func configChanged(start *plan.Snapshot) bool {
	now, _ := config.Load(start.Project.Repo.Root, start.Tree.Paths)
	return !bytes.Equal(now.Source, start.Config.Source)
}
