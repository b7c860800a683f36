package pattern

import (
	"index/suffixarray"
	"iter"
	"sort"
	"strings"
)

// scansBeforeIndexing is about what it costs to build a suffix array. From then
// on a pattern costs as much as it finds, so work is not files times patterns.
const scansBeforeIndexing = 32

// A column is sorted paths to search.
type column struct {
	count  int
	pathAt func(int) string

	scans    int
	suffixes *suffixarray.Index
	// ends has where each path ends in the text that suffixes indexes.
	ends []int
}

// candidates yields at least each path that begins with prefix and holds
// literal, in any order and maybe twice.
func (c *column) candidates(prefix, literal string) iter.Seq[int] {
	if prefix == "" && literal != "" {
		c.scans++
		if c.scans > scansBeforeIndexing {
			return c.holding(literal)
		}
	}
	return func(yield func(int) bool) {
		for i := sort.Search(c.count, func(i int) bool { return c.pathAt(i) >= prefix }); i < c.count; i++ {
			path := c.pathAt(i)
			if !strings.HasPrefix(path, prefix) || strings.Contains(path, literal) && !yield(i) {
				return
			}
		}
	}
}

func (c *column) holding(literal string) iter.Seq[int] {
	if c.suffixes == nil {
		var text []byte
		for i := range c.count {
			text = append(text, c.pathAt(i)...)
			c.ends = append(c.ends, len(text))
		}
		c.suffixes = suffixarray.New(text)
	}
	return func(yield func(int) bool) {
		for _, at := range c.suffixes.Lookup([]byte(literal), -1) {
			if !yield(sort.SearchInts(c.ends, at+1)) {
				return
			}
		}
	}
}
