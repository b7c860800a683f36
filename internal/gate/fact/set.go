package fact

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// A Set has at most one fact about each thing. It is immutable, and the zero value is empty.
//
// A job may depend on many thousands of facts, most of them the same from run to run. So a
// set stays in its stored form: sorted text, in chunks whose ends depend only on the names.
// Reading one parses nothing, and similar sets share most of their chunks.
type Set struct{ chunks []string }

// usualChunk is the mean number of facts in a chunk.
const usualChunk = 32

// NewSet sorts facts into a set. Two that disagree about one thing become one that is Unknown.
func NewSet(facts ...Fact) Set {
	facts = slices.Clone(facts)
	slices.SortStableFunc(facts, Compare)
	var set Set
	var chunk []byte
	for i := 0; i < len(facts); {
		f := facts[i]
		for i++; i < len(facts) && Compare(f, facts[i]) == 0; i++ {
			f = f.joined(facts[i])
		}
		for _, field := range []string{string(f.Kind), f.Name, f.State, f.Left} {
			chunk = append(append(chunk, field...), 0)
		}
		if i == len(facts) || crc32.ChecksumIEEE([]byte(f.Name))%usualChunk == 0 {
			set.chunks, chunk = append(set.chunks, string(chunk)), chunk[:0]
		}
	}
	return set
}

func (f Fact) joined(other Fact) Fact {
	switch {
	case f.State == other.State:
		f.Left = cmp.Or(f.Left, other.Left)
	case f.Left != "" && f.Left == other.State:
		// The second run began where the first ended.
		f.Left = cmp.Or(other.Left, f.Left)
	default:
		f.State, f.Left = Unknown, ""
	}
	return f
}

// FromChunks undoes Chunks.
func FromChunks(chunks []string) Set { return Set{chunks} }

// Chunks returns the stored form.
func (s Set) Chunks() []string { return s.chunks }

// IsZero reports whether the set is empty.
func (s Set) IsZero() bool { return len(s.chunks) == 0 }

// Equal reports whether two sets have the same facts.
func (s Set) Equal(other Set) bool { return slices.Equal(s.chunks, other.chunks) }

// Digest is equal for equal sets.
func (s Set) Digest() string {
	sum := sha256.New()
	for _, chunk := range s.chunks {
		_, _ = io.WriteString(sum, chunk)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// first takes the first fact off a chunk.
func first(chunk string) (f Fact, rest string) {
	kind, rest, _ := strings.Cut(chunk, "\x00")
	f.Kind = Kind(kind)
	f.Name, rest, _ = strings.Cut(rest, "\x00")
	f.State, rest, _ = strings.Cut(rest, "\x00")
	f.Left, rest, _ = strings.Cut(rest, "\x00")
	return f, rest
}

// All yields the facts in order.
func (s Set) All() iter.Seq[Fact] {
	return func(yield func(Fact) bool) {
		for _, chunk := range s.chunks {
			for chunk != "" {
				var f Fact
				if f, chunk = first(chunk); !yield(f) {
					return
				}
			}
		}
	}
}

// Below yields the facts of a kind whose names begin with prefix.
func (s Set) Below(kind Kind, prefix string) iter.Seq[Fact] {
	start := Fact{Kind: kind, Name: prefix}
	after := sort.Search(len(s.chunks), func(i int) bool {
		f, _ := first(s.chunks[i])
		return Compare(f, start) > 0
	})
	return func(yield func(Fact) bool) {
		for f := range (Set{s.chunks[max(after-1, 0):]}).All() {
			switch {
			case Compare(f, start) < 0:
			case f.Kind != kind, !strings.HasPrefix(f.Name, prefix), !yield(f):
				return
			}
		}
	}
}

// Of yields the facts of a kind.
func (s Set) Of(kind Kind) iter.Seq[Fact] { return s.Below(kind, "") }

// Find returns the fact about one thing.
func (s Set) Find(kind Kind, name string) (Fact, bool) {
	for f := range s.Below(kind, name) {
		if f.Name == name {
			return f, true
		}
		break
	}
	return Fact{}, false
}

// Without yields the facts about things that another set does not speak of.
func (s Set) Without(other Set) iter.Seq[Fact] {
	return func(yield func(Fact) bool) {
		for f := range s.All() {
			if _, found := other.Find(f.Kind, f.Name); !found && !yield(f) {
				return
			}
		}
	}
}

// List returns the facts in order.
func (s Set) List() []Fact { return slices.Collect(s.All()) }

// With returns the set with more facts.
func (s Set) With(facts ...Fact) Set {
	if len(facts) == 0 {
		return s
	}
	return NewSet(append(s.List(), facts...)...)
}

// Filter returns the set of the facts that keep says yes to.
func (s Set) Filter(keep func(Fact) bool) Set {
	return NewSet(slices.DeleteFunc(s.List(), func(f Fact) bool { return !keep(f) })...)
}

// MarshalJSON writes each fact as a list of its fields, with Go's escapes, since a path need not be UTF-8.
func (s Set) MarshalJSON() ([]byte, error) {
	rows := [][4]string{}
	for f := range s.All() {
		quoted := strconv.QuoteToASCII(f.Name)
		rows = append(rows, [4]string{string(f.Kind), quoted[1 : len(quoted)-1], f.State, f.Left})
	}
	return json.Marshal(rows)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Set) UnmarshalJSON(encoded []byte) error {
	var rows [][4]string
	if err := json.Unmarshal(encoded, &rows); err != nil {
		return err
	}
	facts := make([]Fact, len(rows))
	for i, row := range rows {
		name, err := strconv.Unquote(`"` + row[1] + `"`)
		if err != nil || strings.ContainsRune(row[0]+name+row[2]+row[3], 0) {
			return fmt.Errorf("%q is no fact", row)
		}
		facts[i] = Fact{Kind(row[0]), name, row[2], row[3]}
	}
	*s = NewSet(facts...)
	return nil
}
