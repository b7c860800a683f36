package command

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/project/workspace"
)

var (
	packageManagers = setOf("npm pnpm yarn bun")
	// scriptRunners take the names of package scripts.
	scriptRunners = setOf("npm-run-all run-s run-p turbo lerna nx")
	// inMembers are the words with which a package manager runs scripts in other packages.
	inMembers = setOf("-r --recursive -F --filter -w --workspace -ws --workspaces workspace workspaces")
)

const packageJSON = "package.json"

// packageManager takes each argument that names a script for one that runs. If
// none does, the arguments may name a program, as in `pnpm exec tsc` or `yarn tsc`.
func (s *shell) packageManager(args []string) {
	everywhere := false
	for i, arg := range args {
		option, value, hasValue := strings.Cut(arg, "=")
		if !hasValue && i+1 < len(args) {
			value = args[i+1]
		}
		everywhere = everywhere || inMembers[option]
		if slices.Contains([]string{"-C", "--dir", "--prefix", "--cwd"}, option) {
			s.changeDir([]string{value})
		}
	}
	names := args
	if slices.Contains(args, "t") {
		names = append(slices.Clone(args), "test")
	}
	if len(args) == 0 || slices.Contains([]string{"ci", "install", "i"}, args[0]) {
		s.runScripts([]string{"install", "prepare"}, true)
		return
	}
	if at := slices.IndexFunc(args, func(arg string) bool { return arg == "exec" || arg == "dlx" || arg == "x" }); at >= 0 {
		args = args[at+1:]
	} else if s.runScripts(names, everywhere) {
		return
	}
	s.prependToPath("node_modules/.bin")
	s.wrapped(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "run" }))
}

func (s *shell) scriptsAmong(names []string) { s.runScripts(names, true) }

// runScripts follows the named scripts of the nearest package, and maybe of those below it.
func (s *shell) runScripts(names []string, everywhere bool) (found bool) {
	dir, isInside := s.inside(s.dir)
	if !isInside {
		return false
	}
	for ; dir != "."; dir = path.Dir(dir) {
		if _, isPackage := s.Tree.Find(path.Join(dir, packageJSON)); isPackage {
			break
		}
	}
	found = s.runScriptsOf(dir, names)
	if everywhere {
		for _, file := range s.Tree.Below(strings.TrimPrefix(dir+"/", "./")) {
			if strings.HasSuffix(file.Path, "/"+packageJSON) {
				found = s.runScriptsOf(path.Dir(file.Path), names) || found
			}
		}
	}
	return found
}

func (s *shell) runScriptsOf(dir string, names []string) (found bool) {
	manifest := path.Join(dir, packageJSON)
	scripts := s.scriptsIn(manifest)
	for _, script := range slices.Sorted(maps.Keys(scripts)) {
		isNamed := func(name string) bool {
			// A runner takes patterns, such as lint:*.
			matches, _ := path.Match(name, script)
			return matches || script == "pre"+name || script == "post"+name
		}
		if slices.ContainsFunc(names, isNamed) {
			inner := *s
			inner.dir, inner.isForeign = filepath.Join(s.root(), dir), false
			inner.prependToPath("node_modules/.bin")
			inner.inline(scripts[script])
			s.reading.Recipes = append(s.reading.Recipes, Recipe{File: manifest, Name: script, Text: scripts[script]})
			s.reading.Scripts, found = append(s.reading.Scripts, manifest), true
		}
	}
	return found
}

func (r *Reader) scriptsIn(manifest string) map[string]string {
	scripts, known := r.manifests[manifest]
	if _, inTree := r.Tree.Find(manifest); inTree && !known {
		var parsed workspace.PackageJSON
		content, _ := r.Files(manifest)
		// The package manager will say what is wrong with it.
		_ = workspace.DecodePackageJSON(content, &parsed)
		scripts = parsed.Scripts
		r.manifests[manifest] = scripts
	}
	return scripts
}
