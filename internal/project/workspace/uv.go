package workspace

import (
	"maps"
	"slices"
	"strings"
	"unicode"
)

type pyproject struct {
	Project *struct {
		Name                  string
		Dependencies, Dynamic []string
		Optional              map[string][]string `toml:"optional-dependencies"`
	}
	Groups      map[string][]loose          `toml:"dependency-groups"`
	BuildSystem struct{ Requires []string } `toml:"build-system"`
	Tool        struct {
		UV struct {
			Managed   *bool
			Dev       []string `toml:"dev-dependencies"`
			Sources   map[string]loose
			Workspace *struct{ Members, Exclude []string }
		}
	}
}

type uvLock struct {
	Package []struct {
		Name         string
		Dependencies []struct{ Name string }
		Optional     map[string][]struct{ Name string } `toml:"optional-dependencies"`
	}
}

func uvMembers(files Files) (members []string, err error) {
	root, err := decodeRoot(files, "pyproject.toml", decodeTOML[pyproject])
	if err != nil || root.Tool.UV.Workspace == nil {
		return nil, err
	}
	globs := root.Tool.UV.Workspace.Members
	for _, excluded := range root.Tool.UV.Workspace.Exclude {
		globs = append(globs, "!"+excluded)
	}
	dirs := append(matching(files.holding("pyproject.toml"), globs), Root)
	manifests, err := decodeAll(files, dirs, "pyproject.toml", decodeTOML[pyproject])
	for dir, manifest := range manifests {
		if managed := manifest.Tool.UV.Managed; manifest.Project != nil && (managed == nil || *managed) {
			members = append(members, dir)
		}
	}
	return members, err
}

func linkUV(files Files, dirs []string, to *links) error {
	manifests, err := decodeAll(files, dirs, "pyproject.toml", decodeTOML[pyproject])
	if err != nil {
		return err
	}
	maps.DeleteFunc(manifests, func(_ string, m *pyproject) bool { return m.Project == nil })
	dirOf := map[string]string{}
	for dir, m := range manifests {
		dirOf[pythonName(m.Project.Name)] = dir
	}
	// uv refuses a dependency that has a member's name and another source.
	link := func(from, requirement string, how strength) {
		if dir, isMember := dirOf[pythonName(requirement)]; isMember {
			to.add(from, dir, how)
		}
	}
	var dynamic []string
	for from, m := range manifests {
		for _, requirement := range slices.Concat(m.Project.Dependencies, m.BuildSystem.Requires) {
			link(from, requirement, needs)
		}
		for _, requirement := range m.extraRequirements() {
			link(from, requirement, prefers)
		}
		for _, source := range m.Tool.UV.Sources {
			for _, name := range textsAt(source, "path") {
				to.add(from, resolve(from, name), prefers)
			}
		}
		if slices.Contains(m.Project.Dynamic, "dependencies") || slices.Contains(m.Project.Dynamic, "optional-dependencies") {
			dynamic = append(dynamic, from)
		}
	}
	if dynamic == nil {
		return nil
	}
	// Only a build backend knows dynamic dependencies, and the lockfile has its answer.
	lock, err := decodeRoot(files, "uv.lock", decodeTOML[uvLock])
	for _, from := range dynamic {
		if !lock.visit(pythonName(manifests[from].Project.Name), func(name string, how strength) { link(from, name, how) }) {
			for dir := range manifests {
				to.add(from, dir, reads)
			}
		}
	}
	return err
}

// extraRequirements are those of the extras and the groups.
func (m *pyproject) extraRequirements() []string {
	requirements := slices.Concat(append(slices.Collect(maps.Values(m.Project.Optional)), m.Tool.UV.Dev)...)
	for _, group := range m.Groups {
		for _, item := range group {
			if requirement, ok := item.(string); ok {
				requirements = append(requirements, requirement)
			}
		}
	}
	return requirements
}

// visit hands over a project's dependencies, and reports whether the lockfile has it.
func (l *uvLock) visit(project string, found func(name string, how strength)) (isLocked bool) {
	for _, locked := range l.Package {
		if locked.Name != project {
			continue
		}
		isLocked = true
		for _, dependency := range locked.Dependencies {
			found(dependency.Name, needs)
		}
		for _, extra := range locked.Optional {
			for _, dependency := range extra {
				found(dependency.Name, prefers)
			}
		}
	}
	return isLocked
}

// pythonName is the name that a requirement begins with, in the form of PEP 503.
func pythonName(requirement string) string {
	isSeparator := func(r rune) bool { return r == '-' || r == '_' || r == '.' }
	name := strings.TrimSpace(requirement)
	if end := strings.IndexFunc(name, func(r rune) bool { return !isSeparator(r) && !unicode.IsLetter(r) && !unicode.IsDigit(r) }); end >= 0 {
		name = name[:end]
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), "-")
}
