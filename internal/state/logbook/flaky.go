package logbook

import (
	"cmp"
	"slices"
)

// MaxTests is the most failed tests that a job's line names.
const MaxTests = 10

// A Test is one that a job's report named.
type Test struct {
	Name string `json:"name"`
	Path string `json:"path,omitempty"`
}

// A FlakyJob both failed and passed on the same inputs, that many times.
type FlakyJob struct {
	Name   string `json:"name"`
	Flakes int    `json:"flakes"`
	Runs   int    `json:"runs"`
}

// A FlakyTest failed in that many of a job's flakes.
type FlakyTest struct {
	Test
	Job    string `json:"job"`
	Flakes int    `json:"flakes"`
}

// addFlake counts one, in which these tests failed.
func (t *tally) addFlake(failed ...[]Test) {
	t.flakes++
	counted := map[Test]bool{}
	for _, test := range slices.Concat(failed...) {
		if !counted[test] {
			counted[test] = true
			t.flakyTests[test]++
		}
	}
}

// rankFlakes puts what flaked most often first.
func (s *Summary) rankFlakes(tallies []*tally) {
	s.Flaky, s.FlakyJobs, s.FlakyTests = []string{}, []FlakyJob{}, []FlakyTest{}
	for _, t := range tallies {
		if t.flakes > 0 {
			s.FlakyJobs = append(s.FlakyJobs, FlakyJob{t.Name, t.flakes, t.Runs})
		}
		for test, flakes := range t.flakyTests {
			s.FlakyTests = append(s.FlakyTests, FlakyTest{test, t.Name, flakes})
		}
	}
	slices.SortStableFunc(s.FlakyJobs, func(a, b FlakyJob) int { return b.Flakes - a.Flakes })
	slices.SortFunc(s.FlakyTests, func(a, b FlakyTest) int {
		return cmp.Or(b.Flakes-a.Flakes, cmp.Compare(a.Job, b.Job), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Name, b.Name))
	})
	for _, job := range s.FlakyJobs {
		s.Flaky = append(s.Flaky, job.Name)
	}
}
