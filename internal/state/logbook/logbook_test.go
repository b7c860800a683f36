package logbook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

func appendRun(t testing.TB, admin adminstate.Dirs, run Run) {
	t.Helper()
	if err := Append(t.Context(), admin, run); err != nil {
		t.Error(err)
	}
}

func read(t testing.TB, admin adminstate.Dirs) []Run {
	t.Helper()
	runs, err := Read(admin)
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

func TestTheBookIsBoundedAndKeepsTheLatestRuns(t *testing.T) {
	const total, runBytes = 1000, 10_000
	admin := adminstate.Dirs{Common: t.TempDir()}
	for i := range total {
		appendRun(t, admin, Run{Verb: strings.Repeat("x", runBytes), Duration: result.Millis(i)})
	}
	files, _ := filepath.Glob(filepath.Join(admin.Path(adminstate.Logbook), "*"))
	var size int64
	for _, file := range files {
		info, _ := os.Stat(file)
		size += info.Size()
	}
	runs := read(t, admin)
	if size > 2*volumeBytes || len(runs) < volumeBytes/runBytes-2 {
		t.Fatalf("%d runs are kept in %d bytes", len(runs), size)
	}
	for i, run := range runs {
		if int(run.Duration) != total-len(runs)+i {
			t.Fatalf("run %d of %d is number %d", i, len(runs), run.Duration)
		}
	}
}

func TestParallelWritersAndATornLineLoseNoOtherRun(t *testing.T) {
	const writers, each = 4, 10
	admin := adminstate.Dirs{Common: t.TempDir()}
	appendRun(t, admin, Run{Verb: "torn"})
	if err := os.Truncate(filepath.Join(admin.Path(adminstate.Logbook), current), 30); err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for range each {
				appendRun(t, admin, Run{Verb: "done"})
			}
		})
	}
	group.Wait()
	if runs := read(t, admin); len(runs) != writers*each {
		t.Errorf("%d runs are kept", len(runs))
	}
}

func summarizeJobs(jobs ...Job) Summary {
	var runs []Run
	for _, job := range jobs {
		runs = append(runs, Run{Jobs: []Job{job}, Saved: 1})
	}
	return Summarize(runs, 2)
}

func TestTimes(t *testing.T) {
	got := summarizeJobs(
		Job{Outcome: result.OK, Duration: 30}, Job{Outcome: result.OK, Duration: 10}, Job{Outcome: result.TimedOut, Duration: 99},
		Job{Outcome: result.Cancelled, Duration: 500}, Job{Outcome: result.Replayed}, Job{Outcome: result.OK, Duration: 20})
	if want := (JobTimes{Runs: 4, Failures: 1, Replays: 1, Usual: 20, Worst: 99}); got.Jobs[0] != want {
		t.Errorf("got %+v, want %+v", got.Jobs[0], want)
	}
	if got.Saved != 6 || len(got.Recent) != 2 || got.Recent[0].Jobs[0].Duration != 20 {
		t.Errorf("got %+v", got)
	}
}

func TestFlaky(t *testing.T) {
	for name, c := range map[string]struct {
		passed, failed Job
		flaky          bool
	}{
		"same inputs":         {Job{Key: "a"}, Job{Key: "a"}, true},
		"other inputs":        {Job{Key: "a"}, Job{Key: "b"}, false},
		"edited under it":     {Job{}, Job{}, false},
		"a limit that moved":  {Job{Key: "a", Value: new(1.0)}, Job{Key: "a", Value: new(1.0)}, false},
		"a number that moved": {Job{Key: "a", Value: new(1.0)}, Job{Key: "a", Value: new(2.0)}, true},
	} {
		c.passed.Outcome, c.failed.Outcome = result.OK, result.Failed
		if got := summarizeJobs(c.passed, c.failed).Flaky; (len(got) > 0) != c.flaky {
			t.Errorf("%s: flaky is %q", name, got)
		}
	}
}

func TestATrendHasEachMeasurementOnce(t *testing.T) {
	replayed := Job{Outcome: result.Replayed, Key: "b", Value: new(2.0)}
	got := summarizeJobs(Job{Outcome: result.OK, Key: "a", Value: new(1.0)}, replayed, replayed).Trends[0].Values
	if !slices.Equal(got, []float64{1, 2}) {
		t.Errorf("got %v", got)
	}
}

func BenchmarkSummaryAfter100000Runs(b *testing.B) {
	admin, run := adminstate.Dirs{Common: b.TempDir()}, Run{Verb: "done", Branch: "agent/task", Commit: "0123456789"}
	for _, name := range []string{"format", "build", "lint", "test", "standards.coverage"} {
		run.Jobs = append(run.Jobs, Job{Name: name, Outcome: result.OK, Duration: 1234, Key: "0123456789ab"})
	}
	for range 100_000 {
		appendRun(b, admin, run)
	}
	var summary Summary
	for b.Loop() {
		summary = Summarize(read(b, admin), 10)
	}
	b.ReportMetric(float64(summary.Total), "runs-kept")
}
