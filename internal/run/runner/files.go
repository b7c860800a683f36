package runner

import (
	"strings"

	"github.com/git-discern/git-discern/internal/base/placeholder"
	"github.com/git-discern/git-discern/internal/base/text"
)

// mostArgumentBytes is below the 128 KiB that Linux allows one argument, since a
// wrapper such as `npm run` joins all of its own into one.
const mostArgumentBytes = 96 << 10

// allArguments stands for {files}. The names reach sh as its arguments, so it
// never reads them as code.
const allArguments = `"$@"`

// A call is one run of sh.
type call struct {
	command string
	files   []string
}

// calls repeats each command that takes files as often as the argument limit needs.
func (t Task) calls() (calls []call) {
	for _, command := range t.Commands {
		if t.Files == nil || !placeholder.Files.IsIn(command) {
			calls = append(calls, call{command: command})
			continue
		}
		for _, files := range batches(t.Files) {
			calls = append(calls, call{command, files})
		}
	}
	return calls
}

func batches(words []string) (all [][]string) {
	const pointerAndNUL = 9
	first, size := 0, 0
	for i, word := range words {
		if size += len(word) + pointerAndNUL; size > mostArgumentBytes {
			all, first, size = append(all, words[first:i]), i, len(word)+pointerAndNUL
		}
	}
	return append(all, words[first:])
}

func (c call) script() string {
	if c.files == nil {
		return c.command
	}
	return placeholder.Files.Replace(c.command, allArguments)
}

// reproduceCall is Reproduce with the files filled in. It is empty if they would fill a screen.
func (t Task) reproduceCall(c call) string {
	const mostBytes = 1000
	words := text.ShellWords(c.files)
	switch {
	case c.files == nil:
		return t.Reproduce(c.command)
	case len(words) > mostBytes:
		return ""
	case strings.Contains(c.command, "`"): // A backquote in a name would end that.
		return t.Reproduce("set -- " + words + "; " + c.script())
	}
	return t.Reproduce(placeholder.Files.Replace(c.command, words))
}
