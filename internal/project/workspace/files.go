package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/smallfile"
)

// Files is a tree. What Git ignores is not in it, so every checkout of a commit agrees.
type Files struct {
	// Paths is sorted.
	Paths []string
	// Read hands over each of some Paths in turn, and leaves out those that are
	// not files. It is asked for many at once, since a commit's may cost a process.
	Read func(paths []string, visit func(path string, content []byte)) error
}

// NewFiles makes Files of sorted paths and a way to read one of them.
func NewFiles(paths []string, read func(path string) (content []byte, found bool)) Files {
	return Files{Paths: paths, Read: func(paths []string, visit func(string, []byte)) error {
		for _, name := range paths {
			if content, found := read(name); found {
				visit(name, content)
			}
		}
		return nil
	}}
}

func (f Files) has(name string) bool {
	_, found := slices.BinarySearch(f.Paths, name)
	return found
}

// Folders lists the folders that shell patterns such as "services/*" name. A
// pattern that begins with "!" takes folders out again.
func (f Files) Folders(globs []string) []string {
	seen := map[string]bool{Root: true}
	dirs := []string{Root}
	for _, name := range f.Paths {
		for dir := path.Dir(name); !seen[dir]; dir = path.Dir(dir) {
			seen[dir], dirs = true, append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return matching(dirs, globs)
}

// holding lists the folders that hold a file of this name.
func (f Files) holding(manifest string) (dirs []string) {
	for _, name := range f.Paths {
		if dir, found := strings.CutSuffix(name, manifest); found && (dir == "" || strings.HasSuffix(dir, "/")) {
			dirs = append(dirs, path.Clean(dir))
		}
	}
	return dirs
}

// matching picks the folders that the globs name. The last glob that matches decides.
func matching(dirs, globs []string) []string {
	// A name that no path holds pins the pattern's end, since a .gitignore
	// pattern would also match all that lies below a folder.
	const end = "\x00"
	lines := make([]string, len(globs))
	for i, glob := range globs {
		plain, isNegated := strings.CutPrefix(glob, "!")
		if lines[i] = "/" + strings.TrimPrefix(path.Join(plain, end), "/"); isNegated {
			lines[i] = "!" + lines[i]
		}
	}
	list := pattern.Compile(lines)
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !list.Matches(path.Join(dir, end)) })
}

// decodeAll parses the manifest of each folder that has one.
func decodeAll[T any](files Files, dirs []string, manifest string, decode func([]byte, *T) error) (map[string]*T, error) {
	var names []string
	for _, dir := range dirs {
		if name := path.Join(dir, manifest); files.has(name) {
			names = append(names, name)
		}
	}
	decoded := make(map[string]*T, len(names))
	if names == nil {
		return decoded, nil
	}
	var invalid error
	err := files.Read(names, func(name string, content []byte) {
		value := new(T)
		if len(content) > smallfile.MaxBytes {
			invalid = cmp.Or(invalid, invalidManifest(name, errors.New("it is larger than the limit of 8 MiB")))
		} else if err := decode(bytes.TrimPrefix(content, []byte("\ufeff")), value); err != nil && invalid == nil {
			invalid = invalidManifest(name, err)
		}
		decoded[path.Dir(name)] = value
	})
	if err != nil {
		return nil, err
	}
	return decoded, invalid
}

// decodeRoot parses a file at the top of the tree. One that is not there reads as empty.
func decodeRoot[T any](files Files, name string, decode func([]byte, *T) error) (*T, error) {
	decoded, err := decodeAll(files, []string{Root}, name, decode)
	if decoded[Root] == nil {
		return new(T), err
	}
	return decoded[Root], err
}

func invalidManifest(name string, err error) error {
	message := fmt.Sprintf("the workspace's packages cannot be read from %s: %v", name, err)
	return result.Fail(result.InvalidConfig, "%s", message).
		With(result.Diagnostic{Tool: "workspace", Message: message, Path: name}).
		Next("Correct %s, then run the command again.", name)
}
