// Package standard is the arithmetic of numbers that may only get better: how
// one is read from output, held to its limit, and how that limit may move.
package standard

import (
	"fmt"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A Verdict is how a measurement stands to its limit.
type Verdict string

// The verdicts.
const (
	Better Verdict = "better"
	Held   Verdict = "held"
	Worse  Verdict = "worse"
)

// A Measurement is a standard's number.
type Measurement struct {
	Name      string  `json:"name"`
	Value     float64 `json:"value"`
	Limit     float64 `json:"limit"`
	Direction string  `json:"direction"`
	Verdict   Verdict `json:"verdict"`
}

// Judge holds a value to the limit of a standard's job.
func Judge(job *config.Job, value float64) Measurement {
	s, verdict := job.Standard, Held
	if s.Direction.Better(value, s.Limit) {
		verdict = Better
	} else if value != s.Limit {
		verdict = Worse
	}
	return Measurement{Name: job.ShortName(), Value: value, Limit: s.Limit, Direction: string(s.Direction), Verdict: verdict}
}

// A Pin is a limit that moved.
type Pin struct {
	Name string  `json:"name"`
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

// Tightened returns the limit that leaves value its margin, if that is stricter.
func Tightened(s *config.Standard, value float64) (limit float64, moves bool) {
	limit = value - s.Margin
	if s.Direction == config.Down {
		limit = value + s.Margin
	}
	if rounded := withoutFloatNoise(limit); s.Margin != 0 && !s.Direction.Better(rounded, value) {
		limit = rounded
	}
	return limit, s.Direction.Better(limit, s.Limit)
}

// HowLoosened completes "standards.NAME …" if now is weaker than was, and is
// otherwise "". now is nil for a standard that is gone.
func HowLoosened(was, now *config.Standard) string {
	switch {
	case was == nil || was.Direction == "":
		return ""
	case now == nil:
		return "is removed or renamed"
	case now.Direction != was.Direction:
		return fmt.Sprintf("is reversed from %s to %s", was.Direction, now.Direction)
	case now.OnDemand && !was.OnDemand:
		return "is taken out of the gate, to be measured on demand"
	case was.Direction.Better(was.Limit, now.Limit):
		return fmt.Sprintf("has its limit loosened from %s to %s", text.Exact(was.Limit), text.Exact(now.Limit))
	}
	return ""
}
