package local

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// A Run follows the local files while jobs run.
type Run struct {
	files  *Files
	before Listing
	// local has the files that were local at the start, or that lifecycle commands had made.
	local []File
	// watcher is nil if there are none.
	watcher *watcher

	mu      sync.Mutex
	windows []*Window
}

// A Window is the time in which one job ran. The system does not say who opens
// a file, so jobs that overlap share the blame.
type Window struct {
	run          *Run
	job          *config.Job
	usage        Usage
	began, ended time.Time
	opened       *opened
	// updated has the files among the job's outputs that stay their owner's, though it wrote to them.
	updated []string
}

// opened is what a watcher saw in one window.
type opened struct {
	paths map[string]bool
	// readFirst has those that were read before anything wrote to them.
	readFirst map[string]bool
	// isPartial says that it may have missed some.
	isPartial bool
}

// Watch starts a Run. Close it when done.
func (f *Files) Watch() *Run {
	r := &Run{files: f, before: f.Listing()}
	r.local = slices.DeleteFunc(slices.Clone(r.before.files), func(file File) bool { return f.isMade(file) && !f.isMadeBySetup(file) })
	if len(r.local) == 0 {
		return r
	}
	const mostSingles = 1000
	var singles []string
	watched := map[string]bool{}
	for _, file := range r.local {
		if file.Stamp.IsFile() && !file.Stamp.IsExecutable() && len(singles) < mostSingles && !f.isMadeBySetup(file) {
			singles = append(singles, file.Path)
		}
		watched[path.Dir(file.Path)] = true
		if file.Stamp.IsLink() {
			watched[file.Path] = true // An open through a link is reported where its target lies.
		}
		if path.Ext(file.Path) == ".py" {
			watched[path.Join(path.Dir(file.Path), "__pycache__")] = true
		}
	}
	r.watcher = newWatcher(f.repo.Root, slices.Collect(maps.Keys(watched)), singles, r.localAt)
	return r
}

// localAt returns the local file that an open of a path shows to be in use, or "".
func (r *Run) localAt(opened string) string {
	file := Listing{files: r.local}.find(cmp.Or(detect.PythonSourceOf(opened), opened))
	return file.Path
}

// Close stops watching.
func (r *Run) Close() {
	if r.watcher != nil {
		r.watcher.close()
	}
}

// Begin opens a job's window. It may be called from any goroutine, as may End.
func (r *Run) Begin(job *config.Job, usage Usage) *Window {
	w := &Window{run: r, job: job, usage: usage, began: time.Now(), opened: &opened{paths: map[string]bool{}, readFirst: map[string]bool{}}}
	if r.watcher != nil {
		r.watcher.add(w.opened)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.windows = append(r.windows, w)
	return w
}

// End closes the window.
func (w *Window) End() {
	if w.run.watcher != nil {
		w.run.watcher.remove(w.opened)
	}
	w.ended = time.Now()
}

// OpensUnknown reports whether the system could not tell what was opened, so that all local files count.
func (w *Window) OpensUnknown() bool { return w.opened.isPartial }

// WasReadFirst reports whether a job read a local file before anything wrote to it.
// It is sure only of windows that have ended, and may be called from any goroutine.
func (r *Run) WasReadFirst(name string) bool { return r.watcher != nil && r.watcher.wasReadFirst(name) }

// WasNeverWritten is like WasReadFirst, for a file whose content no job has read or written.
func (r *Run) WasNeverWritten(name string) bool {
	return r.watcher != nil && r.watcher.wasNeverWritten(name)
}

// NoteUpdated keeps files that the job wrote from counting as made by it.
func (w *Window) NoteUpdated(names []string) { w.updated = names }
