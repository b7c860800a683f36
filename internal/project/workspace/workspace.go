// Package workspace finds the packages of a monorepo, and how they depend on
// each other. It reads manifests and runs no program, so a commit that is not
// checked out gives the same answer as its checkout.
package workspace

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// Root is the folder of a package that lies at the top of the tree.
const Root = "."

// A Kind is a family of workspace tools.
type Kind string

// The kinds. Node stands for npm, pnpm, yarn and bun.
const (
	Node  Kind = "node"
	Go    Kind = "go"
	Cargo Kind = "cargo"
	UV    Kind = "uv"
)

// A reader knows one kind's manifests.
type reader struct {
	kind Kind
	// manifest is the name of the file that each package has.
	manifest string
	// members returns nothing if the root declares no such workspace.
	members func(Files) (dirs []string, err error)
	link    func(files Files, dirs []string, to *links) error
}

var readers = []reader{
	{Node, "package.json", nodeMembers, linkNode},
	{Go, "go.mod", goMembers, linkGo},
	{Cargo, "Cargo.toml", cargoMembers, linkCargo},
	{UV, "pyproject.toml", uvMembers, linkUV},
}

// A Member is one package.
type Member struct {
	// Dir is a clean path from the top of the tree.
	Dir string
	// Kinds has the workspaces that list it. A folder may be in several, or in none.
	Kinds []Kind
}

// A Workspace is some packages of one tree.
type Workspace struct {
	// Members is sorted by folder.
	Members []Member
	// Graph reads the dependencies, on the first call. That may cost far more
	// than finding the members did.
	Graph func() (*Graph, error)

	files Files
}

// Read finds the members of every workspace that the root declares. A tree
// that declares none has no members.
func Read(files Files) (*Workspace, error) {
	kinds := map[string][]Kind{}
	for _, r := range readers {
		dirs, err := r.members(files)
		if err != nil {
			return nil, err
		}
		slices.Sort(dirs)
		for _, dir := range slices.Compact(dirs) {
			kinds[dir] = append(kinds[dir], r.kind)
		}
	}
	var members []Member
	for dir, of := range kinds {
		members = append(members, Member{dir, of})
	}
	return newWorkspace(files, members), nil
}

// With returns the workspace with further folders as members. Those that hold
// a manifest depend on what it names.
func (w *Workspace) With(dirs []string) *Workspace {
	members := slices.Clone(w.Members)
	for _, dir := range dirs {
		if _, isMember := w.find(dir); !isMember {
			members = append(members, Member{Dir: dir})
		}
	}
	if len(members) == len(w.Members) {
		return w
	}
	return newWorkspace(w.files, members)
}

func newWorkspace(files Files, members []Member) *Workspace {
	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Dir, b.Dir) })
	w := &Workspace{Members: members, files: files}
	w.Graph = sync.OnceValues(w.readGraph)
	return w
}

// Dirs lists the members' folders.
func (w *Workspace) Dirs() []string {
	dirs := make([]string, len(w.Members))
	for i, member := range w.Members {
		dirs[i] = member.Dir
	}
	return dirs
}

// Is reports whether the kind's workspace lists the folder.
func (w *Workspace) Is(dir string, kind Kind) bool {
	member, _ := w.find(dir)
	return slices.Contains(member.Kinds, kind)
}

func (w *Workspace) find(dir string) (Member, bool) {
	at, found := slices.BinarySearchFunc(w.Members, dir, func(m Member, dir string) int { return strings.Compare(m.Dir, dir) })
	if !found {
		return Member{}, false
	}
	return w.Members[at], true
}

// owner returns the innermost member at or above a path, or "".
func (w *Workspace) owner(name string) string {
	for isInside(name) {
		if _, found := w.find(name); found {
			return name
		} else if name == Root {
			break
		}
		name = path.Dir(name)
	}
	return ""
}

func isInside(clean string) bool {
	return clean != ".." && !strings.HasPrefix(clean, "../") && !path.IsAbs(clean)
}

// resolve follows a path that the manifest in dir gives.
func resolve(dir, name string) string {
	if name = strings.ReplaceAll(name, `\`, "/"); path.IsAbs(name) {
		return name
	}
	return path.Join(dir, name)
}
