package local

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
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
	clues        Clues
	began, ended time.Time
	opened       *opened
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
// Python opens only the compiled form of a source that it has seen before.
func (r *Run) localAt(opened string) string {
	if dir, name := path.Split(opened); path.Base(dir) == "__pycache__" {
		module, _, _ := strings.Cut(name, ".")
		opened = path.Join(dir, "..", module+".py")
	}
	file, _ := Listing{files: r.local}.find(opened)
	return file.Path
}

// Close stops watching.
func (r *Run) Close() {
	if r.watcher != nil {
		r.watcher.close()
	}
}

// Begin opens a job's window. It may be called from any goroutine, as may End.
func (r *Run) Begin(job *config.Job, clues Clues) *Window {
	w := &Window{run: r, job: job, clues: clues, began: time.Now(), opened: &opened{paths: map[string]bool{}, readFirst: map[string]bool{}}}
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

// IsBlind reports whether the system could not tell what was opened, so that all local files count.
func (w *Window) IsBlind() bool { return w.opened.isPartial }

// An Ending is the local files after a Run.
type Ending struct {
	run   *Run
	files *Files
	after Listing
}

// End records what the jobs made. files are those of a snapshot taken after the last job.
func (r *Run) End(files *Files) *Ending {
	e := &Ending{run: r, files: files, after: files.Listing()}
	if len(r.before.files)+len(e.after.files) == 0 {
		return e
	}
	byWindows := map[string]string{}
	files.noteMade(r.before, e.after, func(file File) string {
		// Settings are more likely to have been written by their owner.
		if files.isSettings(file.Path) && !r.isExpected(file.Path) || r.wasUpdated(file.Path) {
			return ""
		}
		commands, which := r.runningAt(time.Unix(0, file.Stamp.Ctime))
		if _, known := byWindows[which]; !known {
			byWindows[which] = makers(commands)
		}
		return byWindows[which]
	})
	return e
}

// isExpected reports whether a job that ran names a file, which was not its owner's before.
func (r *Run) isExpected(name string) bool {
	return slices.ContainsFunc(r.windows, func(w *Window) bool {
		return pattern.Compile(w.clues.Artifacts).Matches(name) || slices.Contains(w.clues.Paths, name) && r.localAt(name) == ""
	})
}

// wasUpdated reports whether a job read a local file and then changed it, as a
// test does a database. A build reads its old output only to spare itself work.
func (r *Run) wasUpdated(name string) bool {
	return slices.ContainsFunc(r.windows, func(w *Window) bool { return w.opened.readFirst[name] }) &&
		!slices.ContainsFunc(r.windows, func(w *Window) bool { return w.opened.readFirst[name] && w.job.Stage == config.Build })
}

// runningAt lists the commands of the windows that were open when a file got its ctime.
func (r *Run) runningAt(ctime time.Time) (commands []string, which string) {
	latest := digests.Settled(ctime.UnixNano())
	marks := make([]byte, len(r.windows))
	for i, w := range r.windows {
		if !w.began.After(latest) && !w.ended.Before(ctime) {
			commands, marks[i] = append(commands, w.job.Run...), 1
		}
	}
	return commands, string(marks)
}

// Seen says what the job of a window rests on. usedTestCache says that `go test`
// answered from its own cache, and so opened none of the tests' files.
func (e *Ending) Seen(w *Window, usedTestCache func() bool) (seen Seen) {
	clues := w.clues
	usedTestCache = sync.OnceValue(usedTestCache)
	read := e.files.named(clues)
	for _, file := range e.run.local {
		if w.opened.paths[file.Path] || w.IsBlind() || e.isUsedUnopened(file, clues) || !isLitter(file) && usedTestCache() {
			switch now, _ := e.after.find(file.Path); {
			case e.files.isMadeBySetup(now) && len(seen.FromSetup) < mostNamed:
				seen.FromSetup = append(seen.FromSetup, file.Path)
			case !e.files.isMade(now) && (now.Path != "" || !e.run.files.isMade(file)):
				read = append(read, file.Path)
			}
		}
	}
	// Nobody watched the settings that appeared during the run.
	for _, file := range e.files.settings() {
		if e.run.localAt(file.Path) == "" {
			read = append(read, file.Path)
		}
	}
	seen.Read = e.digests(read)
	unread := e.files.entriesAt(clues.Paths)
	unread = slices.DeleteFunc(unread, e.files.isSettings)
	for _, file := range e.files.settings() {
		unread = append(unread, file.Path)
	}
	slices.Sort(unread)
	seen.Unread = slices.DeleteFunc(slices.Compact(unread), func(name string) bool { return seen.Read[name] != "" })
	if len(seen.Unread) > mostNamed {
		seen.Unread = []string{everything}
	}
	return seen
}

// isUsedUnopened knows the files whose use may leave no trace: a link to a
// folder, and a source that cargo, make or mypy judges by its time alone.
func (e *Ending) isUsedUnopened(file File, clues Clues) bool {
	if isSource := path.Ext(file.Path) == ".rs" || strings.Contains("/"+file.Path, "/src/") && !isLitter(file); isSource && slices.Contains(clues.Stacks, detect.Rust) {
		return true
	}
	switch path.Ext(file.Path) {
	case ".py", ".pyi":
		return slices.Contains(clues.Programs, "mypy") && !isLitter(file)
	case ".c", ".cc", ".cpp", ".h", ".hpp":
		return slices.Contains(clues.Stacks, detect.Make)
	}
	return file.Stamp.IsLink() && digests.Stat(e.files.absolute(file.Path)).IsDir()
}

var litter = sync.OnceValue(func() pattern.List {
	return pattern.Compile(strings.Fields("*.log *.out *.prof *.test *.md *.orig *.bak *.tmp coverage* bin/ build/ dist/ out/ tmp/ logs/"))
})

// isLitter guesses, where a tool's own cache hides what it reads, that a file is a log, a note or a build's output.
func isLitter(file File) bool {
	return (file.Stamp.IsExecutable() || litter().Matches(file.Path)) && !strings.Contains("/"+file.Path, "/testdata/")
}

func (e *Ending) digests(paths []string) map[string]string {
	if len(paths) == 0 {
		return nil
	}
	// Nobody knows what a job read of a file that has changed or gone since, unless that was the job's own doing.
	hasChanged := func(name string) bool {
		before, _ := e.run.before.find(name)
		after, _ := e.after.find(name)
		return before != after && before.Path != "" && (after.Path == "" || !e.run.wasUpdated(name))
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if len(paths) > mostNamed || slices.ContainsFunc(paths, func(name string) bool { return !utf8.ValidString(name) }) {
		if slices.ContainsFunc(paths, hasChanged) {
			return map[string]string{everything: digests.Unknown()}
		}
		paths = []string{everything}
	}
	read := make(map[string]string, len(paths))
	for _, name := range paths {
		if read[name] = e.files.knownDigest(name); hasChanged(name) {
			read[name] = digests.Unknown()
		}
	}
	return read
}
