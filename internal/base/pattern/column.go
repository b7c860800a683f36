package pattern

import (
	"iter"
	"path"
	"slices"
	"sort"
	"strings"
)

// A column is sorted paths to search.
type column struct {
	paths []string
	// joined is the paths' last names in one string, which is many times faster
	// to search than each by itself. ends has where each name ends in it.
	joined string
	ends   []int
	// byName has the paths in the order of their last names, once searches says that sorting them pays.
	byName   []lastName
	searches int
}

type lastName struct {
	name string
	at   int
}

// beginning yields each path that begins with prefix and holds literal.
func (c *column) beginning(prefix, literal string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := sort.SearchStrings(c.paths, prefix); i < len(c.paths) && strings.HasPrefix(c.paths[i], prefix); i++ {
			if strings.Contains(c.paths[i], literal) && !yield(i) {
				return
			}
		}
	}
}

// named yields at least each path whose last name begins with prefix and holds
// literal, which is not empty.
func (c *column) named(prefix, literal string) iter.Seq[int] {
	const worthSorting = 32
	if c.searches++; prefix != "" && c.searches > worthSorting {
		return c.namesBeginning(prefix)
	}
	if c.ends == nil {
		var joined strings.Builder
		c.ends = make([]int, len(c.paths))
		for i, each := range c.paths {
			joined.WriteString(path.Base(each))
			c.ends[i] = joined.Len()
		}
		c.joined = joined.String()
	}
	return func(yield func(int) bool) {
		for i, from := 0, 0; ; from = c.ends[i] {
			at := strings.Index(c.joined[from:], literal)
			if at < 0 {
				return
			}
			if i += sort.SearchInts(c.ends[i:], from+at+1); !yield(i) {
				return
			}
		}
	}
}

func (c *column) namesBeginning(prefix string) iter.Seq[int] {
	if c.byName == nil {
		c.byName = make([]lastName, len(c.paths))
		for i, each := range c.paths {
			c.byName[i] = lastName{path.Base(each), i}
		}
		slices.SortFunc(c.byName, func(a, b lastName) int { return strings.Compare(a.name, b.name) })
	}
	return func(yield func(int) bool) {
		first := sort.Search(len(c.byName), func(i int) bool { return c.byName[i].name >= prefix })
		for _, each := range c.byName[first:] {
			if !strings.HasPrefix(each.name, prefix) || !yield(each.at) {
				return
			}
		}
	}
}
