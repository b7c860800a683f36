package outputs

import (
	"bytes"
	"slices"
)

// A search looks for any of some texts in what is written to it.
type search struct {
	texts   [][]byte
	longest int
	// found is the place of a text that has been found, or -1.
	found int
	// tail is the end of what came before, where a text may begin.
	tail []byte
}

func newSearch(texts []string) *search {
	s := &search{found: -1}
	for _, text := range texts {
		s.texts, s.longest = append(s.texts, []byte(text)), max(s.longest, len(text))
	}
	return s
}

func (s *search) Write(data []byte) (int, error) {
	if s.found >= 0 || s.longest == 0 {
		return len(data), nil
	}
	keep := s.longest - 1
	s.tail = append(s.tail, data[:min(len(data), keep)]...)
	s.found = slices.IndexFunc(s.texts, func(text []byte) bool {
		return bytes.Contains(s.tail, text) || bytes.Contains(data, text)
	})
	if len(data) >= keep {
		s.tail = append(s.tail[:0], data[len(data)-keep:]...)
	}
	return len(data), nil
}
