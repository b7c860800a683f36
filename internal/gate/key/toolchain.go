package key

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// toolchain digests the tools that jobs run with, without running any.
type toolchain struct {
	root   string
	tree   *snapshot.Tree
	env    proc.Env
	stacks []detect.Stack
	// markedDirs has, for each stack, the folders that hold one of its markers.
	markedDirs [][]string
	variables  []string

	usualParts Parts
	lists      map[string]declaredFiles
	walks      map[string][]string
}

type declaredFiles struct {
	digest string
	count  int
}

func newToolchain(root string, tree *snapshot.Tree, env proc.Env) *toolchain {
	t := &toolchain{root: root, tree: tree, env: env, stacks: detect.Stacks(), lists: map[string]declaredFiles{}, walks: map[string][]string{}}
	stackOf := map[string]int{}
	for i, stack := range t.stacks {
		for _, marker := range stack.Markers {
			stackOf[marker] = i
		}
	}
	t.markedDirs = make([][]string, len(t.stacks))
	for i := range tree.Files {
		dir, name := path.Split(tree.Files[i].Path)
		if stack, isMarker := stackOf[name]; isMarker {
			if t.markedDirs[stack] == nil {
				t.variables = append(t.variables, t.stacks[stack].Variables...)
			}
			t.markedDirs[stack] = append(t.markedDirs[stack], dir)
		}
	}
	return t
}

// usual has a part for each stack that the tree uses.
func (t *toolchain) usual() Parts {
	if t.usualParts == nil {
		t.usualParts = Parts{}
		for i, dirs := range t.markedDirs {
			if dirs != nil {
				t.usualParts[PartToolchain+" "+t.stacks[i].Name] = t.digestStack(t.stacks[i], append(dirs, ""))
			}
		}
	}
	return t.usualParts
}

func (t *toolchain) digestStack(stack detect.Stack, dirs []string) string {
	var facts []byte
	list := func(dir string) {
		for _, glob := range stack.Listings {
			if names, _ := fs.Glob(os.DirFS(dir), glob); names != nil {
				facts = fmt.Appendf(facts, "%q\n", names)
			}
		}
	}
	for _, program := range stack.Programs {
		if found, ok := t.env.LookPath(program, t.root); ok {
			facts = fmt.Appendf(facts, "%s is %s\n", program, t.describeProgram(found))
			list(filepath.Dir(filepath.Dir(found)))
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		for _, name := range stack.Installed {
			// What Git tracks is an input, not a record of what is installed.
			if _, isInput := t.tree.Find(dir + name); !isInput && t.root != "" {
				facts = appendContent(facts, dir+name, filepath.Join(t.root, dir, name))
			}
		}
		list(filepath.Join(t.root, dir))
	}
	for _, glob := range stack.UserFiles {
		names, _ := fs.Glob(os.DirFS(t.env.Get("HOME")), glob)
		for _, name := range names {
			facts = appendContent(facts, name, filepath.Join(t.env.Get("HOME"), name))
		}
	}
	return Digest(facts)
}

// describeProgram changes when a compiler is upgraded or another comes first.
func (t *toolchain) describeProgram(found string) string {
	resolved, _ := filepath.EvalSymlinks(found)
	info, err := os.Stat(resolved)
	if err != nil {
		return found
	}
	if inside, ok := strings.CutPrefix(resolved, t.root+"/"); ok && t.root != "" {
		return string(appendContent(nil, inside, resolved))
	}
	return fmt.Sprint(resolved, info.Size(), info.ModTime().UnixNano())
}

// declared digests the files that a job's toolchain patterns select, ignored
// ones too, and counts them.
func (t *toolchain) declared(patterns []string) (sum string, count int) {
	key := strings.Join(patterns, "\x00")
	files, known := t.lists[key]
	if known {
		return files.digest, files.count
	}
	list := pattern.Compile(patterns)
	var facts []byte
	for i := range t.tree.Files {
		if file := &t.tree.Files[i]; list.Matches(file.Path) {
			facts = file.AppendTo(facts)
			files.count++
		}
	}
	for _, top := range list.Roots() {
		for _, name := range list.Filter(t.walk(top)) {
			facts = appendContent(facts, name, filepath.Join(t.root, name))
			files.count++
		}
	}
	files.digest = Digest(facts)
	t.lists[key] = files
	return files.digest, files.count
}

// walk lists the files at or below top that the snapshot does not have.
func (t *toolchain) walk(top string) []string {
	names, known := t.walks[top]
	if known || t.root == "" {
		return names
	}
	_ = fs.WalkDir(os.DirFS(t.root), path.Clean(top), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir // What cannot be listed, no job can list either.
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && entry.Name() != ".git":
			if _, inTree := t.tree.Find(name); !inTree {
				names = append(names, name)
			}
		}
		return nil
	})
	t.walks[top] = names
	return names
}

// appendContent adds a file's digest to facts, or nothing if it is not a file.
func appendContent(facts []byte, label, path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return facts
	}
	content := sha256.New()
	file, err := os.Open(path)
	if err == nil {
		_, err = io.Copy(content, file)
		_ = file.Close()
	}
	return fmt.Appendf(facts, "%q %x %t\n", label, content.Sum(nil), err == nil)
}
