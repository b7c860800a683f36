package infer

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A Setup is what is known of an install or setup command before it runs.
type Setup struct {
	// Facts are its definition, and the files that it names or installs from.
	Facts fact.Set
	// Lockfiles has the files that say what is to be installed.
	Lockfiles []string
	// IsInstall says that it only calls package managers, which get the same from any server.
	IsInstall bool
	// IsReadable says that Facts has all that it reads: it runs nothing of the project's own.
	IsReadable bool
}

// SetupOf reads some of the commands that ready a worktree.
func (in *Inferrer) SetupOf(commands []string) Setup {
	tools := in.Toolchain()
	use := tools.Of(commands, "", in.source.Env, nil)
	s := Setup{IsInstall: !slices.ContainsFunc(commands, doesMoreThanInstall)}
	s.IsReadable = len(use.Programs) == 0 && !use.Opaque
	if s.IsInstall {
		s.IsReadable = !in.hasInstallScripts()
	}
	files := slices.Concat(in.named(use), tools.OtherLockfiles)
	for _, stack := range use.Stacks {
		files = append(files, tools.Manifests(stack.Name)...)
	}
	files = sortedSet(files)
	isOther := func(name string) bool { return !detect.IsLockfile(path.Base(name)) }
	s.Lockfiles = slices.DeleteFunc(slices.Clone(files), isOther)
	var definition fields
	definition.list("run", commands)
	s.Facts = fact.NewSet(append(in.factsOf(files), setting(Definition, definition))...)
	return s
}

// HandMade is what an install that no command of the project made is for: the lockfiles of the stacks
// that install into the worktree. The other stacks' tools install what they need as they run.
func (in *Inferrer) HandMade() (s Setup) {
	for _, stack := range []string{detect.Node, detect.Python} {
		for _, name := range in.Toolchain().Manifests(stack) {
			if detect.IsLockfile(path.Base(name)) || path.Ext(name) == ".txt" {
				s.Lockfiles = append(s.Lockfiles, name)
			}
		}
	}
	s.Facts = fact.NewSet(in.factsOf(s.Lockfiles)...)
	return s
}

func (in *Inferrer) factsOf(files []string) (facts []fact.Fact) {
	for _, name := range files {
		file, _ := in.source.Tree.Find(name)
		facts = append(facts, fact.Fact{Kind: fact.File, Name: name, State: file.State()})
	}
	return facts
}

func doesMoreThanInstall(command string) bool {
	words := slices.DeleteFunc(strings.Fields(command), func(word string) bool { return strings.HasPrefix(word, "-") })
	return !slices.Contains([]string{
		"npm ci", "npm install", "pnpm install", "yarn install", "bun install", "uv sync", "poetry install",
		"bundle install", "composer install", "go mod download", "cargo fetch", "dotnet restore",
	}, strings.Join(words, " "))
}

// hasInstallScripts reports whether installing runs the project's own code.
func (in *Inferrer) hasInstallScripts() bool {
	return slices.ContainsFunc(in.Toolchain().Manifests(detect.Node), func(name string) bool {
		if path.Base(name) != "package.json" {
			return false
		}
		content, _ := in.source.Files(name)
		return slices.ContainsFunc([]string{`install"`, `prepare"`}, func(script string) bool {
			return bytes.Contains(content, []byte(script))
		})
	})
}

// digestSetup covers all the commands that ready a worktree, and the files that they name and no stack knows.
// Nothing else tells a job that is not watched what they made.
func (in *Inferrer) digestSetup() string {
	commands := in.source.Config.SetupCommands()
	if len(commands) == 0 {
		return fact.Absent
	}
	tools := in.Toolchain()
	files := slices.Concat(in.named(tools.Of(commands, "", in.source.Env, nil)), tools.OtherLockfiles)
	for _, stack := range detect.Stacks() {
		files = slices.DeleteFunc(files, func(file string) bool { return slices.Contains(tools.Manifests(stack.Name), file) })
	}
	var f fields
	f.list("run", commands)
	f.text("files", in.Inputs.digestPaths(sortedSet(files)))
	return digests.Of(f)
}

// named lists the files of the tree that commands run or name. A folder that
// holds a manifest stands for that alone, as in `pip install -e lib`.
func (in *Inferrer) named(use *toolchain.Use) (files []string) {
	for _, name := range slices.Concat(use.Scripts, use.Paths) {
		if _, found := in.source.Tree.Find(name); found {
			files = append(files, name)
			continue
		}
		below := in.source.Tree.Below(name + "/")
		if !slices.ContainsFunc(below, isManifest) {
			for _, file := range below {
				files = append(files, file.Path)
			}
		}
	}
	return files
}

func isManifest(file snapshot.File) bool {
	return slices.ContainsFunc(detect.Stacks(), func(s detect.Stack) bool {
		return slices.Contains(s.Markers, path.Base(file.Path))
	})
}
