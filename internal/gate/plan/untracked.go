package plan

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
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

// Clues are what a job's definition tells of the ignored files that it uses.
func (s *Snapshot) Clues(job *config.Job) local.Clues {
	use := s.Keys.Use(job)
	clues := local.Clues{Inputs: job.Inputs, Paths: use.Paths, Artifacts: job.Artifacts}
	for _, stack := range use.Stacks {
		clues.Stacks = append(clues.Stacks, stack.Name)
	}
	for _, program := range use.Programs {
		clues.Programs = append(clues.Programs, program.Name)
	}
	return clues
}

// Differing lists the local files for which a job's pass does not hold here.
func (s *Snapshot) Differing(job *config.Job, seen local.Seen) []string {
	return s.Local.Differing(seen, s.Clues(job))
}

// Foreign lists the installs of some jobs that lead into another checkout.
func (s *Snapshot) Foreign(jobs []*config.Job) (all []toolchain.Foreign) {
	for _, job := range jobs {
		for _, foreign := range s.Keys.Foreign(job) {
			if !slices.Contains(all, foreign) {
				all = append(all, foreign)
			}
		}
	}
	return all
}

// InstallIsStale reports whether the worktree's install was made for other lockfiles.
func (s *Snapshot) InstallIsStale() bool {
	return s.Install.IsStale(s.Keys.Wanted(), s.Keys.Toolchain(), s.Config.HasOwnEnsure())
}

// InstallIsFresh reports whether the worktree's install may stand for the one
// that a fresh checkout of the snapshot's commit would get.
func (s *Snapshot) InstallIsFresh() bool {
	admin, wanted := s.Project.Repo.Admin, s.Keys.Wanted()
	installed, _ := s.Keys.Toolchain().Installed()
	switch {
	case installed == "":
		// The main checkout never runs the commands that only new worktrees get.
		return len(s.Config.Worktree.Steps)+len(s.Config.Worktree.Ensure) == 0 || install.IsFresh(admin, wanted, "")
	case wanted.Setup != "":
		return install.IsFresh(admin, wanted, installed)
	}
	// With no command to make another, the user's own is all there is to go by.
	return install.IsFresh(admin, wanted, installed) || install.Read(admin).For == wanted.Ensure
}
