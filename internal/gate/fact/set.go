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
	"sync"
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
func NewSet(facts ...Fact) Set { return Set{}.With(facts...) }

// A builder makes a set of facts that come in order.
type builder struct {
	set   Set
	chunk []byte
	// last is held back, since the next may be about the same thing.
	last    Fact
	hasLast bool
}

var spareBuilders = sync.Pool{New: func() any { return new(builder) }}

func newBuilder() *builder { return spareBuilders.Get().(*builder) }

func (b *builder) add(f Fact) {
	if b.hasLast && Compare(b.last, f) == 0 {
		b.last = b.last.joined(f)
		return
	}
	if b.hasLast {
		b.writeLast()
	}
	b.last, b.hasLast = f, true
}

func (b *builder) writeLast() {
	f := b.last
	b.chunk = append(append(b.chunk, f.Kind...), 0)
	nameAt := len(b.chunk)
	b.chunk = append(b.chunk, f.Name...)
	endsChunk := crc32.ChecksumIEEE(b.chunk[nameAt:])%usualChunk == 0
	b.chunk = append(append(b.chunk, 0), f.State...)
	b.chunk = append(append(b.chunk, 0), f.Left...)
	b.chunk = append(b.chunk, 0)
	if endsChunk {
		b.endChunk()
	}
}

func (b *builder) endChunk() {
	if len(b.chunk) > 0 {
		b.set.chunks = append(b.set.chunks, string(b.chunk))
		b.chunk = b.chunk[:0]
	}
}

// finish ends the use of the builder.
func (b *builder) finish() Set {
	if b.hasLast {
		b.writeLast()
	}
	b.endChunk()
	set := b.set
	*b = builder{chunk: b.chunk}
	spareBuilders.Put(b)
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
	return func(yield func(Fact) bool) {
		start := Fact{Kind: kind, Name: prefix}
		for f := range s.from(start).All() {
			switch {
			case Compare(f, start) < 0:
			case f.Kind != kind, !strings.HasPrefix(f.Name, prefix), !yield(f):
				return
			}
		}
	}
}

// from leaves out the chunks that end before the place of a fact.
func (s Set) from(start Fact) Set {
	after := sort.Search(len(s.chunks), func(i int) bool {
		f, _ := first(s.chunks[i])
		return Compare(f, start) > 0
	})
	return Set{s.chunks[max(after-1, 0):]}
}

// Of yields the facts of a kind.
func (s Set) Of(kind Kind) iter.Seq[Fact] { return s.Below(kind, "") }

// Find returns the fact about one thing.
func (s Set) Find(kind Kind, name string) (Fact, bool) {
	wanted := Fact{Kind: kind, Name: name}
	c := cursor{later: s.from(wanted).chunks}
	if !c.seek(wanted) {
		return Fact{}, false
	}
	found, _ := first(c.chunk)
	return found, true
}

// Without yields the facts about things that another set does not speak of.
func (s Set) Without(other Set) iter.Seq[Fact] {
	return func(yield func(Fact) bool) {
		c := cursor{later: other.chunks}
		for f := range s.All() {
			if !c.seek(f) && !yield(f) {
				return
			}
		}
	}
}

// A cursor finds things that are asked for in order.
type cursor struct {
	// chunk is what is left of one, and later has those after it.
	chunk string
	later []string
}

func (c *cursor) seek(wanted Fact) (found bool) {
	for len(c.later) > 0 {
		if next, _ := first(c.later[0]); Compare(next, wanted) > 0 {
			break
		}
		c.chunk, c.later = c.later[0], c.later[1:]
	}
	for c.chunk != "" {
		f, rest := first(c.chunk)
		if order := Compare(f, wanted); order >= 0 {
			return order == 0
		}
		c.chunk = rest
	}
	return false
}

// List returns the facts in order.
func (s Set) List() []Fact {
	const fields = 4
	count := 0
	for _, chunk := range s.chunks {
		count += strings.Count(chunk, "\x00") / fields
	}
	return slices.AppendSeq(slices.Grow([]Fact(nil), count), s.All())
}

// With returns the set with more facts.
func (s Set) With(facts ...Fact) Set {
	if len(facts) == 0 {
		return s
	}
	b, more := newBuilder(), orderOf(facts)
	for f := range s.All() {
		for ; len(more) > 0 && Compare(facts[more[0]], f) < 0; more = more[1:] {
			b.add(facts[more[0]])
		}
		b.add(f)
	}
	for _, at := range more {
		b.add(facts[at])
	}
	return b.finish()
}

// orderOf sorts the places of some facts. Those about one thing keep their order.
func orderOf(facts []Fact) []int {
	order := make([]int, len(facts))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(Compare(facts[a], facts[b]), a-b) })
	return order
}

// Filter returns the set of the facts that keep says yes to.
func (s Set) Filter(keep func(Fact) bool) Set {
	b := newBuilder()
	for f := range s.All() {
		if keep(f) {
			b.add(f)
		}
	}
	return b.finish()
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
