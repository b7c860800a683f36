package fact

import (
	"iter"
	"maps"
	"slices"
)

// A View is what facts are checked against: a job, in the worktree, the index or a commit.
type View interface {
	// State returns the present state of what a fact is about. That is Unknown for a kind that the view
	// does not know. Where several states would do, it returns the fact's own if that is one of them.
	State(Fact) string
	// Required has the things that a set must speak of, since they are there now.
	Required(Set) Set
	// Mentioned picks the names that occur in something which the job behind a set could read.
	Mentioned(set Set, names []Fact) []Fact
}

// A Mismatch is a fact that does not hold. One that a set lacks has the state Absent.
type Mismatch struct {
	Fact
	Now string
}

// Check returns the facts of a set that do not hold in a view, and those that it lacks.
// The caller may stop at any. Those that are dear to find come last: outside files, then
// the variables and programs that count only if they are mentioned.
func Check(set Set, view View) iter.Seq[Mismatch] {
	return func(yield func(Mismatch) bool) {
		doubtful := map[Fact]string{}
		for mismatch := range differences(set, view) {
			if mismatch.Kind == Ambient || mismatch.Kind == Available {
				doubtful[mismatch.Fact] = mismatch.Now
			} else if !yield(mismatch) {
				return
			}
		}
		if len(doubtful) == 0 {
			return
		}
		for _, f := range view.Mentioned(set, slices.SortedFunc(maps.Keys(doubtful), Compare)) {
			if !yield(Mismatch{f, doubtful[f]}) {
				return
			}
		}
	}
}

// Holds reports whether there is no mismatch.
func Holds(mismatches iter.Seq[Mismatch]) bool {
	for range mismatches {
		return false
	}
	return true
}

func differences(set Set, view View) iter.Seq[Mismatch] {
	return func(yield func(Mismatch) bool) {
		for required := range view.Required(set).Without(set) {
			if !yield(Mismatch{Fact{Kind: required.Kind, Name: required.Name}, required.State}) {
				return
			}
		}
		// What lies outside the worktree is the most, and changes the least.
		for _, outside := range []bool{false, true} {
			for f := range set.All() {
				if f.IsOutside() != outside {
					continue
				}
				if now := view.State(f); !f.HoldsAt(now) && !yield(Mismatch{f, now}) {
					return
				}
			}
		}
	}
}

// HoldsAt reports whether a fact is true of a thing in some state.
func (f Fact) HoldsAt(now string) bool {
	switch now {
	case Unknown:
		return false
	case f.State:
		return true
	}
	return f.Left != "" && now == f.Left
}
