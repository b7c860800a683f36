package gate

import (
	"errors"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// outputHints say why outputs were not restored or stored. Of the steps of one
// definition with the same problem, only the first is named.
func (r *run) outputHints() (hints []string) {
	type problem struct{ definition, format string }
	told := map[problem]bool{}
	for _, o := range r.reported() {
		job := o.Node.Job
		if o.Status != result.OK || len(job.OutputPatterns()) == 0 {
			continue
		}
		tell := func(format string, args ...any) {
			if p := (problem{job.ID.Name, format}); !told[p] {
				told[p] = true
				hints = append(hints, text.Line(fmt.Sprintf(format, append([]any{job.Name()}, args...)...)))
			}
		}
		if o.unrestored != nil && !o.capture.IsUncertain {
			tell("%s ran in place of a replay: %v.", o.unrestored)
		}
		describeUnstored(o.capture, tell)
		describePatterns(job, o.capture, tell)
	}
	return hints
}

func describeUnstored(c outputs.Capture, tell func(format string, args ...any)) {
	const notStored = "The outputs of %s are not stored: "
	switch {
	case c.Shared != "":
		tell(notStored+"%s is also one of %s. Give each job files of its own.", c.Shared, c.SharedWith)
	case c.Detours != nil:
		tell(notStored+"%s is a symlink, and nothing is restored through one.", c.Detours[0])
	case c.Foreign != nil:
		tell("The outputs of %s hold files that no run made, so it runs every time: %s. "+
			"Move them away, or remove them.", text.Names(c.Foreign))
	case errors.Is(c.Err, blobs.ErrTooLarge):
		tell("The outputs of %s are larger than gate.store_limit, so other worktrees must run it too.")
	case c.Err != nil:
		tell("The outputs of %s could not be stored: %v.", c.Err)
	}
}

func describePatterns(job *config.Job, c outputs.Capture, tell func(format string, args ...any)) {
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
