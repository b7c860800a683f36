package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line spells out control characters, so that s is one inert line.
func Line(s string) string { return escape(s, "") }

// Block is Line, but it keeps newlines and tabs.
func Block(s string) string { return escape(s, "\n\t") }

func escape(s, keep string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(keep, r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
		s = s[size:]
	}
	return out.String()
}

// Plain returns a program's output as a person would have read it: without
// terminal sequences, and with only the last state of a redrawn line.
func Plain(output string) string {
	lines := strings.Split(stripSequences(output), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return Block(strings.Join(lines, "\n"))
}

func stripSequences(s string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(s, "\x1b")
		out.WriteString(before)
		if !found || rest == "" {
			return out.String()
		}
		end := 0
		switch rest[0] {
		case '[':
			end = 1 + strings.IndexFunc(rest[1:], func(r rune) bool { return r < ' ' || r > '?' })
		case '(', ')': // A character set, as in the output of `tput sgr0`.
			end = min(1, len(rest)-1)
		case ']':
			end = strings.IndexAny(rest, "\a\x1b\n")
		}
		if end < 0 {
			return out.String()
		}
		if rest[end] > ' ' && rest[end] <= '~' || rest[end] == '\a' {
			end++
		}
		s = rest[end:]
	}
}
