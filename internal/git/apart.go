package git

import "path"

// A side is what one side of a merge has changed since the base.
type side struct {
	files, folders map[string]bool
	adds, deletes  bool
}

func sideOf(changes []Change) side {
	s := side{files: map[string]bool{}, folders: map[string]bool{}}
	for _, change := range changes {
		s.files[change.Path] = true
		s.adds, s.deletes = s.adds || change.OldMode == 0, s.deletes || change.NewMode == 0
		for dir := path.Dir(change.Path); dir != "." && !s.folders[dir]; dir = path.Dir(dir) {
			s.folders[dir] = true
		}
	}
	return s
}

// isApartFrom reports whether the merge of two sides is known without trying it.
func (s side) isApartFrom(other side) bool {
	// Git moves a new file along with a folder that the other side has renamed.
	return (!s.adds || !other.deletes) && (!s.deletes || !other.adds) && !s.meets(other) && !other.meets(s)
}

func (s side) meets(other side) bool {
	for file := range s.files {
		if other.files[file] || other.folders[file] {
			return true
		}
	}
	return false
}
