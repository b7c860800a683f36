package plan

import (
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/pattern"
	"github.com/git-discern/git-discern/internal/text"
)

// patternHints point out the patterns that do not do what their author meant.
func (p *Plan) patternHints() (hints []string) {
	s, jobs := p.Survey, slices.Clone(p.Skipped)
	for _, node := range p.Nodes {
		jobs = append(jobs, node.Job)
	}
	complain := func(owner, key, consequence string) {
		hints = append(hints, fmt.Sprintf("The %s of %s match no file%s. Patterns are in .gitignore syntax, from the worktree's root.", key, owner, consequence))
	}
	for _, job := range jobs {
		if job.Inputs != nil && s.selectsNothing(job.Inputs) {
			complain(job.Name, "inputs", ", so it runs every time")
		}
		if job.Paths != nil && s.selectsNothing(job.Paths) {
			complain(job.Name, "paths", "")
		}
		if job.Standard != nil && job.Standard.Per.Unit != "" && s.selectsNothing(job.Standard.Per.Paths) {
			complain(job.Name, "`per` patterns", "")
		}
		if len(job.Toolchain) > 0 && s.contexts != nil {
			if _, count := s.contexts.toolchain.declared(job.Toolchain); count == 0 {
				complain(job.Name, "toolchain patterns", "")
			}
		}
	}
	for _, paths := range s.Config.Neutral {
		if s.selectsNothing(paths) {
			complain("a neutral scope", fmt.Sprintf("paths %q", paths), "")
		}
		// Anywhere else, a "!" without effect only makes a job run more often.
		var overruled []string
		for i := range s.files().exact().Overruled(pattern.Compile(paths)).All() {
			overruled = append(overruled, s.Tree.Files[i].Path)
		}
		if overruled != nil {
			hints = append(hints, fmt.Sprintf("Still neutral, so hidden from builds and tests: %s. As in .gitignore, `!` cannot take "+
				"a file out of a folder that is matched whole; match files instead, as in \"docs/**/*.md\".", text.Names(overruled)))
		}
	}
	return hints
}
