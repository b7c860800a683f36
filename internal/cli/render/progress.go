package render

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
)

const (
	redrawEvery  = 100 * time.Millisecond
	maxLineBytes = 4096
	maxNameWidth = 32
)

// Progress prints a line for each finished step. On a terminal it also keeps a
// live row for each running one, below those lines.
type Progress struct {
	page *Page

	mu        sync.Mutex
	stream    bool
	nameWidth int
	usual     map[string]time.Duration
	running   []*row
	drawn     int
	redraw    *time.Timer
}

type row struct {
	name    string
	started time.Time
	// pending is the end of the output: while streaming, the unfinished line.
	pending []byte
}

// NewProgress shows progress on page. Call Close before printing anything else.
func NewProgress(page *Page) *Progress {
	return &Progress{page: page, usual: map[string]time.Duration{}}
}

// Stream shows output as it comes.
func (p *Progress) Stream() { p.locked(func() { p.stream = true }) }

// Expect lines the names up and learns the usual times.
func (p *Progress) Expect(steps []result.Expected) {
	p.locked(func() {
		for _, step := range steps {
			p.nameWidth = min(max(p.nameWidth, displayWidth(step.Name)), maxNameWidth)
			p.usual[step.Name] = step.Usual
		}
	})
}

// Started adds a live row.
func (p *Progress) Started(name string) {
	p.locked(func() {
		p.running = append(p.running, &row{name: name, started: time.Now()})
		if p.page.terminal && p.redraw == nil {
			p.redraw = time.AfterFunc(redrawEvery, func() { p.locked(p.tick) })
		}
	})
}

// Output streams whole lines, or keeps the last for the live row.
func (p *Progress) Output(name string, chunk []byte) {
	p.locked(func() {
		r := p.row(name)
		if r == nil && p.stream {
			p.streamLines(&row{name: name, pending: chunk}, len(chunk)) // It is the log of a replay.
		}
		if r == nil {
			return
		}
		if !p.stream {
			r.pending = append(r.pending, chunk[max(len(chunk)-maxLineBytes, 0):]...)
			r.pending = r.pending[:copy(r.pending, r.pending[max(len(r.pending)-maxLineBytes, 0):])]
			return
		}
		r.pending = append(r.pending, chunk...)
		whole := bytes.LastIndexByte(r.pending, '\n') + 1
		if len(r.pending)-whole > maxLineBytes {
			whole = len(r.pending)
		}
		p.streamLines(r, whole)
	})
}

// Finished turns the step's row into a line that stays.
func (p *Progress) Finished(step result.Step) {
	p.locked(func() {
		if r := p.row(step.Name); r != nil {
			if p.stream {
				p.streamLines(r, len(r.pending))
			}
			p.running = slices.DeleteFunc(p.running, func(other *row) bool { return other == r })
		}
		look := looks[step.Outcome]
		state := look.style.Of("%-9s ", outcomeWord(step.Outcome))
		if p.page.terminal {
			state.Text = look.mark + " " + state.Text
		}
		elapsed := ""
		if step.Outcome != result.Replayed && step.Outcome != result.Skipped {
			elapsed = text.Duration(step.Duration.Duration()) + "  "
		}
		p.print(p.page.format(state, p.name(step.Name), Dim.Of("%s", strings.TrimSpace(elapsed+step.Detail))) + "\n")
	})
}

// Note prints a line between the steps.
func (p *Progress) Note(message string) {
	p.locked(func() {
		for line := range strings.Lines(message) {
			p.print(p.page.format(Dim.Of("%s", strings.TrimSuffix(line, "\n"))) + "\n")
		}
	})
}

// Close takes the live rows off the screen.
func (p *Progress) Close() {
	p.locked(func() {
		p.running = nil
		p.print("")
	})
}

var looks = map[result.Outcome]struct {
	mark  string
	style Style
}{
	result.OK: {"✓", Green}, result.Replayed: {"✓", Cyan}, result.Failed: {"✗", Red},
	result.TimedOut: {"✗", Red}, result.Cancelled: {"-", Yellow}, result.Skipped: {"-", Dim},
}

func (p *Progress) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *Progress) row(name string) *row {
	if at := slices.IndexFunc(p.running, func(r *row) bool { return r.name == name }); at >= 0 {
		return p.running[at]
	}
	return nil
}

func (p *Progress) name(name string) Span {
	return Span{Text: name + padding(name, p.nameWidth) + "  "}
}

func (p *Progress) streamLines(r *row, end int) {
	var out strings.Builder
	prefix := p.page.format(Dim.Of("%s |", r.name))
	for line := range strings.Lines(text.Plain(string(r.pending[:end]))) {
		out.WriteString(prefix + " " + strings.TrimSuffix(line, "\n") + "\n")
	}
	r.pending = r.pending[:copy(r.pending, r.pending[end:])]
	if out.Len() > 0 {
		p.print(out.String())
	}
}

// print writes lines that stay, then the live rows, in one write so that
// nothing flickers.
func (p *Progress) print(lines string) {
	if p.drawn > 0 {
		// Row by row: from the top row, tmux takes "erase below" for a clear, and saves the screen.
		lines = "\r" + strings.Repeat("\x1b[1A\x1b[2K", p.drawn) + lines
	}
	p.drawn = 0
	if p.page.terminal {
		columns, height := p.page.Size()
		for _, r := range p.running[:min(len(p.running), max(height-2, 1))] {
			if time.Since(r.started) >= redrawEvery/2 {
				lines += p.liveRow(r, columns-1) + "\n"
				p.drawn++
			}
		}
	}
	if lines != "" {
		p.page.write(lines)
	}
}

func (p *Progress) tick() {
	p.print("")
	if len(p.running) > 0 {
		p.redraw.Reset(redrawEvery)
	} else {
		p.redraw = nil
	}
}

func (p *Progress) liveRow(r *row, columns int) string {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	elapsed := time.Since(r.started)
	timing := text.Duration(elapsed.Round(redrawEvery))
	if usual := p.usual[r.name]; usual >= redrawEvery {
		timing += " of ~" + text.Duration(usual)
	}
	output := strings.TrimSpace(text.Plain(string(r.pending)))
	spans := []Span{
		Cyan.Of("%c running   ", spinner[int(elapsed/redrawEvery)%len(spinner)]), p.name(r.name), {Text: timing + "  "},
		Dim.Of("%s", strings.Join(strings.Fields(output[strings.LastIndexByte(output, '\n')+1:]), " ")),
	}
	// A row that wrapped could not be erased by counting lines.
	for i := range spans {
		spans[i].Text = cut(text.Line(spans[i].Text), columns)
		if columns <= 0 {
			spans[i].Text = ""
		}
		columns -= displayWidth(spans[i].Text)
	}
	return p.page.format(spans...)
}
