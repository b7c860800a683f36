package main

import (
	"fmt"
	"strings"
)

const tableHead = "| Work | `git discern` | Against | Ratio | The tool alone | Must reach | Goal |\n|---|--:|---|--:|--:|---|---|\n"

// A unit is what a row's figures are in.
type unit int

const (
	milliseconds unit = iota
	megabytes
	pieces
)

func (u unit) format(value float64) string {
	suffix := [...]string{milliseconds: " ms", megabytes: " MB", pieces: ""}[u]
	if value >= 100 || value == float64(int(value)) {
		return fmt.Sprintf("%.0f%s", value, suffix)
	}
	return fmt.Sprintf("%.1f%s", value, suffix)
}

// score is the figure that the row's bounds apply to.
func (r row) score(f figures) float64 {
	ours := f.ours
	if r.asTyped {
		ours = f.viaGit
	}
	if r.against == "" {
		return ours
	}
	return ours / f.theirs
}

func (r row) holds(f figures) bool { return r.must == 0 || r.score(f) <= r.must }

func (r row) judge(f figures, bound float64) string {
	if bound == 0 {
		return ""
	}
	shown := fmt.Sprint(bound)
	if r.against == "" {
		shown = r.unit.format(bound)
	}
	if r.score(f) > bound {
		return shown + ": missed"
	}
	return shown + ": met"
}

func tableLine(r row, f figures) string {
	against, ratio, alone := "", "", r.unit.format(f.ours)
	if r.against != "" {
		against, ratio = r.against+", "+r.unit.format(f.theirs), fmt.Sprintf("%.2f", f.viaGit/f.theirs)
		alone += fmt.Sprintf(" (%.2f)", f.ours/f.theirs)
	}
	cells := []string{r.work, r.unit.format(f.viaGit), against, ratio, alone, r.judge(f, r.must), r.judge(f, r.goal)}
	return "| " + strings.Join(cells, " | ") + " |"
}
