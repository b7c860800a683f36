package workspace

import (
	"maps"
	"path"
	"slices"
	"strings"
)

type cargoManifest struct {
	cargoDependencies
	Package   *struct{}
	Target    map[string]cargoDependencies
	Patch     map[string]map[string]loose
	Workspace *struct {
		Members, Exclude []string
		Dependencies     map[string]loose
	}
}

// cargoDependencies has the spellings with "_" too, which editions before 2024 take.
type cargoDependencies struct {
	Dependencies map[string]loose
	Build        map[string]loose `toml:"build-dependencies"`
	OldBuild     map[string]loose `toml:"build_dependencies"`
	Dev          map[string]loose `toml:"dev-dependencies"`
	OldDev       map[string]loose `toml:"dev_dependencies"`
}

// A cargoDependency is on the crate in a folder.
type cargoDependency struct {
	dir string
	how strength
	// isPatch says that the root's [patch] put the folder in place of a registry's crate.
	isPatch bool
}

func (m *cargoManifest) dependencies(dir string, root *cargoManifest) (all []cargoDependency) {
	add := func(listed map[string]loose, how strength) {
		for name, spec := range listed {
			base := dir
			if isSet(spec, "workspace") && root.Workspace != nil {
				base, spec = Root, root.Workspace.Dependencies[name]
			}
			if paths := textsAt(spec, "path"); paths != nil {
				all = append(all, cargoDependency{dir: resolve(base, paths[0]), how: how})
				continue
			}
			for _, patched := range root.patchesOf(crateName(name, spec)) {
				all = append(all, cargoDependency{resolve(Root, patched), prefers, true})
			}
		}
	}
	for _, lists := range append(slices.Collect(maps.Values(m.Target)), m.cargoDependencies) {
		add(lists.Dependencies, needs)
		add(lists.Build, needs)
		add(lists.OldBuild, needs)
		add(lists.Dev, prefers)
		add(lists.OldDev, prefers)
	}
	return all
}

// crateName sees through a dependency's renaming.
func crateName(key string, spec loose) string { return append(textsAt(spec, "package"), key)[0] }

func (m *cargoManifest) patchesOf(crate string) (paths []string) {
	for _, patches := range m.Patch {
		for name, spec := range patches {
			if crateName(name, spec) == crate {
				paths = append(paths, textsAt(spec, "path")...)
			}
		}
	}
	return paths
}

// cargoMembers also follows path dependencies, which Cargo makes members.
func cargoMembers(files Files) (members []string, err error) {
	root, err := decodeRoot(files, "Cargo.toml", decodeTOML[cargoManifest])
	if err != nil || root.Workspace == nil {
		return nil, err
	}
	isAtOrBelow := func(dir string, tops []string) bool {
		return slices.ContainsFunc(tops, func(top string) bool { return strings.HasPrefix(dir+"/", path.Clean(top)+"/") })
	}
	next := matching(files.holding("Cargo.toml"), root.Workspace.Members)
	if root.Package != nil {
		next = append(next, Root)
	}
	seen := map[string]bool{}
	for len(next) > 0 {
		next = slices.DeleteFunc(next, func(dir string) bool {
			wasSeen := seen[dir]
			seen[dir] = true
			return wasSeen || isAtOrBelow(dir, root.Workspace.Exclude) && !isAtOrBelow(dir, root.Workspace.Members)
		})
		manifests, err := decodeAll(files, next, "Cargo.toml", decodeTOML[cargoManifest])
		if err != nil {
			return nil, err
		}
		next = nil
		for dir, manifest := range manifests {
			if manifest.Package == nil || manifest.Workspace != nil && dir != Root {
				continue
			}
			members = append(members, dir)
			for _, dependency := range manifest.dependencies(dir, root) {
				if !dependency.isPatch {
					next = append(next, dependency.dir)
				}
			}
		}
	}
	return members, nil
}

func linkCargo(files Files, dirs []string, to *links) error {
	manifests, err := decodeAll(files, append([]string{Root}, dirs...), "Cargo.toml", decodeTOML[cargoManifest])
	if err != nil {
		return err
	}
	root := manifests[Root]
	if root == nil {
		root = &cargoManifest{}
	}
	for _, from := range dirs {
		if manifest := manifests[from]; manifest != nil {
			for _, dependency := range manifest.dependencies(from, root) {
				to.add(from, dependency.dir, dependency.how)
			}
		}
	}
	return nil
}
