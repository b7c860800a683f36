package install

import (
	"context"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A State is how a worktree's install stands to its files.
type State struct {
	// IsStale says that it was made for other files. Changed names some of those.
	IsStale bool
	Changed []string
	// isDoubtful says that it may rest on more than is known, so that a change of branch should renew it.
	isDoubtful bool
	// adopted is a record to be written for an install that no command here made.
	adopted *Record
}

// IsUpToDate reports whether repository.ensure is known to have nothing to do in a worktree.
func IsUpToDate(ctx context.Context, p *project.Project) bool {
	c, err := view.Scan(ctx, p, view.ScanOptions{NamesOnly: true})
	if err != nil {
		return false
	}
	state := StateOf(c)
	return !state.IsStale && !state.isDoubtful
}

// Adopt remembers which files an install that was made by hand is for.
func (s State) Adopt(admin adminstate.Dirs) {
	if s.adopted != nil {
		s.adopted.write(admin)
	}
}

// StateOf looks at a worktree's install.
func StateOf(c *view.Checkout) State {
	known, command := Read(c.Home().Repo.Admin), EnsureOf(c.Config)
	v := command.in(c)
	if len(command.Run) == 0 {
		v.Setup = c.Infer.HandMade()
	}
	last := known.Of(Ensure)
	if last == nil {
		return stateOfUnknown(c, known, command, v)
	}
	if last.Outcome == result.Failed {
		return State{IsStale: len(command.Run) > 0, Changed: v.Lockfiles}
	}
	mayLackMore := last.Outcome != result.OK && !v.onlyInstalls()
	state := State{isDoubtful: mayLackMore || last.Unobserved != ""}
	for mismatch := range fact.Check(last.Facts, v) {
		if mismatch.Kind == fact.Files && mismatch.Name == infer.DefaultInputs {
			state.isDoubtful = true
			continue
		}
		if state.IsStale = true; mismatch.HasPath() {
			state.Changed = append(state.Changed, mismatch.Label())
		}
	}
	if state.Changed == nil {
		state.Changed = v.Lockfiles
	}
	installed, _ := c.Infer.Toolchain().Installed()
	if len(command.Run) == 0 && installed != known.Installed {
		return adopt(known, v, installed) // It has been installed again.
	}
	isGone := func(name string) bool { return !c.DiskOf(name).Stamp(name).Exists() }
	state.IsStale = state.IsStale || slices.ContainsFunc(known.Tops, isGone)
	state.isDoubtful = state.isDoubtful || installed != known.Installed
	return state
}

// stateOfUnknown is for an install that has not been seen before. Only its age can tell.
func stateOfUnknown(c *view.Checkout, known Record, command Command, v commandView) State {
	hasEnsure := len(command.Run) > 0
	files := slices.Collect(v.Facts.Of(fact.File))
	installed, made := c.Infer.Toolchain().Installed()
	switch {
	case len(files) == 0:
		return State{isDoubtful: true}
	case installed == "":
		return State{IsStale: hasEnsure, Changed: v.Lockfiles}
	case !hasEnsure:
		made += int64(time.Minute) // An installer may write its lockfile last.
	}
	isOlder := func(name string) bool { return c.Disk.Stamp(name).Ctime <= made }
	newer := slices.DeleteFunc(slices.Clone(v.Lockfiles), isOlder)
	if len(newer) > 0 {
		return State{IsStale: true, Changed: newer}
	}
	return adopt(known, v, installed)
}

func adopt(known Record, v commandView, installed string) State {
	known = known.with(&store.Result{Name: Ensure, Outcome: result.Skipped, Facts: v.Facts})
	known.Installed, known.Tops = installed, nil
	return State{isDoubtful: !v.onlyInstalls(), adopted: &known}
}

// OutdatedSteps lists the setup steps that ran on files which have changed since.
func OutdatedSteps(c *view.Checkout) (names []string) {
	if len(c.Config.Worktree.Steps) == 0 {
		return nil
	}
	known := Read(c.Home().Repo.Admin)
	for _, command := range SetupOf(c.Config) {
		last := known.Of(command.Name)
		if !command.IsOnce || last == nil {
			continue
		}
		named := last.Facts.Filter(func(f fact.Fact) bool { return f.Name != infer.DefaultInputs })
		if !fact.Holds(fact.Check(named, command.in(c))) {
			names = append(names, command.Name)
		}
	}
	return names
}
