package gate

import (
	"context"
	"errors"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// beginCapture clears the job's earlier outputs away. Call end as soon as the job
// has ended, however it went, so that its files are not taken for the user's.
func (all *Outcomes) beginCapture(ctx context.Context, o *Outcome) (end func()) {
	all.settleRestored()
	s, job := all.Plan.Snapshot, o.Node.Job
	set := s.Outputs(job)
	if set == nil {
		return func() {}
	}
	run := set.Begin()
	run.Uses = all.watch
	return func() {
		var others []*outputs.Set
		for _, other := range s.Config.Jobs {
			if second := s.Outputs(other); second != nil && second != set && set.MayMeet(second) {
				others = append(others, second)
			}
		}
		// The pass stands even if another job's failure ends the run now.
		o.capture = new(run.End(context.WithoutCancel(ctx), o.Result.Passed() && !job.Cache.Never, others))
		o.window.NoteUpdated(o.capture.Updated)
	}
}

// outputs names the manifest that goes with the job's pass, and the one path at which it holds, if there is one.
func (o *Outcome) outputs() (manifest blobs.Digest, root string) {
	switch {
	case !o.Ran():
		return o.Node.Pass.Outputs, o.Node.Pass.OutputsRoot
	case o.capture == nil:
		return "", ""
	}
	return o.capture.Manifest, o.capture.Root
}

// foreignOutputs lists the files among the job's outputs that a fresh checkout would not have.
func (o *Outcome) foreignOutputs() []string {
	if o.capture == nil {
		return nil
	}
	return o.capture.Leftovers
}

// outputHints say why outputs were not restored or stored. Of the steps of one
// definition with the same problem, only the first is named.
func (all *Outcomes) outputHints() (hints []string) {
	type problem struct{ definition, format string }
	told := map[problem]bool{}
	for _, node := range all.Plan.Nodes {
		o := all.Of(node.Job)
		if o == nil || o.capture == nil || !o.Result.Passed() {
			continue
		}
		tell := func(format string, args ...any) {
			if p := (problem{node.Job.ID.Name, format}); !told[p] {
				told[p], hints = true, append(hints, text.Line(fmt.Sprintf(format, append([]any{node.Job.Name()}, args...)...)))
			}
		}
		if err := all.unrestored[node.Job.ID]; err != nil && o.capture.Leftovers == nil {
			tell("%s ran in place of a replay: %v.", err)
		}
		describeCapture(node.Job, *o.capture, tell)
	}
	return hints
}

func describeCapture(job *config.Job, c outputs.Capture, tell func(format string, args ...any)) {
	switch {
	case c.Shared != "":
		tell("The outputs of %s are not stored: %s is also one of %s. Give each job files of its own.", c.Shared, c.SharedWith)
	case c.Detours != nil:
		tell("The outputs of %s are not stored: %s is a symlink, and nothing is restored through one.", c.Detours[0])
	case c.Foreign != nil:
		tell("The outputs of %s hold files that no run made, so it runs every time: %s. Move them away, or remove them.", text.Names(c.Foreign))
	case errors.Is(c.Err, blobs.ErrTooLarge):
		tell("The outputs of %s are larger than gate.store_limit, so other worktrees must run it too.")
	case c.Err != nil:
		tell("The outputs of %s could not be stored: %v.", c.Err)
	}
	switch {
	case c.Visible != nil:
		tell("The outputs of %s match files that are tracked, or not ignored: %s. Only ignored files are restored. "+
			"List them in .gitignore; for files that are committed, use [generated] or artifacts.", text.Names(c.Visible))
	case c.Vanished:
		tell("%s made none of its outputs again, after the last ones were cleared away. " +
			"If it keeps a file that says it is up to date, list that in outputs too.")
	case job.Kind == config.Generator || c.Detours != nil:
	case job.Packages != nil && c.Manifest != "": // One pattern of several need not fit every package.
	case job.Packages != nil && len(c.Empty) > 0:
		tell("%s made none of its outputs. Correct their patterns, or leave such packages out with if_exists.")
	case len(c.Empty) > 0:
		tell("%s left its outputs %q empty: no ignored file matches. Correct the pattern, or take it out.", c.Empty)
	}
}
