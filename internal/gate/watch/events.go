package watch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

// A save or a branch switch is many events. They count as one once they pause,
// or have gone on for too long.
const (
	pause       = 80 * time.Millisecond
	longestWait = time.Second
)

// events watches every folder of a worktree that Git does not ignore.
type events struct {
	root     string
	notifier *fsnotify.Watcher
	// settled has a value when something may have changed.
	settled chan struct{}
	// tree says what is ignored.
	tree atomic.Pointer[snapshot.Tree]
	// files has those that count though Git ignores them or they lie outside, by their absolute paths.
	files atomic.Pointer[[]string]
	// reshaped says that a folder may have come or gone.
	reshaped atomic.Bool
}

func listen(root string, tree *snapshot.Tree) (*events, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, cannotWatch(root, err)
	}
	e := &events{root: root, notifier: notifier, settled: make(chan struct{}, 1)}
	e.tree.Store(tree)
	e.files.Store(new([]string))
	e.reshaped.Store(true)
	go e.gather()
	return e, nil
}

func (e *events) close() { _ = e.notifier.Close() }

func (e *events) gather() {
	var quiet, deadline <-chan time.Time
	for {
		select {
		case event, isOpen := <-e.notifier.Events:
			if !isOpen {
				return
			} else if !e.matters(event) {
				continue
			}
		case lost := <-e.notifier.Errors:
			if lost != nil {
				e.reshaped.Store(true)
			}
		case <-quiet:
			deadline = nil
			e.signal()
			continue
		case <-deadline:
			deadline = nil
			e.signal()
			continue
		}
		if quiet = time.After(pause); deadline == nil {
			deadline = time.After(longestWait)
		}
	}
}

func (e *events) signal() {
	select {
	case e.settled <- struct{}{}:
	default:
	}
}

func (e *events) matters(event fsnotify.Event) bool {
	path, _ := filepath.Rel(e.root, event.Name)
	if slices.ContainsFunc(*e.files.Load(), func(file string) bool { return paths.Within(file, event.Name) }) {
		return true
	}
	if filepath.Base(path) == ".git" || !filepath.IsLocal(path) {
		return false
	}
	if e.tree.Load().IsIgnored(path) {
		return false
	}
	if info, err := os.Lstat(event.Name); err == nil && info.IsDir() && event.Has(fsnotify.Create) {
		e.reshaped.Store(true)
	}
	return true
}

// followFiles has some files count beside those that Git sees. Their names are from the root.
func (e *events) followFiles(tree *snapshot.Tree, names []string) error {
	files := make([]string, len(names))
	for i, name := range names {
		files[i] = filepath.Join(e.root, name)
	}
	if slices.Sort(files); slices.Equal(files, *e.files.Swap(&files)) {
		return nil
	}
	e.reshaped.Store(true)
	_, err := e.follow(tree)
	return err
}

// follow watches the folders of a new scan, and no others. It reports whether it added any.
func (e *events) follow(tree *snapshot.Tree) (added bool, err error) {
	earlier := e.tree.Swap(tree)
	if !e.reshaped.Swap(false) && slices.Equal(earlier.Ignored, tree.Ignored) {
		return false, nil
	}
	wanted := e.folders(tree)
	// The watches of a renamed folder go first, since the new names would share them.
	for _, dir := range e.notifier.WatchList() {
		if !wanted[dir] {
			_ = e.notifier.Remove(dir)
		}
	}
	before := len(e.notifier.WatchList())
	for dir := range wanted {
		if err := e.notifier.Add(dir); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return false, cannotWatch(dir, err)
		}
	}
	return len(e.notifier.WatchList()) > before, nil
}

func (e *events) folders(tree *snapshot.Tree) map[string]bool {
	found := map[string]bool{}
	_ = filepath.WalkDir(e.root, func(dir string, entry fs.DirEntry, _ error) error {
		if entry == nil || !entry.IsDir() {
			return nil
		}
		if path, _ := filepath.Rel(e.root, dir); dir != e.root && (entry.Name() == ".git" || tree.IsIgnored(path+"/")) {
			return fs.SkipDir
		}
		found[dir] = true
		return nil
	})
	for _, file := range *e.files.Load() {
		found[filepath.Dir(file)] = true
	}
	return found
}

func cannotWatch(dir string, err error) error {
	return result.Fail(result.IOError, "%s cannot be watched: %v", dir, err).
		Next("The system limits watches. Have Git ignore the folders that hold no source, or close another watcher.")
}
