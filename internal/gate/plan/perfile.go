package plan

import (
	"cmp"
	"slices"

	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
)

// IsFileArgs reports whether a fact is about the files that a job was handed.
func IsFileArgs(f fact.Fact) bool { return f.Kind == fact.Files && f.Name == infer.FileArgs }

// HoldsForItsFiles reports whether a per_file job's result still speaks for each file that it passed.
func HoldsForItsFiles(j *view.Job, r *store.Result) bool {
	for mismatch := range fact.Check(r.Facts, j) {
		if !IsFileArgs(mismatch.Fact) {
			return false
		}
	}
	return true
}

// leaveOutPassed hands a per_file job only the files that have not passed, and replays it if that is none.
func leaveOutPassed(j *view.Job, candidates []*store.Result, d *Decision) {
	for _, candidate := range candidates {
		if candidate.Passed == "" || !HoldsForItsFiles(j, candidate) {
			continue
		}
		if rest := candidate.Passed.Lacking(d.FileArgs); len(rest) < len(d.FileArgs) || d.Earlier == nil {
			d.FileArgs, d.Earlier = rest, append(d.Earlier, candidate)
		}
	}
	if len(d.FileArgs) > 0 {
		return
	}
	joined := *d.Earlier[0]
	joined.Facts, joined.Passed = j.Required(fact.Set{}), ""
	Absorb(&joined, d.Earlier)
	*d = Decision{Action: Replay, Why: "each of its files has passed", Result: &joined, Earlier: d.Earlier}
}

// Absorb has a per_file job's result speak also for the files of earlier ones that hold, and rest on their facts too.
func Absorb(r *store.Result, earlier []*store.Result) {
	for _, each := range earlier {
		carried := slices.DeleteFunc(slices.Collect(each.Facts.Without(r.Facts)), func(f fact.Fact) bool {
			return f.Kind == fact.Ambient
		})
		// The older of two says when both expire.
		if age, expires := each.Facts.Find(fact.Age, ""); expires {
			r.Facts = r.Facts.Filter(func(f fact.Fact) bool { return f.Kind != fact.Age || f.Name != "" })
			carried = append(carried, age)
		}
		r.Facts, r.Passed = r.Facts.With(carried...), each.Passed.With(r.Passed)
		r.Unobserved = cmp.Or(r.Unobserved, each.Unobserved)
		r.Private = cmp.Or(r.Private, each.Private)
	}
	r.ID = store.IDOf(r.Facts)
}
