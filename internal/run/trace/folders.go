package trace

import (
	"path/filepath"
	"strings"
)

// Folders is a set of folders, as a tree of names. The zero value is empty, and so is nil.
type Folders struct {
	// isMember says that the path which led here is in the set.
	isMember bool
	below    map[string]*Folders
}

// Add takes an absolute path other than the root.
func (f *Folders) Add(path string) {
	for name := range strings.FieldsFuncSeq(filepath.Clean(path), func(r rune) bool { return r == '/' }) {
		if f.below == nil {
			f.below = map[string]*Folders{}
		}
		if f.below[name] == nil {
			f.below[name] = &Folders{}
		}
		f = f.below[name]
	}
	f.isMember = true
}
