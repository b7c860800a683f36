package doctor

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/setup/githooks"
)

// checkHooks takes an absent hook, or someone else's, for a choice.
func checkHooks(ctx context.Context, check *Check, repo *git.Repo) error {
	inventory, err := githooks.Inspect(ctx, repo)
	if err != nil {
		return err
	}
	var active []string
	for _, slot := range inventory.Slots {
		if slot.State.IsOwn() {
			active = append(active, slot.Name)
			checkOwnHook(check, slot, inventory.SavedPath)
		} else if slot.State == githooks.Chained {
			active = append(active, slot.Name+" (chained)")
			checkChainedHook(check, slot)
		}
		active = append(active, checkConfigHooks(check, slot)...)
	}
	check.Summary = cmp.Or(strings.Join(active, ", "), "none; `git discern setup hooks` installs pre-push")
	checkPushHook(check, inventory)
	checkHookCommands(check, inventory, repo)
	for _, slot := range inventory.Bypassed {
		switch {
		case inventory.Named([]string{slot.Name})[0].IsActive():
		case inventory.Dir == "":
			check.found(Problem, "See what set it with `git config --show-origin core.hooksPath`, and unset it there.",
				"%s never runs, since core.hooksPath is empty", slot.Path)
		default:
			check.found(Problem, reinstall(slot), "%s never runs, since Git looks for hooks in %s", slot.Path, inventory.Dir)
		}
	}
	return nil
}

func checkHookCommands(check *Check, inventory *githooks.Inventory, repo *git.Repo) {
	declared, _ := githooks.Declared(repo) // The check of the config reports what is wrong with it.
	for _, slot := range inventory.Slots {
		if declared.HookCommands(slot.Name) != nil && !slot.RunsCommands() {
			check.found(Warning, slot.HowToRunCommands(), "the %s commands of [hooks] never run", slot.Name)
		}
	}
}

// checkConfigHooks returns a label for each config hook that runs.
func checkConfigHooks(check *Check, slot githooks.Slot) (labels []string) {
	for _, hook := range slot.ConfigHooks {
		if hook.WhyOff == "" {
			labels = append(labels, slot.Name+" (config: "+hook.Name+")")
		}
	}
	for _, hook := range slot.CalledByConfig() {
		if hook.WhyOff != "" && !slot.IsActive() {
			check.found(Warning, reinstall(slot), "the config hook %s never runs, since %s", hook.Name, hook.WhyOff)
		} else if _, err := suite.Locate(slot.Tool); err != nil && hook.WhyOff == "" {
			check.found(Problem, "Install the package "+slot.Tool+".", "the config hook %s fails, since %v", hook.Name, err)
		}
	}
	return labels
}

// checkPushHook finds a push that would go ungated, or without its large files.
func checkPushHook(check *Check, inventory *githooks.Inventory) {
	push := inventory.Push()
	if starved := push.Starvation(); starved != nil {
		check.found(Problem, starved.Fix(), "%s", starved)
	}
	if file := inventory.LacksLFSUpload(); file != "" {
		check.found(Problem, inventory.HowToUpload(), "this repository uses Git LFS, and %s does not upload its objects", file)
	}
	if push.State == githooks.StockLFS && inventory.SavedPath != "" && !slices.ContainsFunc(inventory.Slots, githooks.Slot.IsActive) {
		check.found(Warning, reinstall(push), "Git LFS has written its own hook over %s, so pushes are not gated", push.Path)
	}
}

func checkOwnHook(check *Check, slot githooks.Slot, savedPath string) {
	_, onSavedPath := suite.FindExecutable(slot.Tool, filepath.SplitList(savedPath))
	_, onPath := suite.FindExecutable(slot.Tool, filepath.SplitList(os.Getenv("PATH")))
	_, missing := suite.Locate(slot.Tool)
	switch {
	case slot.State == githooks.Disabled:
		check.found(Problem, reinstall(slot), "%s is not executable, so Git skips it", slot.Path)
	case !onSavedPath && missing != nil:
		check.found(Problem, "Install the package "+slot.Tool+", or remove the hook: rm "+text.ShellQuote(slot.Path),
			"the %s hook fails, since %v", slot.Name, missing)
	case !onSavedPath && !onPath:
		check.found(Problem, reinstall(slot), "the %s hook fails, since %s is not on its PATH", slot.Name, slot.Tool)
	case !onSavedPath:
		check.found(Warning, reinstall(slot), "the %s hook may not find %s under a GUI's short PATH", slot.Name, slot.Tool)
	case slot.State == githooks.Outdated:
		check.found(Warning, reinstall(slot), "%s is from another release", slot.Path)
	}
}

func checkChainedHook(check *Check, slot githooks.Slot) {
	if info, err := os.Stat(slot.Path); err == nil && info.Mode()&0o100 == 0 {
		check.found(Problem, "Run: chmod +x "+text.ShellQuote(slot.Path), "%s is not executable, so Git skips it", slot.Path)
	}
	if slot.IsOverwrittenByLFS() {
		check.found(Problem, "Have husky write it again: npx husky", "Git LFS has written its own hook over husky's %s, so yours never runs", slot.Path)
	}
	if _, err := suite.Locate(slot.Tool); err != nil {
		check.found(Problem, "Install the package "+slot.Tool+".", "the %s hook fails, since %v", slot.Name, err)
	}
}

func reinstall(slot githooks.Slot) string { return "Run: git discern setup hooks " + slot.Name }
