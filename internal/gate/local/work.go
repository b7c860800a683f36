package local

import (
	"strings"

	"github.com/git-discern/git-discern/internal/state/digests"
)

// takenOver follows the makers of a file that was local before they wrote to it,
// such as a database that a test opens. It may still hold somebody's work.
const takenOver = "+"

// makersAfter returns what to record for a file that commands have rewritten.
// before is what was recorded for it, and "" if it was local.
func makersAfter(before, commands string) string {
	if commands != "" && (before == "" || strings.HasSuffix(before, takenOver)) {
		return commands + " " + takenOver
	}
	return commands
}

// Work lists what may be lost with the worktree: the local files, and apart from
// them those that only gate.unread accounts for, and logs or build output that
// a command took over or that were edited since.
func (f *Files) Work() (local, doubtful []File) {
	all := *f
	all.unread = nil
	files, _ := all.walk(f.ignored)
	for _, file := range files {
		isTakenOver := strings.HasSuffix(f.made()[fingerprintOf(file)], takenOver)
		maker, isIntact := f.outputOf(file)
		switch isOutput := maker != nil; {
		case isIntact:
		case isTakenOver && !isOutput && !isLitter(file) && !f.unread.Matches(file.Path):
			local = append(local, file)
		case isTakenOver || isOutput && !f.made().has(file):
			doubtful = append(doubtful, file)
		case f.isMade(file):
		case f.unread.Matches(file.Path):
			doubtful = append(doubtful, file)
		default:
			local = append(local, file)
		}
	}
	return local, doubtful
}

// IsMade reports whether the file at path is as a job or a lifecycle command made it.
func (f *Files) IsMade(path string) bool {
	file := File{path, digests.Lstat(f.absolute(path))}
	return f.isMade(file) && !strings.HasSuffix(f.made()[fingerprintOf(file)], takenOver)
}
