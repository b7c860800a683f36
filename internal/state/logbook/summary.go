package logbook

import (
	"cmp"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
)

const trendLength = 24

// A Summary is what the logbook teaches.
type Summary struct {
	Total int `json:"total_runs"`
	// Recent is newest first.
	Recent []Run         `json:"runs"`
	Jobs   []JobTimes    `json:"jobs"`
	Flaky  []string      `json:"flaky"`
	Saved  result.Millis `json:"saved_ms"`
	Trends []Trend       `json:"standards"`
	// FlakyJobs, like Flaky and FlakyTests, has the worst first.
	FlakyJobs  []FlakyJob  `json:"flaky_jobs"`
	FlakyTests []FlakyTest `json:"flaky_tests"`
}

// JobTimes are one job's figures over the runs in which it came to an end.
type JobTimes struct {
	Name     string `json:"name"`
	Runs     int    `json:"runs"`
	Failures int    `json:"failures"`
	Replays  int    `json:"replays"`
	// Usual is the median of its passes.
	Usual result.Millis `json:"usual_ms"`
	Worst result.Millis `json:"worst_ms"`
}

// A Trend is a standard's latest measurements, oldest first.
type Trend struct {
	Name   string    `json:"name"`
	Values []float64 `json:"values"`
}

type tally struct {
	JobTimes
	passTimes []result.Millis
	values    []float64
	// valueKey is the key on which the last value was measured.
	valueKey string
	// lastOn says how the job last ended on each key.
	lastOn map[string]Job
	// counted has the keys whose latest failure is a flake already, since a pass came before it.
	counted    map[string]bool
	flakes     int
	flakyTests map[Test]int
}

// Summarize digests runs, given oldest first, and keeps the latest few whole.
func Summarize(runs []Run, recent int) Summary {
	summary := Summary{
		Total: len(runs), Recent: result.List(slices.Clone(runs[max(len(runs)-recent, 0):])),
		Jobs: []JobTimes{}, Trends: []Trend{},
	}
	slices.Reverse(summary.Recent)
	var tallies []*tally
	byName := map[string]*tally{}
	for _, run := range runs {
		for _, job := range run.Jobs {
			if byName[job.Name] == nil {
				byName[job.Name] = &tally{JobTimes: JobTimes{Name: job.Name}, lastOn: map[string]Job{}, counted: map[string]bool{}, flakyTests: map[Test]int{}}
				tallies = append(tallies, byName[job.Name])
			}
			byName[job.Name].add(job)
		}
		summary.Saved += run.Saved
	}
	for _, t := range tallies {
		if slices.Sort(t.passTimes); len(t.passTimes) > 0 {
			t.Usual = t.passTimes[len(t.passTimes)/2]
		}
		if t.Runs+t.Replays > 0 {
			summary.Jobs = append(summary.Jobs, t.JobTimes)
		}
		if len(t.values) > 0 {
			summary.Trends = append(summary.Trends, Trend{t.Name, t.values[max(len(t.values)-trendLength, 0):]})
		}
	}
	summary.rankFlakes(tallies)
	slices.SortStableFunc(summary.Jobs, func(a, b JobTimes) int { return cmp.Compare(b.Usual, a.Usual) })
	return summary
}

func (t *tally) add(job Job) {
	// A replay is news if another command measured it, or on going back to older content.
	if job.Value != nil && (job.Outcome != result.Replayed || job.Key != t.valueKey) {
		t.values, t.valueKey = append(t.values, *job.Value), job.Key
	}
	passed := job.Outcome == result.OK
	if job.Outcome == result.Replayed {
		t.Replays++
	}
	if !passed && !job.Outcome.Red() {
		return
	}
	t.Runs, t.Worst = t.Runs+1, max(t.Worst, job.Duration)
	if passed {
		t.passTimes = append(t.passTimes, job.Duration)
	} else {
		t.Failures++
	}
	// With the same value, it is a standard's limit that moved.
	before, seen := t.lastOn[job.Key]
	sameValue := job.Value != nil && before.Value != nil && *job.Value == *before.Value
	switch flipped := seen && job.Key != "" && before.Outcome.Passed() != passed && !sameValue; {
	case flipped && passed && !t.counted[job.Key]:
		t.addFlake(before.FailedTests, job.FailedTests)
	case flipped && !passed, passed && job.Retries > 0:
		t.addFlake(job.FailedTests)
		t.counted[job.Key] = !passed
	case passed:
		delete(t.counted, job.Key)
	}
	t.lastOn[job.Key] = job
}
