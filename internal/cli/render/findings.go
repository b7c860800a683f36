package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
)

// With these, one job's findings and the closing lines fit on 24 rows.
const (
	mostFindings     = 10
	mostFindingLines = 12
)

// diagnostics prints each job's findings as one short list, and the rest in full.
func (p *Page) diagnostics(r result.Result) {
	for rest := r.Diagnostics; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(d result.Diagnostic) bool { return d.Level == "" || d.Tool != rest[0].Tool })
		switch end {
		case 0:
			p.diagnostic(rest[0], r)
			end = 1
		case -1:
			end = len(rest)
			fallthrough
		default:
			p.findings(rest[:end], r)
		}
		rest = rest[end:]
	}
}

func (p *Page) findings(all []result.Diagnostic, r result.Result) {
	p.Blank()
	shown := all[:min(len(all), mostFindings)]
	for _, d := range shown {
		place, style := location(d), Red
		if place != "" {
			place += ": "
		}
		if d.Level == result.Warning {
			style, d.Message = Yellow, "warning: "+d.Message
		}
		p.Line(Bold.Of("%s", place), style.Of("%s", d.Message))
		columns, _ := p.Size()
		for _, line := range gist(d, mostFindingLines/len(shown)-1) {
			if p.terminal {
				line = cut(text.Line(line), columns-len("  | "))
			}
			p.Line(Dim.Of("  | "), Span{Text: line})
		}
	}
	if more := len(all) - len(shown); more > 0 {
		p.Line(Dim.Of("… and %d more; --json lists them", more))
	}
	p.whereToLook(all[0], r)
}

// gist picks the lines of a finding's output that lead up to its place, since
// a stack trace or captured output follows that.
func gist(d result.Diagnostic, most int) []string {
	lines := slices.DeleteFunc(strings.Split(expandTabs(d.Output), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	// A long diff, as vitest and Jest print one, ends in lines that are the same on both sides.
	if at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "+ Received") }); at > 0 && len(lines) > most {
		changed := slices.DeleteFunc(slices.Clone(lines[at-1:]), func(line string) bool { return line[0] != '-' && line[0] != '+' })
		if legend := 2; len(changed) > max(most, legend) {
			changed = changed[legend:]
		}
		return changed[:min(len(changed), most)]
	}
	place := fmt.Sprintf("%s:%d", d.Path[strings.LastIndexByte(d.Path, '/')+1:], d.Line)
	if at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, place) }); at > 0 {
		return lines[max(at-most, 0):at]
	}
	if len(lines) > 0 && strings.HasSuffix(d.Message, strings.TrimSpace(lines[0])) {
		lines = lines[1:]
	}
	return lines[:min(len(lines), most)]
}
