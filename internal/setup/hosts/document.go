package hosts

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/git-discern/git-discern/internal/base/result"
)

const bom = "\ufeff"

// A flaw is why a file cannot be edited, and where.
type flaw struct {
	line, column int
	problem      string
}

func flawAt(source string, offset int, format string, args ...any) *flaw {
	before := source[:min(max(offset, 0), len(source))]
	return &flaw{
		line:    strings.Count(before, "\n") + 1,
		column:  utf8.RuneCountInString(before[lineStart(before, len(before)):]) + 1,
		problem: fmt.Sprintf(format, args...),
	}
}

func (f *flaw) Error() string { return fmt.Sprintf("%d:%d: %s", f.line, f.column, f.problem) }

func (f *flaw) in(path string) *result.Failure {
	return result.Fail(result.InvalidHostFile, "%s:%v", path, f).
		With(result.Diagnostic{Tool: "host-file", Message: f.problem, Path: path, Line: f.line, Column: f.column}).
		Next("Nothing was written. Mend %s, then run the command again.", path)
}

// An edit turns a file's text, without its BOM, into what it should be. An
// absent file is "", and a file that an edit empties is removed.
type edit func(source string) (string, *flaw)

func (e edit) apply(content string) (string, *flaw) {
	source, hasBOM := strings.CutPrefix(content, bom)
	if f := checkEncoding(source); f != nil {
		return "", f
	}
	edited, f := e(source)
	if hasBOM && (edited != "" || source == "") {
		edited = bom + edited
	}
	return edited, f
}

// then runs next on the outcome of e.
func (e edit) then(next edit) edit {
	return func(source string) (string, *flaw) {
		edited, f := e(source)
		if f != nil {
			return "", f
		}
		return next(edited)
	}
}

// checkEncoding refuses UTF-16, to which no ASCII text can be added.
func checkEncoding(source string) *flaw {
	if at := strings.IndexByte(source, 0); at >= 0 {
		return flawAt(source, at, "this is not UTF-8 text; save the file as UTF-8")
	}
	return nil
}

// prose is a text file's content whatever editor saved it.
func prose(content []byte) string {
	unix := strings.ReplaceAll(strings.TrimPrefix(string(content), bom), "\r\n", "\n")
	return strings.Trim(strings.ReplaceAll(unix, "\r", "\n"), "\n")
}

// sameProse overlooks what editors and formatters change unasked: line ends,
// trailing spaces and blank lines.
func sameProse(a, b string) bool {
	essence := func(s string) string {
		var kept strings.Builder
		for line := range strings.Lines(strings.TrimPrefix(s, bom)) {
			if line = strings.TrimRight(line, " \t\r\n"); line != "" {
				kept.WriteString(line + "\n")
			}
		}
		return kept.String()
	}
	return essence(a) == essence(b)
}

// inLineEndsOf gives added text the line ends of source's first line.
func inLineEndsOf(source, added string) string {
	if first, _, found := strings.Cut(source, "\n"); found && strings.HasSuffix(first, "\r") {
		return strings.ReplaceAll(added, "\n", "\r\n")
	}
	return added
}

func lineStart(source string, offset int) int {
	return strings.LastIndexByte(source[:offset], '\n') + 1
}

// appendSection adds lines after a blank one. The file goes on ending with a
// newline or without, so that cutSection can give back the same bytes.
func appendSection(source, section string) string {
	switch {
	case source == "":
		return section + "\n"
	case strings.HasSuffix(source, "\n"):
		return source + inLineEndsOf(source, "\n"+section+"\n")
	}
	return source + inLineEndsOf(source, "\n\n"+section)
}

// cutSection removes the whole lines from start to end, with the blank line
// that appendSection put before them.
func cutSection(source string, start, end int) string {
	before, after := source[:start], source[end:]
	newline := inLineEndsOf(source[start:end], "\n")
	if shorter, ok := strings.CutSuffix(before, newline); ok && strings.HasSuffix(shorter, "\n") {
		before = shorter
	}
	if !strings.HasSuffix(source[:end], "\n") {
		before = strings.TrimSuffix(before, newline)
	}
	return before + after
}
