package plan

import (
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/base/text"
)

// Hints point out the patterns that do not do what their author meant.
func (p *Plan) Hints() (hints []string) {
	s, jobs := p.Snapshot, slices.Clone(p.Skipped)
	for _, node := range p.Nodes {
		jobs = append(jobs, node.Job)
	}
	complain := func(owner, key, consequence string) {
		hints = append(hints, fmt.Sprintf("The %s of %s match no file%s. Patterns are in .gitignore syntax, from the worktree's root.", key, owner, consequence))
	}
	for _, job := range jobs {
		if job.Inputs != nil && job.Files == nil && s.Keys.Inputs.MatchNothing(job.Inputs) {
			complain(job.Name(), "inputs", ", so it runs every time")
		}
		if job.Paths != nil && s.Keys.Inputs.MatchNothing(job.Paths) {
			complain(job.Name(), "paths", "")
		}
		if job.Standard != nil && job.Standard.Per.Unit != "" && s.Keys.Inputs.MatchNothing(job.Standard.Per.Paths) {
			complain(job.Name(), "`per` patterns", "")
		}
		if len(job.Toolchain) > 0 && !s.Keys.HasToolchainFiles(job.Toolchain) {
			complain(job.Name(), "toolchain patterns", "")
		}
	}
	for _, paths := range s.Config.Neutral {
		if s.Keys.Inputs.MatchNothing(paths) {
			complain("a neutral scope", fmt.Sprintf("paths %q", paths), "")
		}
		// Anywhere else, a "!" without effect only makes a job run more often.
		if overruled := s.Keys.Inputs.Overruled(paths); overruled != nil {
			hints = append(hints, fmt.Sprintf("Still neutral, so hidden from builds and tests: %s. As in .gitignore, `!` cannot take "+
				"a file out of a folder that is matched whole; match files instead, as in \"docs/**/*.md\".", text.Names(overruled)))
		}
	}
	return append(hints, p.packageHints()...)
}
