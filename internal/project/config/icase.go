package config

import (
	"strings"
	"unicode"

	"github.com/git-discern/git-discern/internal/project/detect"
)

// FoldCase respells a pattern that begins with detect.IgnoreCase, so that each
// letter from A to Z stands for both of its cases. Git matches by the byte, so others cannot.
func FoldCase(line string) string {
	glob, isNegated := strings.CutPrefix(line, "!")
	glob, ignoresCase := strings.CutPrefix(glob, detect.IgnoreCase)
	if !ignoresCase {
		return line
	}
	var folded strings.Builder
	if isNegated {
		folded.WriteByte('!')
	}
	for i := 0; i < len(glob); i++ {
		c := rune(glob[i])
		members, _, isClosed := strings.Cut(glob[i+1:], "]")
		switch {
		case c == '\\' && i+1 < len(glob):
			folded.WriteString(glob[i : i+2])
			i++
		case c == '[' && isClosed:
			folded.WriteString(foldClass(members))
			i += len(members) + 1
		case c < unicode.MaxASCII && unicode.IsLetter(c):
			folded.WriteString(foldClass(string(c)))
		default:
			folded.WriteByte(glob[i])
		}
	}
	return folded.String()
}

func foldClass(members string) string {
	upper := strings.ToUpper(strings.TrimLeft(members, "!^"))
	return "[" + strings.ToLower(members) + upper + "]"
}
