package plan

import (
	"context"

	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/project/config"
)

// FreshLocal is the local files that a fresh, readied checkout would have.
func (s *Snapshot) FreshLocal(ctx context.Context) (*local.Files, error) {
	home, err := s.Project.Home(ctx)
	if err != nil {
		return nil, err
	}
	return local.Fresh(ctx, s.Project.Repo, s.Config, home, s.Digests)
}

// Usage is what a job's definition tells of the ignored files that it uses.
func (s *Snapshot) Usage(job *config.Job) local.Usage {
	use := s.Keys.Use(job)
	usage := local.Usage{Inputs: job.Inputs, Paths: use.Paths, Artifacts: job.Artifacts}
	for _, stack := range use.Stacks {
		usage.Stacks = append(usage.Stacks, stack.Name)
	}
	for _, program := range use.Programs {
		usage.Programs = append(usage.Programs, program.Name)
	}
	return usage
}

// Differing lists the local files for which a job's pass does not hold here.
func (s *Snapshot) Differing(job *config.Job, seen local.Seen) []string {
	return s.Local.Differing(seen, s.Usage(job))
}
