package detect

import (
	"encoding/json"
	"errors"
	"path"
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

// packageAt has no scripts where there is no package.json that can be read.
func (t Tree) packageAt(dir string) Package {
	if _, isKnown := t.memo.packages[dir]; !isKnown {
		t.memo.packages[dir], _ = readPackage(t.Files, dir)
	}
	return t.memo.packages[dir]
}

// Name is the package's own.
func (p Package) Name() string { return p.manifest.Name }

// DependsOn reports whether the package lists a dependency of that name.
func (p Package) DependsOn(name string) bool {
	return p.manifest.Dependencies[name] != "" || p.manifest.DevDependencies[name] != ""
}

// A NodeProject is the root's package, and the members of its workspace.
type NodeProject struct {
	Root    Package
	Members []Package
	// Manager is npm, pnpm, yarn or bun.
	Manager string

	// isRootMember says that "workspace" takes in the root too.
	isRootMember bool
}

// ReadNode fails if the root has no package.json that can be read.
func ReadNode(t Tree) (n NodeProject, err error) {
	if n.Root, err = readPackage(t.Files, workspace.Root); err != nil {
		return n, err
	}
	n.Manager = n.Root.manager(t.Files)
	if n.Root.isWorkspace(t.Files) {
		dirs, _ := t.members(workspace.Node)
		for _, dir := range dirs {
			if dir != workspace.Root {
				n.Members = append(n.Members, t.packageAt(dir))
			}
		}
		n.isRootMember = t.workspace() != nil && slices.Contains(t.workspace().Dirs(), workspace.Root)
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
	return workspace.IsScript(s[name])
}
