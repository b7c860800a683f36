package local

import (
	"crypto/sha256"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A fingerprint stands for a file's path and stamp, so it lapses with any edit.
type fingerprint [8]byte

func fingerprintOf(file File) fingerprint {
	sum := sha256.Sum256(file.Stamp.AppendTo([]byte(file.Path + "\x00")))
	return fingerprint(sum[:8])
}

// madeFiles has, for each file that the project's commands wrote, the digests of
// the commands that were running then, joined by spaces.
type madeFiles map[fingerprint]string

// A madeRecord is madeFiles as it is stored: the fingerprints, end to end, by their commands.
type madeRecord struct {
	Files map[string][]byte `json:"files"`
}

func (m madeFiles) has(file File) bool {
	if len(m) == 0 {
		return false
	}
	_, isMade := m[fingerprintOf(file)]
	return isMade
}

// bySetup goes before the makers of a file that a lifecycle command made.
const bySetup = "= "

// IsMadeBySetup reports whether the file at path is as a lifecycle command made it.
func (f *Files) IsMadeBySetup(path string) bool {
	return f.isMadeBySetup(File{path, digests.Lstat(f.absolute(path))})
}

func (f *Files) isMadeBySetup(file File) bool {
	return len(f.made()) > 0 && strings.HasPrefix(f.made()[fingerprintOf(file)], bySetup)
}

// makers names some commands, as madeFiles does.
func makers(commands []string) string {
	names := make([]string, len(commands))
	for i, command := range commands {
		names[i] = digests.Of([]byte(command))[:8]
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

// readMade leaves out what a command made that the config no longer has, since
// a fresh checkout would lack that.
func readMade(admin adminstate.Dirs, c *config.Config) madeFiles {
	stored, _ := record.Read[madeRecord](admin.Path(adminstate.MadeFiles))
	made := madeFiles{}
	if len(stored.Files) == 0 {
		return made
	}
	commands := c.SetupCommands()
	for _, job := range c.Jobs {
		commands = append(commands, job.Run...)
	}
	current := strings.Fields(makers(commands))
	isGone := func(name string) bool {
		_, found := slices.BinarySearch(current, name)
		return !found && name != takenOver && name != strings.TrimSpace(bySetup)
	}
	for by, packed := range stored.Files {
		if slices.ContainsFunc(strings.Fields(by), isGone) {
			continue
		}
		for ; len(packed) >= len(fingerprint{}); packed = packed[len(fingerprint{}):] {
			made[fingerprint(packed)] = by
		}
	}
	return made
}

// write drops its error. A file that is not known to be made only counts as local.
func (m madeFiles) write(admin adminstate.Dirs) {
	stored := madeRecord{Files: map[string][]byte{}}
	for _, file := range slices.SortedFunc(maps.Keys(m), func(a, b fingerprint) int { return slices.Compare(a[:], b[:]) }) {
		stored.Files[m[file]] = append(stored.Files[m[file]], file[:]...)
	}
	_ = record.WriteUnsynced(admin.Path(adminstate.MadeFiles), stored)
}

// A Listing is the files that may be local, at one moment.
type Listing struct {
	files []File
	dirs  []string
	// Copied has the ctime that each copy of another checkout's file was made with.
	Copied map[string]int64
}

func (l Listing) isCopy(file File) bool { return l.Copied[file.Path] == file.Stamp.Ctime }

// Listing is taken before commands run, for NoteMade.
func (f *Files) Listing() Listing {
	files, dirs := f.walk(f.ignored)
	return Listing{files: files, dirs: dirs}
}

// find returns the zero File for a path that is not listed.
func (l Listing) find(path string) File {
	at, found := slices.BinarySearchFunc(l.files, path, func(file File, path string) int { return strings.Compare(file.Path, path) })
	if !found {
		return File{}
	}
	return l.files[at]
}

// Outdate makes the files that have been written since before older than any source,
// so that a build makes them again. Settings keep their times.
func (f *Files) Outdate(before Listing) {
	longAgo := time.Date(1990, time.January, 1, 0, 0, 0, 0, time.UTC)
	for _, file := range f.Listing().files {
		if file.Stamp.IsFile() && file != before.find(file.Path) && !f.isSettings(file.Path) {
			_ = os.Chtimes(f.absolute(file.Path), time.Time{}, longAgo)
		}
	}
}

// NoteMade records that lifecycle commands made all that has changed since before.
func (f *Files) NoteMade(before Listing, commands []string) {
	by, known := bySetup+makers(commands), f.made()
	f.noteMade(before, f.Listing(), func(file File) string {
		// Settings that their owner has edited stay theirs, whatever a command adds.
		if earlier := before.find(file.Path); earlier.Path != "" && f.isSettings(file.Path) && !known.has(earlier) && !before.isCopy(earlier) {
			return ""
		}
		return by
	})
}

// noteMade asks makersOf about each file that has changed, and takes "" for nobody's.
func (f *Files) noteMade(before, after Listing, makersOf func(File) string) {
	known, made := f.made(), madeFiles{}
	// A file that is moved keeps its inode and its time, and is still somebody's own.
	type identity struct {
		inode uint64
		mtime int64
	}
	wasLocal := map[identity]bool{}
	for _, file := range before.files {
		if now := after.find(file.Path); now.Stamp.Inode != file.Stamp.Inode && !known.has(file) {
			wasLocal[identity{file.Stamp.Inode, file.Stamp.Mtime}] = true
		}
	}
	for _, file := range after.files {
		by := known[fingerprintOf(file)]
		if earlier := before.find(file.Path); earlier != file && !wasLocal[identity{file.Stamp.Inode, file.Stamp.Mtime}] {
			if by = makersOf(file); earlier.Path != "" && !before.isCopy(earlier) {
				by = makersAfter(known[fingerprintOf(earlier)], by)
			}
		}
		if by != "" {
			made[fingerprintOf(file)] = by
		}
	}
	if !maps.Equal(known, made) {
		made.write(f.repo.Admin)
	}
	f.made = func() madeFiles { return made }
}
