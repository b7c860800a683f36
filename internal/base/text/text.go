// Package text words things for people and shells, and keeps users' text from
// acting as anything but text.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// ShellQuote returns s as one word of a POSIX shell.
func ShellQuote(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@+,"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// ShellWords returns the list as words of a POSIX shell.
func ShellWords(list []string) string {
	words := make([]string, len(list))
	for i, s := range list {
		words[i] = ShellQuote(s)
	}
	return strings.Join(words, " ")
}

// Count returns "1 job" or "2 jobs".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ch"):
		return strconv.Itoa(n) + " " + noun + "es"
	default:
		return strconv.Itoa(n) + " " + noun + "s"
	}
}

// Sentence makes one of a clause that is worded for an error.
func Sentence(clause string) string {
	first, size := utf8.DecodeRuneInString(clause)
	return string(unicode.ToUpper(first)) + clause[size:] + "."
}

// Names joins the first few names, and counts the rest.
func Names(names []string) string {
	const most = 5
	shown := make([]string, 0, most)
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, Line(name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}

// Duration gives d to the precision that a person cares for.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", int(d.Minutes()), int(d.Seconds())%60)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh%02dm", int(d.Hours()), int(d.Minutes())%60)
	default:
		return fmt.Sprintf("%dd", int(d.Hours())/24)
	}
}

// Number gives a measured value with at most four decimals, or with four
// significant digits if it is tiny.
func Number(value float64) string {
	if value != 0 && value > -0.01 && value < 0.01 {
		return strconv.FormatFloat(value, 'g', 4, 64)
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', 4, 64), "0"), ".")
}

// Exact gives a number in the fewest digits that read back as the same number.
func Exact(value float64) string {
	if value > -1e15 && value < 1e15 {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'e', -1, 64)
}

// Label reduces a name to lower-case letters, digits and single hyphens, which
// are safe in a path, a branch and a shell. If nothing is left, it is fallback.
func Label(name, fallback string) string {
	const longest = 48
	label := strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	if label == "" {
		return fallback
	}
	return strings.TrimSuffix(label[:min(len(label), longest)], "-")
}
