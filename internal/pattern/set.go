package pattern

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

// A Set holds positions in an Index's file list. Sets that are combined must
// come from the same Index.
type Set []uint64

// NewSet returns an empty set with room for size positions.
func NewSet(size int) Set { return make(Set, (size+63)/64) }

// Insert adds one position.
func (s Set) Insert(i int) { s[i/64] |= 1 << (i % 64) }

// Add inserts every member of other.
func (s Set) Add(other Set) {
	for i := range s {
		s[i] |= other[i]
	}
}

// Subtract removes every member of other.
func (s Set) Subtract(other Set) {
	for i := range s {
		s[i] &^= other[i]
	}
}

// Intersection returns the members of both.
func (s Set) Intersection(other Set) Set {
	both := slices.Clone(s)
	for i := range both {
		both[i] &= other[i]
	}
	return both
}

// IsEmpty reports whether the set has no member.
func (s Set) IsEmpty() bool {
	return !slices.ContainsFunc(s, func(word uint64) bool { return word != 0 })
}

// All yields the members in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Key is equal for equal sets, for use in a map.
func (s Set) Key() string {
	var key []byte
	for i, word := range s {
		if word != 0 {
			key = binary.LittleEndian.AppendUint64(binary.AppendVarint(key, int64(i)), word)
		}
	}
	return string(key)
}

// FullSet returns the set of every position below size.
func FullSet(size int) Set {
	set := NewSet(size)
	for i := range set {
		set[i] = 1<<min(size-i*64, 64) - 1
	}
	return set
}
