package treestate

import (
	"slices"
)

// A Difference is how a later snapshot differs from an earlier one.
type Difference struct {
	// Changed has each path that came, went, or holds something else.
	Changed []string
	// Touched has each file that was written, yet holds what it held.
	Touched []string
}

// Since compares s with an earlier snapshot.
func (s *Snapshot) Since(earlier *Snapshot) Difference {
	var d Difference
	before, after := earlier.Files, s.Files
	for len(before) > 0 || len(after) > 0 {
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].Path < after[0].Path:
			d.Changed = append(d.Changed, before[0].Path)
			before = before[1:]
		case len(before) == 0 || before[0].Path != after[0].Path:
			d.Changed = append(d.Changed, after[0].Path)
			after = after[1:]
		default:
			was, is := &before[0], &after[0]
			if was.ID != is.ID || was.Mode != is.Mode || was.Indexed != is.Indexed {
				d.Changed = append(d.Changed, is.Path)
			} else if was.stamp != is.stamp {
				d.Touched = append(d.Touched, is.Path)
			}
			before, after = before[1:], after[1:]
		}
	}
	return d
}

// HeadWandered reports whether HEAD was switched or reset since an earlier
// snapshot, and is back on the same commit. Files that only another commit has
// may have come and gone meanwhile, and no stamp tells of those.
func (s *Snapshot) HeadWandered(earlier *Snapshot) bool {
	return s.Head.Commit == earlier.Head.Commit && s.headLogSize > earlier.headLogSize
}

// Doubting returns a copy in which the given files, sorted, match no content.
func (s *Snapshot) Doubting(paths []string) *Snapshot {
	doubted := *s
	doubted.Files = slices.Clone(s.Files)
	for i := range doubted.Files {
		if _, found := slices.BinarySearch(paths, doubted.Files[i].Path); found {
			doubted.Files[i].ID = "in doubt"
		}
	}
	return &doubted
}
