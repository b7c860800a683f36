package local

import (
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// AfterRun is the local files after a Run.
type AfterRun struct {
	run   *Run
	files *Files
	after Listing
}

// End records what the jobs made. files are those of a snapshot taken after the last job.
func (r *Run) End(files *Files) *AfterRun {
	e := &AfterRun{run: r, files: files, after: files.Listing()}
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
		return pattern.Compile(w.usage.Artifacts).Matches(name) || slices.Contains(w.usage.Paths, name) && r.localAt(name) == ""
	})
}

// wasUpdated reports whether a job read a local file and then changed it, as a
// test does a database. A build reads its old output only to spare itself work.
func (r *Run) wasUpdated(name string) bool {
	if slices.ContainsFunc(r.windows, func(w *Window) bool { return slices.Contains(w.updated, name) }) {
		return true
	}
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
func (e *AfterRun) Seen(w *Window, usedTestCache func() bool) (seen Seen) {
	usage := w.usage
	usedTestCache = sync.OnceValue(usedTestCache)
	read := e.files.named(usage)
	var overwritten []string
	for _, file := range e.run.local {
		if w.opened.paths[file.Path] || w.OpensUnknown() || e.isUsedUnopened(file, usage) || !isLitter(file) && usedTestCache() {
			switch now := e.after.find(file.Path); {
			case e.files.isMadeBySetup(now) && len(seen.FromSetup) < mostNamed:
				seen.FromSetup = append(seen.FromSetup, file.Path)
			case e.mayHaveReadEdit(w, file, now):
				overwritten = append(overwritten, file.Path)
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
	for _, name := range overwritten[:min(len(overwritten), mostNamed)] {
		seen = Seen{Read: map[string]string{name: digests.Unknown()}, FromSetup: seen.FromSetup}.With(seen)
	}
	unread := e.files.entriesAt(usage.Paths)
	unread = slices.DeleteFunc(unread, e.files.isSettings)
	for _, file := range e.files.settings() {
		unread = append(unread, file.Path)
	}
	slices.Sort(unread)
	seen.Unused = slices.DeleteFunc(slices.Compact(unread), func(name string) bool { return seen.Read[name] != "" })
	if len(seen.Unused) > mostNamed {
		seen.Unused = []string{everything}
	}
	return seen
}

// mayHaveReadEdit reports whether the job of a window could have read somebody's
// own bytes in a file, before another job put its output there.
func (e *AfterRun) mayHaveReadEdit(w *Window, before, now File) bool {
	if now == before || e.run.files.isMade(before) || e.run.watcher.wasNeverRead(before.Path) {
		return false
	}
	maker, isIntact := e.files.outputOf(now)
	return slices.ContainsFunc(e.run.windows, func(other *Window) bool {
		wroteIt := isIntact && other.job.ID == *maker || slices.Contains(other.updated, now.Path)
		return wroteIt && other != w && other.ended.After(w.began)
	})
}

func (e *AfterRun) digests(paths []string) map[string]string {
	if len(paths) == 0 {
		return nil
	}
	// Nobody knows what a job read of a file that has changed or gone since, unless that was the job's own doing.
	hasChanged := func(name string) bool {
		before := e.run.before.find(name)
		after := e.after.find(name)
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
