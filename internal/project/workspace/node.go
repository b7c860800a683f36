package workspace

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type pnpmWorkspace struct{ Packages []string }

func nodeMembers(files Files) ([]string, error) {
	globs, source, err := readNodeGlobs(files)
	if err != nil || len(globs) == 0 {
		return nil, err
	}
	for _, glob := range globs {
		if strings.Contains(glob, "(") {
			return nil, invalidManifest(source, fmt.Errorf("the pattern %q has a group in brackets; write {a,b}, or one pattern for each", glob))
		}
	}
	isHidden := func(name string) bool {
		// As in a shell, only a pattern that spells the dot matches such a folder.
		isSpelled := func(glob string) bool { return strings.Contains("/"+glob, "/"+name) }
		return name == "node_modules" || name == "bower_components" || name[0] == '.' && name != Root && !slices.ContainsFunc(globs, isSpelled)
	}
	dirs := matching(files.holding("package.json"), globs)
	return slices.DeleteFunc(dirs, func(dir string) bool {
		// The root's scripts are those of the whole workspace.
		isRoot := dir == Root && !slices.Contains(globs, ".") && !slices.Contains(globs, "./")
		return isRoot || slices.ContainsFunc(strings.Split(dir, "/"), isHidden)
	}), nil
}

func readNodeGlobs(files Files) (globs []string, source string, err error) {
	const pnpmFile = "pnpm-workspace.yaml"
	pnpm, err := decodeRoot(files, pnpmFile, func(content []byte, into *pnpmWorkspace) error { return yaml.Unmarshal(content, into) })
	if err != nil || pnpm.Packages != nil {
		// To pnpm an exclusion holds wherever it stands.
		isExclusion := func(glob string) bool { return strings.HasPrefix(glob, "!") }
		globs = slices.DeleteFunc(slices.Clone(pnpm.Packages), isExclusion)
		return append(globs, slices.DeleteFunc(pnpm.Packages, func(glob string) bool { return !isExclusion(glob) })...), pnpmFile, err
	}
	root, err := decodeRoot(files, "package.json", DecodePackageJSON)
	return root.Workspaces, "package.json", err
}

func linkNode(files Files, dirs []string, to *links) error {
	manifests, err := decodeAll(files, append([]string{Root}, dirs...), "package.json", DecodePackageJSON)
	if err != nil {
		return err
	}
	n := nodePackages{manifests: manifests, named: map[string][]string{}}
	for _, dir := range dirs {
		if manifest := manifests[dir]; manifest != nil {
			n.named[manifest.Name] = append(n.named[manifest.Name], dir)
		}
	}
	var ofRoot []string
	n.dependencies(Root, func(dir string, _ strength) { ofRoot = append(ofRoot, dir) })
	for _, from := range dirs {
		n.dependencies(from, func(dir string, how strength) { to.add(from, dir, how) })
		// What the root depends on, such as a shared lint config, resolves from every package.
		for _, dir := range ofRoot {
			to.add(from, dir, reads)
		}
	}
	return nil
}

type nodePackages struct {
	manifests map[string]*PackageJSON
	named     map[string][]string
}

func (n nodePackages) dependencies(from string, found func(dir string, how strength)) {
	m := n.manifests[from]
	if m == nil {
		return
	}
	add := func(listed map[string]string, most strength) {
		for name, spec := range listed {
			dirs, how := n.resolve(from, name, spec)
			for _, dir := range dirs {
				found(dir, min(how, most))
			}
		}
	}
	add(m.Dependencies, needs)
	add(m.DevDependencies, needs)
	add(m.OptionalDependencies, needs)
	add(m.PeerDependencies, prefers)
}

// resolve finds where a dependency leads. A range that the package manager may
// fill from the registry still counts, since a needless run is the lesser harm.
func (n nodePackages) resolve(from, name, spec string) ([]string, strength) {
	protocol, rest, hasProtocol := strings.Cut(spec, ":")
	switch {
	case protocol == "file" || protocol == "link" || protocol == "portal":
		return []string{resolve(from, rest)}, needs
	case protocol == "workspace" && strings.HasPrefix(rest, "."):
		return []string{resolve(from, rest)}, needs
	case protocol == "workspace":
		return n.named[aliased(name, rest)], needs
	case protocol == "npm":
		return n.named[aliased(name, rest)], prefers
	case strings.HasPrefix(spec, "."):
		return []string{resolve(from, spec)}, needs
	case hasProtocol && protocol != "catalog" || strings.Contains(spec, "/"):
		return nil, 0 // It is a URL, or a repository on a Git host.
	}
	dirs := n.named[name]
	if wanted := major(spec); len(dirs) == 1 && wanted != "" && wanted != major(n.manifests[dirs[0]].Version) {
		return dirs, prefers // Most likely it is an earlier release of that package.
	}
	return dirs, needs
}

// aliased returns the package that "other@^1" names, and name for a plain range.
func aliased(name, spec string) string {
	if at := strings.LastIndexByte(spec, '@'); at > 0 {
		return spec[:at]
	}
	return name
}

// major returns the first number of a version, or of a range that keeps it.
func major(version string) string {
	number, _, _ := strings.Cut(strings.TrimLeft(version, "^~="), ".")
	if strings.Trim(number, "0123456789") != "" || strings.ContainsAny(version, " |") {
		return ""
	}
	return number
}
