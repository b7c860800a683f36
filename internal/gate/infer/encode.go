package infer

import (
	"slices"
	"strconv"
)

// fields is the one encoding of whatever is hashed: a line for each field that
// has a value, made of netstrings. It owes nothing to Go's types or formatting,
// so tools of two versions agree, and a new field changes no definition until it is used.
type fields []byte

func (f *fields) word(s string) {
	*f = append(strconv.AppendInt(*f, int64(len(s)), 10), ':')
	*f = append(append(*f, s...), ',')
}

// list leaves out a nil list, and keeps an empty one.
func (f *fields) list(label string, values []string) {
	if values == nil {
		return
	}
	f.word(label)
	for _, value := range values {
		f.word(value)
	}
	*f = append(*f, '\n')
}

// items is list for a key to which an empty list means the same as none.
func (f *fields) items(label string, values []string) {
	if len(values) > 0 {
		f.list(label, values)
	}
}

// text leaves out an empty value.
func (f *fields) text(label, value string) {
	if value != "" {
		f.list(label, []string{value})
	}
}

// textUnless leaves out a value that is the default.
func (f *fields) textUnless(label, value, byDefault string) {
	if value != byDefault {
		f.list(label, []string{value})
	}
}

// sortedSet is for a list whose order means nothing. It keeps nil and empty apart.
func sortedSet(values []string) []string {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}
