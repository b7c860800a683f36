package hosts

import (
	"regexp"
	"slices"
	"strings"
)

// The lines that mark the generated part of an instruction file. The project's
// guidance has a line of its own, so that text from another release can be
// told from guidance that has changed.
const (
	beginMark    = "<!-- discern:begin -->"
	guidanceMark = "<!-- discern:guidance -->"
	endMark      = "<!-- discern:end -->"
)

// A block is the whole lines from beginMark to endMark.
type block struct {
	start, end        int
	builtIn, guidance string
}

// findBlock returns nil if there is none.
func findBlock(source string) (*block, *flaw) {
	var found *block
	offset, inside := 0, 0
	for line := range strings.Lines(source) {
		switch mark := strings.TrimRight(line, " \t\r\n"); {
		case mark == beginMark && found != nil:
			return nil, flawAt(source, offset, "a second %s; keep one generated block", beginMark)
		case mark == beginMark:
			found, inside = &block{start: offset}, offset+len(line)
		case mark == endMark && (found == nil || found.end > 0):
			return nil, flawAt(source, offset, "%s has no %s before it", endMark, beginMark)
		case mark == endMark:
			found.end = offset + len(line)
			found.builtIn, found.guidance, _ = strings.Cut(source[inside:offset], guidanceMark)
		}
		offset += len(line)
	}
	if found != nil && found.end == 0 {
		return nil, flawAt(source, found.start, "%s has no %s after it", beginMark, endMark)
	}
	return found, nil
}

// withoutMarks respells marks that a project's own text quotes.
func withoutMarks(s string) string { return strings.ReplaceAll(s, "<!-- discern:", "<!-- discern: ") }

// putBlock replaces the block where it stands, or adds one at the end.
func putBlock(builtIn, guidance string) edit {
	parts := []string{beginMark, builtIn}
	if guidance != "" {
		parts = append(parts, guidanceMark, guidance)
	}
	section := strings.Join(append(parts, endMark), "\n\n")
	return func(source string) (string, *flaw) {
		found, f := findBlock(source)
		switch {
		case f != nil:
			return "", f
		case found == nil:
			return appendSection(source, section), nil
		case sameProse(found.builtIn, builtIn) && sameProse(found.guidance, guidance):
			return source, nil
		}
		lineEnd := found.start + len(strings.TrimRight(source[found.start:found.end], "\r\n"))
		return source[:found.start] + inLineEndsOf(source, section) + source[lineEnd:], nil
	}
}

func removeBlock(source string) (string, *flaw) {
	found, f := findBlock(source)
	if found == nil {
		return source, f
	}
	return cutSection(source, found.start, found.end), nil
}

// putImport makes a host's own file import AGENTS.md, unless its owner has.
func putImport(line string) edit {
	return func(source string) (string, *flaw) {
		if own, _ := removeBlock(source); importsAgents(own) {
			return own, nil
		}
		return putBlock(line, "")(source)
	}
}

// importsAgents passes over code and comments, as the hosts do.
func importsAgents(source string) bool {
	var (
		fence   = regexp.MustCompile("^[ \t>]*(`{3,}|~{3,})(.*)")
		skipped = regexp.MustCompile("(?s)<!--.*?-->|``[^\n]*?``|`[^`\n]*`")
		outside strings.Builder
		open    string
	)
	for line := range strings.Lines(source) {
		match := fence.FindStringSubmatch(line)
		switch {
		case open == "" && match != nil && !strings.Contains(match[2], "`"):
			open = match[1]
		case open == "":
			outside.WriteString(line)
		case match != nil && strings.HasPrefix(match[1], open) && strings.TrimSpace(match[2]) == "":
			open = ""
		}
	}
	return slices.ContainsFunc(strings.Fields(skipped.ReplaceAllString(outside.String(), " ")), func(word string) bool {
		return word == "@"+agentsFile || word == "@./"+agentsFile
	})
}

// originOfBlock judges a block by its checksum, and by the guidance that it should hold.
func originOfBlock(guidance string) func(string) origin {
	return func(source string) origin {
		found, _ := findBlock(source)
		switch {
		case found == nil:
			return written
		case !sameProse(found.guidance, guidance):
			return edited
		}
		return originBySum(found.builtIn)
	}
}

func originOfImport(line string) func(string) origin {
	return func(source string) origin {
		if found, _ := findBlock(source); found != nil && !sameProse(found.builtIn+found.guidance, line) {
			return edited
		}
		return written
	}
}
