package review

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// What a flag keeps of a change that trips it all over.
const (
	mostPlaces    = 20
	mostLineBytes = 200
)

// A Place is a file, or a line of one, that trips a checkpoint.
type Place struct {
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
	// Text is the line as a patch shows it, after a + or a -.
	Text string `json:"text,omitempty"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.Path
	}
	return fmt.Sprintf("%s:%d", p.Path, p.Line)
}

// A watch is one checkpoint on one change.
type watch struct {
	*config.Checkpoint
	change int
	paths  map[string]bool
	places []Place
}

func (r *Rules) checkpointFlags(ctx context.Context, changes []Change) ([][]Flag, error) {
	flags := make([][]Flag, len(changes))
	if len(r.checkpoints) == 0 {
		return flags, nil
	}
	var watches []*watch
	// Only changes to watched paths are read, all in one patch.
	var spans []git.Span
	var readers [][]*watch
	var paths []string
	for i, change := range changes {
		var reading []*watch
		for _, point := range r.checkpoints {
			w := &watch{Checkpoint: point, change: i, paths: map[string]bool{}}
			if watched := w.begin(change.Paths); len(watched) > 0 {
				reading, paths = append(reading, w), append(paths, watched...)
			}
			watches = append(watches, w)
		}
		if len(reading) > 0 {
			spans, readers = append(spans, change.Span), append(readers, reading)
		}
	}
	if len(spans) > 0 {
		err := r.project.Repo.EachChangedLine(ctx, spans, slices.Compact(slices.Sorted(slices.Values(paths))), func(line git.ChangedLine) {
			for _, w := range readers[line.Span] {
				w.read(line)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for ofOneChange := range slices.Chunk(watches, len(r.checkpoints)) {
		for _, w := range ofOneChange {
			w.leaveEditsTo(ofOneChange)
		}
	}
	for _, w := range watches {
		if len(w.places) > 0 {
			flags[w.change] = append(flags[w.change], w.flag())
		}
	}
	return flags, nil
}

// withPaths fills in the paths that are not known yet.
func (r *Rules) withPaths(ctx context.Context, changes []Change) ([]Change, error) {
	var spans []git.Span
	for _, change := range changes {
		if change.Paths == nil {
			spans = append(spans, change.Span)
		}
	}
	changed, err := r.project.Repo.ChangesIn(ctx, spans, nil)
	if err != nil {
		return nil, err
	}
	changes = slices.Clone(changes)
	for i := range changes {
		if changes[i].Paths == nil {
			changes[i].Paths = git.Paths(changed[changes[i].Span])
		}
	}
	return changes, nil
}

// begin notes which of the changed paths are watched, and returns those whose lines have to be read.
func (w *watch) begin(changed []string) []string {
	if w.Paths != nil {
		changed = pattern.Compile(w.Paths).Filter(changed)
	}
	if len(w.Adds)+len(w.Removes) == 0 {
		for _, path := range changed[:min(len(changed), mostPlaces)] {
			w.places = append(w.places, Place{Path: path})
		}
		return nil
	}
	for _, path := range changed {
		w.paths[path] = true
	}
	return changed
}

func (w *watch) read(line git.ChangedLine) {
	expressions, mark := w.Removes, "-"
	if line.Added {
		expressions, mark = w.Adds, "+"
	}
	matches := func(expression *regexp.Regexp) bool { return expression.Match(line.Text) }
	if len(w.places) < mostPlaces && w.paths[line.Path] && slices.ContainsFunc(expressions, matches) {
		shown := strings.TrimSpace(string(line.Text[:min(len(line.Text), mostLineBytes)]))
		w.places = append(w.places, Place{Path: line.Path, Line: line.Number, Text: mark + " " + shown})
	}
}

// leaveEditsTo forgets a removed line that only had something put into it, as
// when test( becomes test.skip(, if another checkpoint asks about the new line.
func (w *watch) leaveEditsTo(others []*watch) {
	if len(w.places) == mostPlaces {
		return // There may be more, which were not kept.
	}
	for _, other := range others {
		for _, place := range other.places {
			now, isAdded := strings.CutPrefix(place.Text, "+ ")
			if other == w || !isAdded || !slices.ContainsFunc(w.Removes, func(e *regexp.Regexp) bool { return e.MatchString(now) }) {
				continue
			}
			at := slices.IndexFunc(w.places, func(removed Place) bool {
				was, isRemoved := strings.CutPrefix(removed.Text, "- ")
				return isRemoved && removed.Path == place.Path && isOneInsertion(was, now)
			})
			if at >= 0 {
				w.places = slices.Concat(w.places[:at], w.places[at+1:])
			}
		}
	}
}

// isOneInsertion reports whether now is was with some text put in at one place.
func isOneInsertion(was, now string) bool {
	if len(now) <= len(was) {
		return false
	}
	same := 0
	for same < len(was) && was[same] == now[same] {
		same++
	}
	return strings.HasSuffix(now, was[same:])
}

func (w *watch) flag() Flag {
	places := make([]string, len(w.places))
	for i, place := range w.places {
		places[i] = place.String()
	}
	message := fmt.Sprintf("%s, in %s", w.Name, text.Names(places))
	if w.Question != "" {
		message += ": " + strings.Join(strings.Fields(w.Question), " ")
	}
	return Flag{Kind: Checkpoint, Name: w.Name, Message: message, Question: w.Question, Places: w.places}
}
