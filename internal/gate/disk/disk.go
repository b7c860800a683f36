// Package disk gives the state of files that Git does not track, as facts hold it.
package disk

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Files are those of one worktree, and those outside it. They may be used from any goroutine.
type Files struct {
	Root    string
	Memo    *digests.Memo
	Classes *wellknown.Classifier
}

// In reads nothing yet.
func In(root string, memo *digests.Memo) *Files {
	return &Files{Root: root, Memo: memo, Classes: wellknown.In(root)}
}

// Path returns where a fact's name leads.
func (f *Files) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.Root, name)
}

// Stamp does not follow a symlink.
func (f *Files) Stamp(name string) digests.Stamp { return digests.Lstat(f.Path(name)) }

// State is that of a File fact.
func (f *Files) State(name string) string { return f.StateWith(name, f.Stamp(name)) }

// StateWith is State for a file whose stamp is at hand.
func (f *Files) StateWith(name string, stamp digests.Stamp) string {
	// Nobody's verdict rests on every byte of a disk image.
	const mostRead = 1 << 30
	switch {
	case !stamp.Exists():
		return fact.Absent
	case stamp.IsDir() && wellknown.IsHollow(f.Path(name)):
		return fact.Absent
	case stamp.IsDir():
		return fact.IsFolder
	case stamp.IsLink():
		target, _ := os.Readlink(f.Path(name))
		return LinkState(string(digests.WithoutRoot([]byte(target), f.rootFor(name))))
	case !stamp.IsFile():
		return "special"
	case stamp.Size > mostRead && filepath.IsAbs(name):
		return digests.Of(stamp.AppendTo(nil))
	}
	return f.Memo.Content(f.Path(name), stamp, f.rootFor(name))
}

// Recall returns the state that a regular file had with an earlier stamp, if that is remembered.
func (f *Files) Recall(name string, stamp digests.Stamp) (state string, found bool) {
	return f.Memo.RecallContent(f.Path(name), stamp, f.rootFor(name))
}

// Remember spares State the reading of a file that does not hold the worktree's path.
func (f *Files) Remember(name string, stamp digests.Stamp, sum digests.Sum) {
	f.Memo.NoteContent(f.Path(name), stamp, f.rootFor(name), sum)
}

func (f *Files) rootFor(name string) string {
	if filepath.IsLocal(name) {
		return f.Root
	}
	return ""
}

// LinkState is the state of a symlink.
func LinkState(target string) string { return linkMark + digests.Of([]byte(target)) }

// IsLinkState reports whether a state is that of a symlink.
func IsLinkState(state string) bool { return strings.HasPrefix(state, linkMark) }

const linkMark = "link "

// Facts returns the File facts of many names.
func (f *Files) Facts(names []string) []fact.Fact {
	facts := make([]fact.Fact, len(names))
	parallel.Batches(len(names), func(i int) {
		facts[i] = fact.Fact{Kind: fact.File, Name: names[i], State: f.State(names[i])}
	})
	return facts
}

// A view knows facts about files alone.
type view struct{ files *Files }

func (v view) State(f fact.Fact) string {
	if f.Kind != fact.File {
		return fact.Unknown
	}
	return v.files.State(f.Name)
}

func (view) Required(fact.Set) fact.Set                          { return fact.Set{} }
func (view) Mentioned(_ fact.Set, names []fact.Fact) []fact.Fact { return names }

// Has reports whether each file of a set is on disk as the set has it.
func (f *Files) Has(files fact.Set) bool { return fact.Holds(fact.Check(files, view{f})) }

// Walk calls visit for everything at or below a name, and enters a folder if that returns true.
// It follows no symlink. What cannot be listed, no job can list either.
func (f *Files) Walk(name string, visit func(name string, isDir bool) bool) {
	if stamp := f.Stamp(name); stamp.Exists() {
		f.walk(name, stamp.IsDir(), visit)
	}
}

func (f *Files) walk(name string, isDir bool, visit func(string, bool) bool) {
	if !visit(name, isDir) || !isDir {
		return
	}
	entries, _ := os.ReadDir(f.Path(name))
	for _, entry := range entries {
		f.walk(path.Join(name, entry.Name()), entry.IsDir(), visit)
	}
}
