package snapshot

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/git"
)

// A walker lists every folder and stats every file, in one pass. Names are
// matched with the index byte for byte, so a disk that folds case hides no rename.
type walker struct {
	repo    *git.Repo
	entries []git.IndexEntry
	index   indexFacts
	// tracked has a slot for each index entry. That of a file which is not there stays empty.
	tracked     []File
	precomposes bool
	focus       Focus
	listings    *listings
	group       errgroup.Group

	mu        sync.Mutex
	untracked []File
	ignored   []string
	folders   []string
}

// A folder is one that is being listed.
type folder struct {
	fd int
	// prefix is its path with a slash, or "" for the root.
	prefix string
	// stat is from before it was opened. The root has none.
	stat unix.Stat_t
	// first and end bound the index entries that lie below it.
	first, end int
	// next is the entry after the one that was last found, since names mostly come in the index's order.
	next  int
	rules *ignoreRules
	// isIgnored says that all that is untracked in it is ignored.
	isIgnored func() bool
}

func (w *walker) walk(rules *ignoreRules) error {
	fd, err := unix.Open(w.repo.Root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: w.repo.Root, Err: err}
	}
	w.group.SetLimit(2 * parallel.CoreCount())
	err = w.list(&folder{fd: fd, end: len(w.entries), rules: rules, isIgnored: func() bool { return false }})
	return cmp.Or(err, w.group.Wait())
}

func (w *walker) list(dir *folder) error {
	defer unix.Close(dir.fd)
	w.add(&w.folders, dir.prefix)
	buffer, _ := nameBuffers.Get().(*nameBuffer)
	defer nameBuffers.Put(buffer)
	names, err := w.namesIn(dir, buffer)
	if err != nil {
		return w.failure("list", dir.prefix, err)
	}
	if at, tracked := w.find(dir, gitignore); tracked || slices.Contains(names, gitignore) {
		dir.rules = dir.rules.with(dir.prefix, tracked && w.entries[at].SkipWorktree)
	}
	for _, name := range names {
		if name == ".git" {
			continue
		}
		if err := w.visit(dir, name); err != nil {
			return err
		}
	}
	return nil
}

// afterSlash is the character after "/", and so sorts after all that is in a folder.
const afterSlash = "0"

// find returns the first of dir's index entries that does not sort before name.
func (w *walker) find(dir *folder, name string) (at int, found bool) {
	rest := func(i int) string { return w.entries[i].Path[len(dir.prefix):] }
	if at = dir.next; at <= dir.first || at >= dir.end || rest(at) != name || rest(at-1) == name {
		at = dir.first + sort.Search(dir.end-dir.first, func(i int) bool { return rest(dir.first+i) >= name })
	}
	dir.next = at + 1
	return at, at < dir.end && rest(at) == name
}

func (w *walker) visit(dir *folder, onDisk string) error {
	name := onDisk
	if w.precomposes {
		name = precompose(name)
	}
	var stat unix.Stat_t
	switch err := unix.Fstatat(dir.fd, onDisk, &stat, unix.AT_SYMLINK_NOFOLLOW); {
	case err == nil:
	case errors.Is(err, unix.EINTR):
		return w.visit(dir, onDisk)
	case isGone(err):
		return nil
	default:
		return w.failure("look at", dir.prefix+name, err)
	}
	mode := modeOf(&stat)
	at, isTracked := w.find(dir, name)
	// A path in conflict has several entries.
	for i := at; isTracked && i < dir.end && w.entries[i].Path == w.entries[at].Path; i++ {
		w.tracked[i] = w.index.seenAs(i, mode, stampOf(&stat))
	}
	switch {
	case mode == git.ModeSubmodule && (!isTracked || w.entries[at].Mode != git.ModeSubmodule):
		return w.enter(dir, onDisk, name, &stat, isTracked)
	case isTracked || mode == 0:
	case dir.ignores(dir.prefix+name, false):
		w.add(&w.ignored, dir.prefix+name)
	case !isStub(dir.prefix+name, &stat):
		w.addUntracked(File{Path: dir.prefix + name, Mode: mode, stamp: stampOf(&stat)})
	}
	return nil
}

// enter goes into a folder, unless it is ignored or a repository of its own.
func (w *walker) enter(parent *folder, onDisk, name string, stat *unix.Stat_t, replacesFile bool) (err error) {
	path := parent.prefix + name
	dir := &folder{prefix: path + "/", stat: *stat, rules: parent.rules, isIgnored: sync.OnceValue(func() bool { return parent.ignores(path, true) })}
	dir.first, _ = w.find(parent, name+"/")
	dir.end, _ = w.find(parent, name+afterSlash)
	if dir.first < dir.end && w.focus != nil && !w.focus[dir.prefix] {
		w.trust(dir)
		return nil
	}
	if dir.first == dir.end {
		switch top := filepath.Join(w.repo.Root, path); {
		case dir.isIgnored():
			w.add(&w.ignored, dir.prefix)
			return nil
		case git.AdminDirAt(top) == "":
		case replacesFile || w.repo.IsOwnCheckout(top):
			return nil
		default:
			w.addUntracked(File{Path: path, Mode: git.ModeSubmodule})
			return nil
		}
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		dir.fd, err = unix.Openat(parent.fd, onDisk, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	}
	switch {
	case isGone(err), errors.Is(err, unix.EACCES) && dir.first == dir.end:
		return nil // Git, too, passes over an untracked folder that it cannot list.
	case err != nil:
		return w.failure("look at", path, err)
	case w.group.TryGo(func() error { return parallel.Guard(func() error { return w.list(dir) }) }):
		return nil
	}
	return w.list(dir)
}

func (f *folder) ignores(path string, isDir bool) bool {
	return f.isIgnored() || f.rules.ignore(path, isDir)
}

func (w *walker) add(list *[]string, path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, path)
}

func (w *walker) addUntracked(file File) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.untracked = append(w.untracked, file)
}

func (w *walker) failure(op, path string, err error) error {
	return &os.PathError{Op: op, Path: filepath.Join(w.repo.Root, path), Err: err}
}

func isGone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}
