package doctor

import (
	"context"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
)

// checkConfig returns the project, if its config is valid.
func checkConfig(ctx context.Context, check *Check, repo *git.Repo) *project.Project {
	check.Summary = config.FileName
	p, err := project.Load(ctx, repo)
	if err != nil {
		failure := result.AsFailure(err)
		for _, d := range failure.Diagnostics {
			check.found(Problem, failure.NextAction, "%s:%d:%d: %s", d.Path, d.Line, d.Column, d.Message)
		}
		if len(failure.Diagnostics) == 0 {
			check.fail(err)
		}
		return nil
	}
	if p.Config.Detected {
		check.Summary = "no " + config.FileName + ", so the jobs are detected"
	}
	for _, hint := range p.Config.Hints {
		check.found(Warning, "Remove them, unless another version of git discern needs them.", "%s", hint)
	}
	if repo.Root == "" {
		return p
	}
	if unfinished := setupstate.Inspect(repo, p.Config); unfinished != nil {
		check.found(Warning, unfinished.Reminder(), "%s", setupstate.Banner)
	}
	return p
}

// checkTrunk only warns: the gate runs without a trunk, though start and accept do not.
func checkTrunk(ctx context.Context, check *Check, p *project.Project) error {
	trunk, err := p.Trunk(ctx)
	if err != nil {
		return err
	}
	check.Summary = trunk.Name
	if err := trunk.Need(); err != nil {
		check.found(Warning, result.AsFailure(err).NextAction, "%v", err)
	}
	return nil
}
