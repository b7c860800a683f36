// Package install knows what a worktree's installs were made for, and whether
// they are what a fresh checkout would get.
package install

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Wanted is what a tree asks to have installed. Each digest is "" if it has nothing to cover.
type Wanted struct {
	// Lockfiles decide what repository.ensure installs: each stack's own, or its
	// manifests if it has none, and the files that the command names. With no such
	// command, they are the lockfiles of the stacks that install into the worktree.
	Lockfiles []string
	// Ensure digests those files and that command.
	Ensure string
	// Setup digests all the commands that ready a worktree, and the files that they
	// name and no stack knows. Nothing else tells what they make, so it is in every key.
	Setup      string
	SetupFiles []string
	// Steps is that part of Setup which runs only once in a worktree.
	Steps string
	// OnlyInstalls says that repository.ensure does nothing but install what Lockfiles list.
	OnlyInstalls bool
	// Whole digests all that decides a fresh install.
	Whole string
}

// WantedBy reads the config's lifecycle commands, and the toolchain's tree.
func WantedBy(c *config.Config, tools *toolchain.Toolchain, env proc.Env) (w Wanted) {
	var manifests []string
	for _, stack := range detect.Stacks() {
		files := tools.Manifests(stack.Name)
		lockfiles := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !stack.HasLockfile(path.Base(file)) && path.Ext(file) != ".txt" })
		if len(lockfiles) == 0 && c.HasOwnEnsure() {
			lockfiles = files
		}
		// The other stacks' tools install what they need as they run.
		if manifests = append(manifests, files...); c.HasOwnEnsure() || stack.Name == detect.Node || stack.Name == detect.Python {
			w.Lockfiles = append(w.Lockfiles, lockfiles...)
		}
	}
	unknownTo := func(commands []string) []string {
		return slices.DeleteFunc(named(commands, tools, env), func(file string) bool { return slices.Contains(manifests, file) })
	}
	commands := c.SetupCommands()
	var ensure []string
	if c.HasOwnEnsure() {
		ensure = c.Repository.Ensure
		w.OnlyInstalls = !slices.ContainsFunc(ensure, doesMoreThanInstall) && len(tools.Of(ensure, "", env, nil).Scripts) == 0
		w.Lockfiles = slices.Concat(w.Lockfiles, unknownTo(ensure), tools.OtherLockfiles)
	}
	if len(w.Lockfiles) > 0 {
		w.Ensure = digest(ensure, w.Lockfiles, tools.Tree)
	}
	if len(c.Worktree.Steps) > 0 {
		w.Steps = digest(nil, unknownTo(c.Worktree.Steps), tools.Tree)
	}
	if len(commands) > 0 && !c.Detected {
		w.SetupFiles = append(unknownTo(commands), tools.OtherLockfiles...)
		w.Setup = digest(commands, w.SetupFiles, tools.Tree)
	}
	w.Whole = digest(append(commands, w.Setup), manifests, tools.Tree)
	return w
}

func doesMoreThanInstall(command string) bool {
	words := slices.DeleteFunc(strings.Fields(command), func(word string) bool { return strings.HasPrefix(word, "-") })
	return !slices.Contains([]string{
		"npm ci", "npm install", "pnpm install", "yarn install", "bun install", "uv sync", "poetry install", "bundle install", "go mod download", "cargo fetch",
	}, strings.Join(words, " "))
}

// named lists the files of the tree that commands run or name. A folder that
// holds a manifest stands for that alone, as in `pip install -e lib`.
func named(commands []string, tools *toolchain.Toolchain, env proc.Env) (files []string) {
	if len(commands) == 0 {
		return nil
	}
	use := tools.Of(commands, "", env, nil)
	for _, name := range slices.Concat(use.Scripts, use.Paths) {
		if _, found := tools.Tree.Find(name); found {
			files = append(files, name)
			continue
		}
		below := tools.Tree.Below(name + "/")
		if !slices.ContainsFunc(below, func(file snapshot.File) bool { return isMarker(path.Base(file.Path)) }) {
			for _, file := range below {
				files = append(files, file.Path)
			}
		}
	}
	return files
}

func isMarker(name string) bool {
	return slices.ContainsFunc(detect.Stacks(), func(s detect.Stack) bool { return slices.Contains(s.Markers, name) })
}

func digest(commands, paths []string, tree *snapshot.Tree) string {
	facts := fmt.Appendf(nil, "%q", commands)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		file, _ := tree.Find(name)
		facts = file.AppendTo(facts)
	}
	return digests.Of(facts)
}
