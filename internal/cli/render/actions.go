package render

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
)

// UnderActions reports whether a runner of GitHub Actions reads the output.
func UnderActions() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// withoutCommands keeps text from acting as a workflow command. The runner
// takes "##[" anywhere in a line, and "::" after any indent. The space is a
// visible one, since the runner's search may pass over one of no width.
func withoutCommands(s string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(s, "##[", "## [")) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, "::", ": :", 1)
		}
		out.WriteString(line)
	}
	return out.String()
}

// InertJSON respells JSON so that the runner finds no command in it. It decodes to the same.
func InertJSON(encoded string) string { return strings.ReplaceAll(encoded, "##[", `##\u005b`) }

// Annotations prints the diagnostics as workflow commands.
func (p *Page) Annotations(diagnostics []result.Diagnostic) {
	for _, d := range diagnostics {
		_, _ = fmt.Fprintln(p.out, annotation(d))
	}
}

// Warnings prints workflow commands that fail nothing.
func (p *Page) Warnings(warnings []result.Diagnostic) {
	for _, d := range warnings {
		_, _ = fmt.Fprintln(p.out, strings.Replace(annotation(d), "::error ", "::warning ", 1))
	}
}

// annotationBytes is where the runner cuts a message. A line of that many
// bytes has no more characters.
const annotationBytes = 4096

func annotation(d result.Diagnostic) string {
	const propertyBytes = 1024
	property := func(value string) string { return escapeWithin(value, ":,", propertyBytes) }
	line := "::" + string(cmp.Or(d.Level, result.Error)) + " "
	if d.Path != "" {
		line += "file=" + property(d.Path) + ","
	}
	if d.Line > 0 {
		line += fmt.Sprintf("line=%d,", d.Line)
	}
	if d.Column > 0 {
		line += fmt.Sprintf("col=%d,", d.Column)
	}
	line += "title=" + property(d.Tool) + "::"
	return line + escapeWithin(strings.TrimSpace(d.Message+"\n"+d.Output), "", annotationBytes-len(line)-1)
}

// escapeWithin spells s for a workflow command in at most limit bytes. It drops
// the middle, since a log names its failure at the start or at the end.
func escapeWithin(s, special string, limit int) string {
	const gap = "%0A…%0A"
	var pieces []string
	for _, r := range strings.ReplaceAll(text.Block(s), "##[", "## [") {
		if strings.ContainsRune("%\n"+special, r) {
			pieces = append(pieces, fmt.Sprintf("%%%02X", r))
		} else {
			pieces = append(pieces, string(r))
		}
	}
	if whole := strings.Join(pieces, ""); len(whole) <= limit {
		return whole
	}
	head, tail := 0, len(pieces)
	for room := limit - len(gap); len(pieces[head])+len(pieces[tail-1]) <= room; head, tail = head+1, tail-1 {
		room -= len(pieces[head]) + len(pieces[tail-1])
	}
	return strings.Join(pieces[:head], "") + gap + strings.Join(pieces[tail:], "")
}
