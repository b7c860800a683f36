package local

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/state/digests"
)

const (
	// everything stands for all local files at once.
	everything = "*"
	// mostNamed is how many files a pass lists, before it rests on everything.
	mostNamed = 200
)

// Seen is the local files that a pass rests on.
type Seen struct {
	// Read has a digest of each file that the job may have read, by its path.
	Read map[string]string `json:"read,omitempty"`
	// Unused has the notable files that were there, and that it did without.
	Unused []string `json:"unused,omitempty"`
	// FromSetup has files that it opened, and that a lifecycle command had made.
	// They may differ between worktrees, so only an edit to one counts.
	FromSetup []string `json:"from_setup,omitempty"`
}

// Equal reports whether two passes rest on the same.
func (s Seen) Equal(other Seen) bool {
	return maps.Equal(s.Read, other.Read) && slices.Equal(s.Unused, other.Unused) && slices.Equal(s.FromSetup, other.FromSetup)
}

// With adds what another job read, for a job that uses that one's files.
func (s Seen) With(other Seen) Seen {
	if len(other.Read) > 0 {
		read := maps.Clone(other.Read)
		maps.Copy(read, s.Read)
		s.Read = read
	}
	return s
}

// Usage is what a job's definition tells of the ignored files that it uses.
type Usage struct {
	// Inputs are its patterns, and Paths those that its commands name.
	Inputs, Paths []string
	// Artifacts are the patterns of what it writes.
	Artifacts []string
	// Stacks and Programs name what it runs with.
	Stacks, Programs []string
}

// isSettings knows the ignored files that programs look for unasked.
func (f *Files) isSettings(name string) bool {
	base := path.Base(name)
	return base == ".env" || strings.HasPrefix(base, ".env.") || strings.HasSuffix(base, ".env") || f.included().Matches(name)
}

// settings lists those that are local. It enters no ignored folder, unless a pattern names one.
func (f *Files) settings() []File {
	if f.settingFiles == nil {
		entries := slices.DeleteFunc(slices.Clone(f.ignored), func(entry string) bool { return strings.HasSuffix(entry, "/") || !f.isSettings(entry) })
		files, _ := f.walk(append(entries, f.entriesAt(rootsOf(f.included()))...))
		f.settingFiles = append([]File{}, slices.DeleteFunc(files, func(file File) bool { return !f.isSettings(file.Path) || f.isMade(file) })...)
	}
	return f.settingFiles
}

// rootsOf gives each pattern's own root, so that one which may match anywhere hides no other.
func rootsOf(list pattern.List) (roots []string) {
	for i := range list {
		roots = append(roots, list[i:i+1].Roots()...)
	}
	return roots
}

// entriesAt picks the paths at which something ignored is, and ends each folder's in a slash.
func (f *Files) entriesAt(paths []string) (entries []string) {
	for _, name := range paths {
		at, isFile := slices.BinarySearch(f.ignored, name)
		_, isDir := slices.BinarySearch(f.ignored, name+"/")
		liesInIgnored := at > 0 && strings.HasSuffix(f.ignored[at-1], "/") && strings.HasPrefix(name, f.ignored[at-1])
		switch {
		case isDir, liesInIgnored && digests.Lstat(f.absolute(name)).IsDir():
			entries = append(entries, name+"/")
		case isFile, liesInIgnored && digests.Lstat(f.absolute(name)).Exists():
			entries = append(entries, name)
		}
	}
	return entries
}

// NamedBy lists the ignored files and folders that patterns name with no wildcard.
func (f *Files) NamedBy(patterns []string) []string {
	if len(f.ignored) == 0 {
		return nil
	}
	outright := pattern.Compile(patterns).Outright()
	if len(outright) == 0 {
		return nil
	}
	entries := slices.DeleteFunc(slices.Clone(f.ignored), func(entry string) bool {
		name, isDir := strings.CutSuffix(entry, "/")
		isNamed, _ := outright.Decide(name, isDir)
		return !isNamed
	})
	return append(entries, f.entriesAt(rootsOf(outright))...)
}

// named lists what counts for a job whether or not it is opened: the files that
// its inputs name, and the files and folders that its commands do.
func (f *Files) named(usage Usage) (paths []string) {
	files, _ := f.walk(f.NamedBy(usage.Inputs))
	for _, entry := range f.entriesAt(usage.Paths) {
		found, _ := f.walk([]string{entry})
		if !strings.HasSuffix(entry, "/") {
			files = append(files, found...)
		} else if len(found) > 0 && !slices.ContainsFunc(found, f.isMade) {
			paths = append(paths, entry)
		}
	}
	for _, file := range slices.DeleteFunc(files, f.isMade) {
		paths = append(paths, file.Path)
	}
	return paths
}

// Differing lists the local files for which a pass does not hold here: those
// that it read and are not the same, and notable ones that it never met.
func (f *Files) Differing(seen Seen, usage Usage) (paths []string) {
	for name, sum := range seen.Read {
		if f.knownDigest(name) != sum {
			paths = append(paths, name)
		}
	}
	if _, restsOnAll := seen.Read[everything]; !restsOnAll && len(f.ignored) > 0 {
		notable := f.named(usage)
		fromSetup, _ := f.walk(f.entriesAt(seen.FromSetup))
		for _, file := range slices.DeleteFunc(fromSetup, f.isMade) {
			paths = append(paths, file.Path)
		}
		for _, file := range f.settings() {
			notable = append(notable, file.Path)
		}
		for _, name := range notable {
			if _, wasRead := seen.Read[name]; !wasRead && !slices.Contains(seen.Unused, name) && !slices.Contains(seen.Unused, everything) {
				paths = append(paths, name)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// AsRead is for files that a job must be taken to have read.
func (f *Files) AsRead(paths []string) (seen Seen) {
	for _, name := range paths[:min(len(paths), mostNamed)] {
		seen = seen.With(Seen{Read: map[string]string{name: f.knownDigest(name)}})
	}
	return seen
}

func (f *Files) knownDigest(name string) string {
	sum, known := f.digests[name]
	if !known {
		sum = f.digest(name)
		f.digests[name] = sum
	}
	return sum
}

// Lacking lists the files that passes in this worktree read, and that are not the same in other.
func (f *Files) Lacking(other *Files, seen Seen) (paths []string) {
	for name, sum := range seen.Read {
		switch {
		case other.knownDigest(name) == sum:
		case name != everything:
			paths = append(paths, name)
		default:
			for _, file := range f.List() {
				if other.digest(file.Path) == "" || other.digest(file.Path) != f.digest(file.Path) {
					paths = append(paths, file.Path)
				}
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Describe names some of the paths that Differing returns.
func Describe(paths []string) string {
	if slices.Contains(paths, everything) {
		return "local files"
	}
	return "local files (" + text.Names(paths) + ")"
}
