package run

import (
	"path/filepath"
	"strings"
)

// FileWords spells Handed from the job's folder, so that no program takes a name
// for an option, a file of options or an assignment. It is nil for a job with no `files`.
func (i Invocation) FileWords() (words []string) {
	for _, file := range i.Handed {
		word := file.Path
		if i.Dir != "" {
			word, _ = filepath.Rel(i.Dir, word)
		}
		if strings.ContainsAny(word[:1], "-+@!:#~") || strings.Contains(word, "=") {
			word = "./" + word
		}
		words = append(words, word)
	}
	return words
}
