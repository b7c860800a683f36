package mention

import (
	"bytes"
	"encoding/binary"
	"sync/atomic"
)

// A sign is some text that shows a name to be mentioned.
type sign struct {
	// of is the place of that name.
	of   int
	text string
	// before and after say which characters may stand beside the text. Nil allows any.
	before, after func(byte) bool
}

// A matcher finds many signs in one pass, by their first bytes. A runtime has 100 MB, and signs come in hundreds.
type matcher struct {
	// starts has a bit for the hash of each key of byStart.
	starts  [1 << 16 / 64]uint64
	byStart map[uint32][]sign
	// short has the signs that are too short to have a start.
	short []sign
}

const startBytes = 4

func hashOf(start uint32) uint32 { return start * 2654435761 >> 16 }

func newMatcher(signs []sign) *matcher {
	m := &matcher{byStart: map[uint32][]sign{}}
	for _, each := range signs {
		if len(each.text) < startBytes {
			m.short = append(m.short, each)
			continue
		}
		start := binary.LittleEndian.Uint32([]byte(each.text))
		m.byStart[start] = append(m.byStart[start], each)
		m.starts[hashOf(start)/64] |= 1 << (hashOf(start) % 64)
	}
	return m
}

func (m *matcher) match(content []byte, found []atomic.Bool) {
	for _, each := range m.short {
		for at := 0; at < len(content) && !found[each.of].Load(); at++ {
			next := bytes.Index(content[at:], []byte(each.text))
			if next < 0 {
				break
			}
			at += next
			each.try(content, at, found)
		}
	}
	if len(m.byStart) == 0 {
		return
	}
	for at := 0; at+startBytes <= len(content); at++ {
		start := binary.LittleEndian.Uint32(content[at:])
		if hash := hashOf(start); m.starts[hash/64]&(1<<(hash%64)) == 0 {
			continue
		}
		for _, each := range m.byStart[start] {
			each.try(content, at, found)
		}
	}
}

func (s sign) try(content []byte, at int, found []atomic.Bool) {
	end := at + len(s.text)
	if end > len(content) || string(content[at:end]) != s.text {
		return
	}
	if allows(s.before, content, at-1) && allows(s.after, content, end) {
		found[s.of].Store(true)
	}
}

// allows takes the ends of the content for a break.
func allows(fits func(byte) bool, content []byte, at int) bool {
	switch {
	case fits == nil:
		return true
	case at < 0, at >= len(content):
		return fits(' ')
	}
	return fits(content[at])
}
