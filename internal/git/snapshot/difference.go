package snapshot

import "slices"

// A Difference is how a later snapshot differs from an earlier one.
type Difference struct {
	// Changed has each path that came, went, or holds something else.
	Changed []string
	// Touched has each file that was written, yet holds what it held.
	Touched []string
}

// Since compares t with an earlier snapshot.
func (t *Tree) Since(earlier *Tree) Difference {
	var d Difference
	before, after := earlier.Files, t.Files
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

// HasFilesOf reports whether two snapshots have the very same files, none of them touched in between.
func (t *Tree) HasFilesOf(other *Tree) bool { return t == other || slices.Equal(t.Files, other.Files) }

// HeadMovedAndBack reports whether HEAD was switched or reset since an earlier
// snapshot, and is back on the same commit. Files that only another commit has
// may have come and gone meanwhile, and no stamp tells of those.
func (t *Tree) HeadMovedAndBack(earlier *Tree) bool {
	return t.Head.Commit == earlier.Head.Commit && t.headLog.GrewSince(earlier.headLog)
}

// Invalidate returns a tree in which the given files, sorted, match no content.
func (t *Tree) Invalidate(paths []string) *Tree {
	if len(paths) == 0 {
		return t
	}
	invalid := *t
	invalid.Files = slices.Clone(t.Files)
	for i := range invalid.Files {
		if _, found := slices.BinarySearch(paths, invalid.Files[i].Path); found {
			invalid.Files[i].ID = "invalid"
		}
	}
	return &invalid
}
