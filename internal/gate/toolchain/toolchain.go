// Package toolchain digests what jobs run with, without running anything: the
// programs that they name, each stack's runtime and what is installed for it.
// Digests go by content, so the same bytes at another path are the same tool.
package toolchain

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/gate/command"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A Source is where a toolchain is looked for.
type Source struct {
	// Root is the worktree whose installs count. It is empty in a bare repository.
	Root string
	Tree *snapshot.Tree
	// Files reads from Tree.
	Files detect.Files
	Memo  *digests.Memo
	// IsCheckout reports whether a folder is the top of one of the repository's worktrees.
	IsCheckout func(dir string) bool
}

// A Toolchain works out once what several jobs share. It is not safe for concurrent use.
type Toolchain struct {
	Source
	ManifestIndex

	reader   *command.Reader
	uses     map[string]*Use
	programs map[string]string
	stacks   map[string]Found
	folders  map[string]string
	lists    map[string]declared

	onPath                    map[[2]string]string
	commands, implementations map[string]string
	available                 map[string]Programs
}

// A Use is what one job uses.
type Use struct {
	*command.Reading
	Stacks []detect.Stack
	// Digests has those of the programs that are not in the tree, by their names.
	Digests map[string]string
	// Inputs are the files of the tree that count whatever the job's `inputs` say, sorted.
	Inputs []string

	place
}

// A place is where a job's commands run, which decides what a shim leads to.
type place struct {
	// dir is a path from the root, and env what the commands get.
	dir string
	env proc.Env
	// own has the variables that the job sets, joined.
	own string
}

// New takes the index of the source's tree, and looks at nothing yet.
func New(source Source, index ManifestIndex) *Toolchain {
	return &Toolchain{
		Source: source, ManifestIndex: index, uses: map[string]*Use{},
		reader:   &command.Reader{Root: source.Root, Tree: source.Tree, Files: source.Files},
		programs: map[string]string{}, stacks: map[string]Found{}, folders: map[string]string{}, lists: map[string]declared{},
		onPath: map[[2]string]string{}, commands: map[string]string{}, implementations: map[string]string{},
		available: map[string]Programs{},
	}
}

// Of reads commands that run in dir, a clean path from the root, with env and their own variables.
func (t *Toolchain) Of(commands []string, dir string, env proc.Env, own []string) *Use {
	question := strings.Join(slices.Concat([]string{dir}, own, []string{""}, commands), "\x00")
	if use := t.uses[question]; use != nil {
		return use
	}
	if len(own) > 0 {
		env = env.With(own...)
	}
	use := &Use{Reading: t.reader.Read(commands, dir, env), Digests: map[string]string{}, place: place{dir, env, strings.Join(own, "\x00")}}
	stacks, takesAll := t.stacksOf(use.Reading)
	if use.Stacks, use.Inputs = stacks, slices.Clone(use.Scripts); takesAll {
		use.Inputs = append(use.Inputs, t.inLineWith(dir, t.OtherLockfiles)...)
	}
	for _, program := range use.Programs {
		if file, inTree := t.Tree.Find(t.Tree.Resolve(program.Path)); inTree && !filepath.IsAbs(program.Path) {
			use.Inputs = append(use.Inputs, file.Path)
		} else if sum := t.program(program.Path, use.place); sum != "" {
			use.Digests[program.Name] = joinDigests(use.Digests[program.Name], sum)
		}
	}
	for _, name := range use.Paths {
		if _, inTree := t.Tree.Find(name); inTree {
			use.Inputs = append(use.Inputs, name)
		}
	}
	for _, stack := range use.Stacks {
		use.Inputs = append(use.Inputs, t.manifestsFor(dir, stack.Name)...)
	}
	if len(use.Stacks)+len(use.Digests) > 0 {
		use.Inputs = append(use.Inputs, t.managerFilesInTree(dir)...)
	}
	slices.Sort(use.Inputs)
	use.Inputs = slices.Compact(use.Inputs)
	t.uses[question] = use
	return use
}

func joinDigests(earlier, sum string) string {
	if earlier == "" || earlier == sum {
		return sum
	}
	return digests.Of([]byte(earlier + sum))
}

// manifestsFor has all modules' in a go.work, since the highest version that any requires is the one that each gets.
func (t *Toolchain) manifestsFor(dir, stack string) []string {
	near := t.inLineWith(dir, t.manifests[stack])
	if slices.ContainsFunc(near, func(file string) bool { return path.Base(file) == "go.work" }) {
		return t.manifests[stack]
	}
	return near
}

// inLineWith picks the files that lie in dir, below it, or in a folder above it.
func (t *Toolchain) inLineWith(dir string, files []string) []string {
	if dir == "" {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		folder, _ := path.Split(file)
		return !strings.HasPrefix(file, dir+"/") && !strings.HasPrefix(dir+"/", folder)
	})
}

// stacksOf gives a job the stacks of its programs. If any of them could run
// whatever it likes, the job also takes every stack that the tree uses.
func (t *Toolchain) stacksOf(reading *command.Reading) (stacks []detect.Stack, takesAll bool) {
	named, takesAll := map[string]bool{}, reading.Opaque
	for _, program := range reading.Programs {
		stack, isKnown := t.stackOf(program)
		named[stack], takesAll = true, takesAll || !isKnown
	}
	delete(named, "")
	takesAll = takesAll || len(named) == 0
	for _, stack := range detect.Stacks() {
		if named[stack.Name] || takesAll && t.marked[stack.Name] != nil {
			stacks = append(stacks, stack)
		}
	}
	return stacks, takesAll
}

// stackOf returns "" for a program that is known to belong to no stack.
func (t *Toolchain) stackOf(program command.Program) (stack string, isKnown bool) {
	for _, each := range detect.Stacks() {
		if each.Owns(program.Name) {
			return each.Name, true
		}
	}
	switch {
	case strings.Contains("/"+program.Path, "/node_modules/"):
		return detect.Node, true
	case strings.Contains("/"+program.Path, "/.venv/"):
		return detect.Python, true
	case program.Name == "git":
		return "", true
	case program.Path == "" || filepath.IsAbs(program.Path):
		return "", false
	}
	// What a script of the project runs has been read, or its interpreter is among the programs.
	_, inTree := t.Tree.Find(program.Path)
	return "", inTree && command.Interpreter(t.reader.Head(program.Path, longestFirstLine)) != nil
}
