package watch

import (
	"maps"
	"math"
	"slices"
)

// A write is a file that changed during a run.
type write struct {
	path             string
	by               writer
	isNew, isTracked bool
	whileFixing      bool
}

// A writer is who made a write.
type writer int

const (
	// byAnybody is for a run in which some job was not watched.
	byAnybody writer = iota
	byUser
	byJob
)

// writers tells the user's writes from those of jobs that are not watched.
// Such a job writes its file in every run, and only during one.
type writers struct {
	// edited has the files that have changed while nothing ran.
	edited map[string]bool
	// streak counts the runs in a row during which a file has changed.
	streak map[string]int
}

// anyNewFile stands in the streaks for all new files, whose names may be random.
const anyNewFile = ""

func newWriters() writers { return writers{edited: map[string]bool{}, streak: map[string]int{}} }

func (all *writers) noteEdits(paths []string) {
	for _, path := range paths {
		all.edited[path] = true
		delete(all.streak, path)
	}
}

// patience is for how many runs in a row such a write cancels the run, and for
// how many it calls for another. The likelier that it is the user's, the longer.
func (all *writers) patience(w write) (cancels, repeats int) {
	switch {
	case w.by == byUser && w.whileFixing: // A fixer that was cut short would leave its work half done.
		return 0, math.MaxInt
	case w.by == byUser:
		return math.MaxInt, math.MaxInt
	case w.whileFixing:
		return 0, 1
	case w.isNew:
		return 0, 3
	case all.edited[w.path]:
		return 10, 12
	case w.isTracked:
		return 2, 3
	}
	return 1, 1
}

func (all *writers) streakOf(w write) int {
	if w.isNew {
		return all.streak[anyNewFile]
	}
	return all.streak[w.path]
}

func (all *writers) cancels(w write) bool {
	cancels, _ := all.patience(w)
	return all.streakOf(w) < cancels
}

// endRun returns the writes that call for another run, and those that it has only now given up on.
func (all *writers) endRun(writes []write, isWhole bool) (outdating, own []string) {
	next := map[string]int{}
	if !isWhole {
		next = maps.Clone(all.streak) // A job may not have come to its write.
	}
	for _, w := range writes {
		switch _, repeats := all.patience(w); {
		case all.streakOf(w) < repeats:
			outdating = append(outdating, w.path)
		case all.streakOf(w) == repeats:
			own = append(own, w.path)
		}
		if next[w.path] = all.streak[w.path] + 1; w.isNew {
			next[anyNewFile] = all.streak[anyNewFile] + 1
		}
	}
	all.streak = next
	slices.Sort(outdating)
	return slices.Compact(outdating), own
}
