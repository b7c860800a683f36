package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
)

// Closing prints how a command ended: its diagnostics, its verdict with a
// tally of the steps, its hints, and what to do next.
func (p *Page) Closing(r result.Result) {
	p.diagnostics(r)
	if len(r.Steps) > 0 {
		p.Blank()
		p.Line(Dim.Of("%s", tally(r.Steps)))
	}
	verdict := Bold.Of("")
	switch {
	case !r.OK && p.terminal:
		verdict = Red.Of("✗ ")
	case !r.OK:
		verdict = Red.Of("error: ")
	case len(r.Steps) > 0 && p.terminal:
		verdict = Green.Of("✓ ")
	}
	for line := range strings.Lines(expandTabs(r.Message)) {
		p.Line(verdict, Bold.Of("%s", strings.TrimSuffix(line, "\n")))
		verdict = Normal.Of("  ")
	}
	p.Advice(r)
}

// Advice prints the hints, then the next action.
func (p *Page) Advice(r result.Result) {
	for _, hint := range r.Hints {
		p.labelled(Yellow.Of("hint: "), hint)
	}
	p.labelled(Cyan.Of("next: "), r.NextAction)
}

func (p *Page) labelled(label Span, message string) {
	for line := range strings.Lines(message) {
		p.Line(label, Span{Text: strings.TrimSuffix(line, "\n")})
		label = Span{Text: padding("", len(label.Text))}
	}
}

func (p *Page) diagnostic(d result.Diagnostic, r result.Result) {
	const mostLines = 60
	place := location(d)
	if len(r.Diagnostics) == 1 && d.Output == "" && strings.Contains(r.Message, d.Message) {
		// The verdict says it all.
		p.labelled(Dim.Of("reproduce: "), d.ReproduceCmd)
		return
	}
	if d.Output != "" {
		p.Blank()
	}
	if d.Output == "" && place != "" {
		p.Line(Bold.Of("%s: ", place), Span{Text: d.Message})
	} else {
		p.Line(Red.Of("%s", d.Message))
	}
	lines := strings.Split(expandTabs(strings.TrimRight(d.Output, "\n")), "\n")
	if hidden := len(lines) - mostLines; p.terminal && hidden > 1 {
		lines = append(append(lines[:mostLines/2:mostLines/2], fmt.Sprintf("… %d more lines", hidden)), lines[hidden+mostLines/2:]...)
	}
	for _, line := range lines {
		// The bar also keeps a job's "::command::" from reaching a CI runner.
		if d.Output != "" {
			p.Line(Dim.Of("  | "), Span{Text: line})
		}
	}
	p.whereToLook(d, r)
}

func (p *Page) whereToLook(d result.Diagnostic, r result.Result) {
	p.labelled(Dim.Of("  reproduce: "), d.ReproduceCmd)
	for _, step := range slices.Backward(r.Steps) {
		if step.Name == d.Tool && step.Outcome.Red() {
			p.labelled(Dim.Of("  log: "), step.OutputPath)
			break
		}
	}
}

// expandTabs keeps another program's indentation from being spelled out as \t.
func expandTabs(s string) string { return strings.ReplaceAll(s, "\t", "    ") }

func location(d result.Diagnostic) string {
	place := d.Path
	for _, number := range []int{d.Line, d.Column} {
		if number > 0 {
			place += fmt.Sprintf(":%d", number)
		}
	}
	return place
}

func tally(steps []result.Step) string {
	counts := map[result.Outcome]int{}
	var saved result.Millis
	for _, step := range steps {
		counts[step.Outcome]++
		saved += step.Saved
	}
	var parts []string
	for _, outcome := range []result.Outcome{result.OK, result.Replayed, result.Failed, result.TimedOut, result.Cancelled, result.Skipped} {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcomeWord(outcome)))
		}
	}
	if saved >= 100 {
		parts = append(parts, text.Duration(saved.Duration())+" saved")
	}
	return strings.Join(parts, ", ")
}

func outcomeWord(outcome result.Outcome) string { return strings.ReplaceAll(string(outcome), "_", " ") }

// DryRun prints a plan that was not applied.
func (p *Page) DryRun(summaries []string) {
	for _, summary := range summaries {
		p.Line(Dim.Of("would "), Span{Text: summary})
	}
}
