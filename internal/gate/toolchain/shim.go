package toolchain

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/gate/command"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// managerFiles choose the versions of any tools, for asdf and mise.
var managerFiles = []string{".tool-versions", "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml", ".config/mise/config.toml"}

// A shim is a program that a version manager puts in place of the real one.
type shim struct {
	path string
	env  proc.Env
	// choices are the texts that choose a version, the weightiest first.
	choices []string
}

// shimAt returns nil for a program that is the real thing. A runtime that is a
// shell script is taken for a shim wherever it lies.
func (t *Toolchain) shimAt(program string, from place) *shim {
	dir, name := filepath.Dir(program), filepath.Base(program)
	target, _ := os.Readlink(program)
	stack := slices.IndexFunc(detect.Stacks(), func(s detect.Stack) bool { return s.Owns(name) })
	isRust := stack >= 0 && detect.Stacks()[stack].Name == detect.Rust
	switch {
	case filepath.Base(dir) == "shims", filepath.Base(target) == "mise", filepath.Base(target) == "volta-shim":
	case slices.Contains([]string{"mise", "asdf", "pyenv", "rbenv", "volta", "rustup", "nvm.sh"}, name):
	case isRust && digests.Stat(filepath.Join(dir, "rustup")).IsFile():
	case stack >= 0 && slices.Contains(detect.Stacks()[stack].Runtimes, name) && command.IsShell(command.Interpreter(t.reader.Head(program, longestFirstLine))):
	default:
		return nil
	}
	s := &shim{path: program, env: from.env}
	stacks := detect.Stacks()
	if stack >= 0 {
		stacks = stacks[stack : stack+1]
	}
	s.addVariables()
	s.addFiles(t.versionFiles(stacks, from))
	s.addFiles(s.globalFiles(isRust))
	return s
}

func (s *shim) addVariables() {
	for _, variable := range slices.Sorted(slices.Values(s.env)) {
		name, value, _ := strings.Cut(variable, "=")
		manager, _, _ := strings.Cut(name, "_")
		if strings.HasSuffix(name, "_VERSION") && slices.Contains([]string{"PYENV", "RBENV", "NODENV", "GOENV", "ASDF", "MISE"}, manager) {
			s.choices = append(s.choices, value)
		}
	}
}

// addFiles leaves out a text that it has, so that a worktree inside another sees what that one sees.
func (s *shim) addFiles(paths []string) {
	const longest = 1 << 20
	for _, path := range paths {
		if stamp := digests.Stat(path); stamp.IsFile() && stamp.Size <= longest {
			if content, _ := os.ReadFile(path); !slices.Contains(s.choices, string(content)) {
				s.choices = append(s.choices, string(content))
			}
		}
	}
}

// versionFiles lists where a version may be chosen, from a job's folder up, and in the home folder.
func (t *Toolchain) versionFiles(stacks []detect.Stack, from place) (paths []string) {
	names, dirs := slices.Clone(managerFiles), []string{}
	for _, stack := range stacks {
		names = append(names, stack.VersionFiles...)
	}
	for _, dir := range append(t.upFrom(from.dir), from.env.Get("HOME")) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
			for _, name := range names {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	// A package may choose a version of its own, in a file that Git ignores.
	for _, ignored := range t.Tree.Ignored {
		if slices.Contains(names, path.Base(ignored)) {
			paths = append(paths, filepath.Join(t.Root, ignored))
		}
	}
	return paths
}

// upFrom lists a folder of the worktree and all those above it, as absolute paths.
func (t *Toolchain) upFrom(start string) (dirs []string) {
	for dir := t.absolute(start); t.Root != "" && !slices.Contains(dirs, dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// managerFilesInTree picks those that hold in dir.
func (t *Toolchain) managerFilesInTree(dir string) (files []string) {
	for ; ; dir = path.Dir(dir) {
		for _, name := range managerFiles {
			if file, found := t.Tree.Find(path.Join(dir, name)); found {
				files = append(files, file.Path)
			}
		}
		if dir == "" || dir == "." {
			return files
		}
	}
}

// globalFiles are where each manager keeps the user's own choice.
func (s *shim) globalFiles(isRust bool) []string {
	home, name := s.env.Get("HOME"), filepath.Base(s.path)
	in := func(variable, usual string) string { return cmp.Or(s.env.Get(variable), filepath.Join(home, usual)) }
	if isRust {
		rustup := in("RUSTUP_HOME", ".rustup")
		return slices.Concat([]string{rustup + "/settings.toml"}, glob(rustup, "update-hashes/*"), glob(rustup, "toolchains/*/lib/rustlib/components"))
	}
	files := []string{prefixOf(s.path) + "/version", in("XDG_CONFIG_HOME", ".config") + "/mise/config.toml", s.env.Get("MISE_GLOBAL_CONFIG_FILE")}
	volta := in("VOLTA_HOME", ".volta") + "/tools/user/"
	files = append(files, volta+"bins/"+name+".json")
	switch stack := slices.IndexFunc(detect.Stacks(), func(s detect.Stack) bool { return s.Owns(name) }); {
	case name == "nvm.sh":
		files = append(files, filepath.Dir(s.path)+"/alias/default")
	case stack < 0:
	case detect.Stacks()[stack].Name == detect.Node:
		files = append(files, volta+"platform.json", in("NVM_DIR", ".nvm")+"/alias/default", in("NODENV_ROOT", ".nodenv")+"/version")
	case detect.Stacks()[stack].Name == detect.Python:
		files = append(files, in("PYENV_ROOT", ".pyenv")+"/version")
	case detect.Stacks()[stack].Name == detect.Ruby:
		files = append(files, in("RBENV_ROOT", ".rbenv")+"/version")
	}
	return files
}

// glob takes dir as it is, whatever characters it holds.
func glob(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, found := range paths {
		paths[i] = filepath.Join(dir, found)
	}
	return paths
}

// real finds the programs that the weightiest choice names, where pyenv, asdf
// and their kin install them. With no such choice, a shim runs the next on PATH.
func (s *shim) real() []string {
	name, manager := filepath.Base(s.path), prefixOf(s.path)
	installed := slices.Concat(glob(manager, "versions/*"), glob(manager, "installs/*/*"))
	for _, choice := range s.choices {
		var chosen []string
		words := strings.FieldsFunc(choice, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'=:,[]", r) })
		for _, dir := range installed {
			version, program := filepath.Base(dir), filepath.Join(dir, "bin", name)
			isNamed := slices.ContainsFunc(words, func(word string) bool { return version == word || strings.HasPrefix(version, word+".") })
			if isNamed && digests.Stat(program).IsFile() {
				chosen = append(chosen, program)
			}
		}
		if chosen != nil {
			return chosen
		}
		if slices.Equal(words, []string{"system"}) {
			break
		}
	}
	others := slices.DeleteFunc(filepath.SplitList(s.env.Get("PATH")), func(dir string) bool { return filepath.Clean(dir) == filepath.Dir(s.path) })
	if next, found := (proc.Env{"PATH=" + strings.Join(others, ":")}).LookPath(name, "/"); found && filepath.Base(filepath.Dir(s.path)) == "shims" {
		return []string{next}
	}
	return nil
}

// behind digests a shim, what chooses for it, and what it leads to.
func (t *Toolchain) behind(s *shim) string {
	question := fmt.Sprintf("%s %q", s.path, s.choices)
	if _, known := t.programs[question]; !known {
		facts := fmt.Appendf(nil, "%s %q", t.content(s.path), s.choices)
		for _, program := range s.real() {
			facts = fmt.Append(facts, " ", t.content(program))
		}
		t.programs[question] = digests.Of(facts)
	}
	return t.programs[question]
}
