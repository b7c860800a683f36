package render

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/git-discern/git-discern/internal/base/text"
)

// Table prints rows in aligned columns under dim headings, which may be nil.
// On a terminal, the widest columns are cut until the table fits.
func (p *Page) Table(headings []string, rows [][]Span) {
	const gap, narrowest = 2, 8
	if headings != nil {
		first := make([]Span, len(headings))
		for i, heading := range headings {
			first[i] = Span{heading, Dim}
		}
		rows = append([][]Span{first}, rows...)
	}
	var widths []int
	total := -gap
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths, total = append(widths, 0), total+gap
			}
			grown := max(widths[i], displayWidth(text.Line(cell.Text)))
			widths[i], total = grown, total+grown-widths[i]
		}
	}
	for columns, _ := p.Size(); p.terminal && total > columns && slices.Max(widths) > narrowest; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	for _, row := range rows {
		var spans []Span
		for i, cell := range row {
			shown := cut(text.Line(cell.Text), widths[i])
			spans = append(spans, Span{shown, cell.Style}, Span{Text: padding(shown, widths[i]+gap)})
		}
		p.Line(spans...)
	}
}

func padding(s string, columns int) string {
	return strings.Repeat(" ", max(columns-displayWidth(s), 0))
}

func displayWidth(s string) int {
	total := 0
	for _, r := range s {
		total += runeWidth(r)
	}
	return total
}

func runeWidth(r rune) int {
	if r < 0x300 {
		return 1
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	return 1
}

// cut shortens s to at most columns, and marks the cut.
func cut(s string, columns int) string {
	if displayWidth(s) <= columns {
		return s
	}
	used := 0
	for at, r := range s {
		if used += runeWidth(r); used >= columns {
			return s[:at] + "…"
		}
	}
	return s
}

// Wrap breaks prose into lines of at most columns, between words.
func Wrap(prose string, columns int) []string {
	var lines []string
	for word := range strings.FieldsSeq(prose) {
		if last := len(lines) - 1; last >= 0 && displayWidth(lines[last])+1+displayWidth(word) <= columns {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
