// Package render shows results and progress to people. It knows only the
// envelope; each command's own text lives with its tool.
package render

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/git-discern/git-discern/internal/base/text"
)

// A Style is a terminal's code for a look.
type Style string

// The styles.
const (
	Normal Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// A Span is text in one style. Only a Span can put an escape sequence on a
// page: everything else that is printed is made inert.
type Span struct {
	Text  string
	Style Style
}

// Of returns the text in this style.
func (s Style) Of(format string, args ...any) Span { return Span{fmt.Sprintf(format, args...), s} }

// A Page is where text goes. A reader that went away is nobody's error, so
// writes do not fail.
type Page struct {
	out      io.Writer
	fd       int
	terminal bool
	colour   bool
	// defused says that a CI runner would take some text for commands.
	defused bool
}

// NewPage prints to file, as befits what file is.
func NewPage(file *os.File) *Page {
	fd := int(file.Fd())
	terminal := term.IsTerminal(fd) && os.Getenv("TERM") != "dumb"
	return &Page{out: file, fd: fd, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "", defused: UnderActions()}
}

// Capture returns what show prints, for a program that passes it on.
func Capture(show func(*Page)) string {
	var out strings.Builder
	show(&Page{out: &out})
	return strings.TrimRight(out.String(), "\n")
}

// IsTerminal reports whether the page can redraw lines.
func (p *Page) IsTerminal() bool { return p.terminal }

// Size is the terminal's, or 80 by 24 for anything else.
func (p *Page) Size() (columns, rows int) {
	if columns, rows, err := term.GetSize(p.fd); p.terminal && err == nil && columns > 0 && rows > 0 {
		return columns, rows
	}
	return 80, 24
}

// Printf prints text, which may have several lines, and ends the line.
func (p *Page) Printf(format string, args ...any) {
	p.write(text.Block(fmt.Sprintf(format, args...)) + "\n")
}

// Line prints spans as one line.
func (p *Page) Line(spans ...Span) { p.write(p.format(spans...) + "\n") }

// Blank prints an empty line.
func (p *Page) Blank() { p.write("\n") }

// Turn begins a new page: it clears a terminal, and elsewhere rules off any earlier one.
func (p *Page) Turn(isFirst bool) {
	if p.terminal {
		p.write("\x1b[H\x1b[2J")
	} else if !isFirst {
		p.write("\n---\n")
	}
}

func (p *Page) format(spans ...Span) string {
	var line strings.Builder
	for _, span := range spans {
		if inert := text.Line(span.Text); p.colour && span.Style != Normal && inert != "" {
			line.WriteString("\x1b[" + string(span.Style) + "m" + inert + "\x1b[0m")
		} else {
			line.WriteString(inert)
		}
	}
	return strings.TrimRight(line.String(), " ")
}

func (p *Page) write(s string) {
	if p.defused {
		s = withoutCommands(s)
	}
	_, _ = io.WriteString(p.out, s)
}
