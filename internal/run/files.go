package run

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/placeholder"
	"github.com/git-discern/git-discern/internal/base/text"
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

// WithArgs puts args at each {args} of the commands, or else at the end of the last.
func WithArgs(commands, args []string) []string {
	filled, isPlaced := slices.Clone(commands), len(args) == 0
	for i, command := range commands {
		filled[i] = placeholder.Args.Replace(command, text.ShellWords(args))
		isPlaced = isPlaced || filled[i] != command
	}
	if last := len(filled) - 1; !isPlaced {
		filled[last] = placeholder.Append(filled[last], text.ShellWords(args))
	}
	return filled
}
