package plan

import (
	"slices"

	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/project/config"
)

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
