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

// Next returns the first member from first up to end, or end if there is none.
func (s Set) Next(first, end int) int {
	for i, mask := range masks(first, end) {
		if word := s[i] & mask; word != 0 {
			return i*64 + bits.TrailingZeros64(word)
		}
	}
	return end
}

// Key is equal for sets that are equal from first up to end, for use in a map.
func (s Set) Key(first, end int) string {
	key := make([]byte, 0, (end-first)/8+16)
	for i, mask := range masks(first, end) {
		key = binary.LittleEndian.AppendUint64(key, s[i]&mask)
	}
	return string(key)
}

// FullSet returns the set of every position below size.
func FullSet(size int) Set {
	set := NewSet(size)
	set.insertRange(0, size)
	return set
}

func (s Set) insertRange(first, end int) {
	for i, mask := range masks(first, end) {
		s[i] |= mask
	}
}

// masks yields each word that holds positions from first up to end, and their bits in it.
func masks(first, end int) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		for i := first / 64; i*64 < end && first < end; i++ {
			if !yield(i, (1<<min(end-i*64, 64)-1)&^(1<<max(first-i*64, 0)-1)) {
				return
			}
		}
	}
}
