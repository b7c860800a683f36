package githooks

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// Named returns the slots of the named hooks.
func (s *Inventory) Named(names []string) []Slot {
	return slices.DeleteFunc(slices.Clone(s.Slots), func(slot Slot) bool { return !slices.Contains(names, slot.Name) })
}

// Declare makes the slots of the hooks in a config's [hooks] run those commands, once they are written.
func (s *Inventory) Declare(c *config.Config) {
	for i, slot := range s.Slots {
		if c.HookCommands(slot.Name) == nil || slot.script == slot.withCommands {
			continue
		}
		s.Slots[i].script = slot.withCommands
		if slot.State == Installed {
			s.Slots[i].State = Outdated
		}
	}
}

// InstallPlan fills the slots: all of them, or none if one is someone else's.
func (s *Inventory) InstallPlan(slots []Slot) (effect.Plan, error) {
	slots = slices.DeleteFunc(slices.Clone(slots), func(slot Slot) bool { return slot.RunsFromConfig() && !slot.State.IsOwn() })
	if len(slots) == 0 {
		return nil, nil
	}
	const nameFolder = "See what set it with `git config --show-origin core.hooksPath`, and unset it or name a folder there."
	if s.Dir == "" {
		return nil, result.Fail(result.ForeignHook, "core.hooksPath is empty, so Git runs no hook from a folder").Next(nameFolder)
	}
	if info, err := os.Stat(s.Dir); err == nil && !info.IsDir() {
		return nil, result.Fail(result.ForeignHook, "Git looks for hooks in %s, which is no folder, so it runs none", s.Dir).Next(nameFolder)
	}
	var plan effect.Plan
	var foreign []Slot
	needsPath := false
	for _, slot := range slots {
		switch slot.State {
		case Foreign:
			foreign = append(foreign, slot)
		case Absent, Outdated, Disabled, StockLFS:
			plan, needsPath = append(plan, slot.write()), true
		case Installed:
			needsPath = true
		case Chained:
		}
	}
	if len(foreign) > 0 {
		return nil, s.refuse(foreign)
	}
	if path := pathToSave(); needsPath && path != s.SavedPath {
		plan = slices.Insert(plan, 0, effect.Effect{
			Summary: "save this PATH for the hooks, as the Git setting discern.hookPath", Targets: settingsTarget(s.repo),
			Apply: func(ctx context.Context) error { return s.repo.Set(ctx, pathSetting, path) },
		})
	}
	return plan, nil
}

// RemovalPlan removes the suite's own hooks and their setting. It leaves a hook
// that someone wrote or edited, and a folder that other repositories share.
func RemovalPlan(ctx context.Context, repo *git.Repo) (effect.Plan, error) {
	s, err := Inspect(ctx, repo)
	if err != nil {
		return nil, err
	}
	var plan effect.Plan
	for _, slot := range slices.Concat(s.Slots, s.Bypassed) {
		if slot.State.IsOwn() {
			plan = append(plan, slot.remove(s.usesLFS))
		}
	}
	if s.SavedPath != "" {
		plan = append(plan, effect.Effect{
			Summary: "remove the Git setting discern.hookPath", Targets: settingsTarget(repo),
			Apply: func(ctx context.Context) error { return repo.Unset(ctx, pathSetting) },
		})
	}
	return plan, nil
}

func (s Slot) content() string { return seal(s.script + keepDisplaced(s.displaced)) }

func (s Slot) write() effect.Effect {
	summary := "write the hook " + s.Path
	if s.State == StockLFS {
		summary += ", in place of that of Git LFS"
	}
	return s.replace(summary, s.content())
}

// remove leaves a repository that uses Git LFS with a hook that uploads.
func (s Slot) remove(usesLFS bool) effect.Effect {
	stock := s.displaced
	if stock == "" && usesLFS && s.Name == prePush {
		stock = plainLFSHook
	}
	if stock != "" {
		return s.replace("give the hook "+s.Path+" back to Git LFS", stock)
	}
	return effect.Effect{
		Summary: "remove the hook " + s.Path, Targets: []adminstate.Target{effect.File(s.Path)},
		Apply: func(context.Context) error { return os.Remove(s.Path) },
	}
}

func (s Slot) replace(summary, content string) effect.Effect {
	return effect.Effect{
		Summary: summary, Targets: []adminstate.Target{effect.File(s.Path)},
		Apply: func(context.Context) error {
			if err := os.MkdirAll(filepath.Dir(s.Path), 0o777); err != nil {
				return err
			}
			_ = atomicfile.RemoveLeftovers(s.Path)
			return atomicfile.Write(s.Path, []byte(content), 0o755)
		},
	}
}

func settingsTarget(repo *git.Repo) []adminstate.Target {
	return []adminstate.Target{effect.File(repo.SettingsFile())}
}

// pathToSave finds this install and the jobs' programs as they are found now.
func pathToSave() string {
	var dirs []string
	for _, dir := range suite.SearchDirs() {
		// Git puts its own folder on the PATH of every hook and subcommand.
		if dir != os.Getenv("GIT_EXEC_PATH") && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}
