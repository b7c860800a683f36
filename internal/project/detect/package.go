package detect

import (
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/project/workspace"
)

const packageJSON = "package.json"

// A Package is a package.json.
type Package struct {
	Dir     string
	Scripts Scripts

	manifest workspace.PackageJSON
}

func readPackage(files Files, dir string) (p Package, err error) {
	err = workspace.DecodePackageJSON([]byte(files.text(path.Join(dir, packageJSON))), &p.manifest)
	// A value of another type spoils nothing else.
	if _, isOfType := errors.AsType[*json.UnmarshalTypeError](err); isOfType {
		err = nil
	}
	p.Dir, p.Scripts = dir, Scripts(p.manifest.Scripts)
	return p, err
}

// A NodeProject is the root's package, and the members of its workspace.
type NodeProject struct {
	Root    Package
	Members []Package
	// Manager is npm, pnpm, yarn or bun.
	Manager string

	// isAll says that the tree's workspaces have no other members.
	isAll bool
}

// ReadNode fails if the root has no package.json that can be read.
func ReadNode(t Tree) (n NodeProject, err error) {
	if n.Root, err = readPackage(t.Files, workspace.Root); err != nil {
		return n, err
	}
	n.Manager = n.Root.manager(t.Files)
	if n.Root.isWorkspace(t.Files) {
		var dirs []string
		dirs, n.isAll = t.members(workspace.Node)
		for _, dir := range dirs {
			if member, err := readPackage(t.Files, dir); err == nil && dir != workspace.Root {
				n.Members = append(n.Members, member)
			} else {
				n.isAll = false
			}
		}
	}
	return n, nil
}

var nodeLockfiles = map[string][]string{
	"pnpm": {"pnpm-lock.yaml"}, "yarn": {"yarn.lock"}, "bun": {"bun.lock", "bun.lockb"}, "npm": {"package-lock.json", "npm-shrinkwrap.json"},
}

// manager is the one that the manifest names, or else the one whose lockfile is there.
func (p Package) manager(files Files) string {
	if name, _, _ := strings.Cut(p.manifest.PackageManager, "@"); nodeLockfiles[name] != nil {
		return name
	}
	for _, name := range []string{"pnpm", "yarn", "bun", "npm"} {
		if files.has(nodeLockfiles[name]...) {
			return name
		}
	}
	if files.has("pnpm-workspace.yaml") {
		return "pnpm"
	}
	return "npm"
}

func (p Package) isWorkspace(files Files) bool {
	return p.manifest.Workspaces != nil || files.mention("packages", "pnpm-workspace.yaml")
}

// Scripts are those of a package.json, by name.
type Scripts map[string]string

// Has is false for the test script that `npm init` writes.
func (s Scripts) Has(name string) bool {
	return s[name] != "" && !strings.Contains(s[name], "no test specified")
}

// calls lists the scripts that one runs by name or by pattern.
func (s Scripts) calls(name string) (called []string) {
	for _, words := range simpleCommands(s[name]) {
		runner := slices.IndexFunc(words, func(word string) bool {
			return hasAny([]string{word}, "npm pnpm yarn bun --run run-s run-p npm-run-all npm-run-all2 concurrently")
		})
		if runner < 0 || isForMembers(words) || hasAny(words, "exec dlx x "+memberFilters) {
			continue
		}
		takesMany := !hasAny(words[runner:runner+1], "npm pnpm yarn bun --run")
		for _, word := range words[runner+1:] {
			if strings.HasPrefix(word, "-") || word == "run" || word == "run-script" {
				continue
			}
			called = append(called, s.matching(strings.TrimPrefix(strings.TrimPrefix(word, "pnpm:"), "npm:"))...)
			if !takesMany {
				break
			}
		}
	}
	return called
}

// matching takes a name, a pattern of npm-run-all, or one of pnpm's /expressions/.
func (s Scripts) matching(word string) (names []string) {
	expression, isExpression := strings.CutPrefix(word, "/")
	switch {
	case s[word] != "":
		return []string{word}
	case isExpression && strings.HasSuffix(expression, "/"):
		expression = strings.TrimSuffix(expression, "/")
	case strings.Contains(word, "*"):
		expression = "^" + strings.NewReplacer(`\*\*`, ".*", `\*`, "[^:]*").Replace(regexp.QuoteMeta(word)) + "$"
	default:
		return nil
	}
	matcher, err := regexp.Compile(expression)
	for name := range s {
		if err == nil && matcher.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

// text is the named scripts, and all that they call.
func (s Scripts) text(names ...string) string {
	var all strings.Builder
	for _, name := range reach(names, s.calls) {
		all.WriteString(s[name] + "\n")
	}
	return all.String()
}

// Rewrites reports whether the script, or one that it calls, is known to rewrite files.
func (s Scripts) Rewrites(name string) bool { return Rewrites(s.text(name)) }

// Runs reports whether the script, or one that it calls, runs a program.
func (s Scripts) Runs(name, program string) bool { return hasAny(shellWords(s.text(name)), program) }

// whyUnfit says why a script that is there cannot be a check, or is "".
func (s Scripts) whyUnfit(name string) string {
	switch all := s.text(name); {
	case Rewrites(all):
		return "it rewrites files"
	case watches(all):
		return "it keeps watching"
	}
	return ""
}

const memberFilters = "--filter -F -w --workspace workspace --scope -C --prefix --cwd --affected --since"

// isForMembers reports whether a command runs something in every member of the workspace.
func isForMembers(words []string) bool {
	if at := slices.IndexFunc(words, func(word string) bool { return word == "--filter" || word == "--filter=*" }); at >= 0 {
		return words[at] != "--filter" || at+1 < len(words) && words[at+1] == "*"
	}
	isFiltered := slices.ContainsFunc(words, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return hasAny([]string{flag}, memberFilters)
	})
	return !isFiltered && (hasAny(words, "turbo lerna run-many workspaces --workspaces -ws --ws") || hasAny(words, "pnpm") && hasAny(words, "-r --recursive recursive"))
}

// handsOn lists the words of the commands that a script runs in every member. Their scripts are among them.
func (s Scripts) handsOn(names ...string) (all []string) {
	for _, words := range simpleCommands(s.text(names...)) {
		if isForMembers(words) {
			all = append(all, words...)
		}
	}
	return all
}

// handsTo is handsOn for the commands whose filters take in one member, by a pattern of names.
func (s Scripts) handsTo(member Package, names ...string) (all []string) {
	for _, words := range simpleCommands(strings.ReplaceAll(s.text(names...), "--filter=", "--filter ")) {
		isTaken, isNarrowed := false, false
		for i, word := range words[1:] {
			if hasAny(words[i:i+1], "--filter -F") {
				matches, _ := path.Match(word, member.manifest.Name)
				isTaken, isNarrowed = isTaken || matches, isNarrowed || word[0] == '!'
			}
		}
		if isTaken && !isNarrowed {
			all = append(all, words...)
		}
	}
	return all
}
