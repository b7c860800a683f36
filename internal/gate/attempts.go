package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/findings"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/run/runner"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/logbook"
)

// runAttempts runs the job's commands until they pass, or its retries are spent.
func (j *jobRun) runAttempts(ctx context.Context) {
	most := j.Node.Job.Retries + 1
	for {
		j.attempt(ctx)
		switch {
		case !j.Status.Red(), len(j.Attempts) == most:
			return
		case j.spoilsCopy(j.Outcome), ctx.Err() != nil:
			return
		}
		j.progress.Note(fmt.Sprintf("%s. Trying again, as attempt %d of %d.", j.Summary, len(j.Attempts)+1, most))
		j.lastAttempt().Duration = time.Since(j.lastAttempt().Started)
		j.Attempts, j.Findings, j.Summary = append(j.Attempts, Attempt{Started: time.Now()}), nil, ""
	}
}

func (j *jobRun) attempt(ctx context.Context) {
	job, attempt := j.Node.Job, j.lastAttempt()
	var reports *findings.Reader
	j.take(j.runTask(ctx, j.task, func(task *runner.Task) {
		attempt.metrics = standard.NewScanner(metricsReadFrom(job, j.start.Config)...)
		reports = findings.NewReader(job, findings.Place{Root: task.Root, Dir: task.Dir})
		// Each batch of files writes the report anew.
		task.Tee, task.AfterFiles = attempt.metrics, reports.Read
	}))
	if j.Status == result.Cancelled {
		return
	}
	reports.Read()
	attempt.report, attempt.hints = reports.Report, append(attempt.hints, reports.Hints()...)
	if failed := len(reports.FailedTests()); failed > 0 && j.Status.Passed() {
		const hint = "The report of %s has %s, but the job exited with 0, and that decides."
		attempt.hints = append(attempt.hints, fmt.Sprintf(hint, job.Name(), text.Count(failed, "failed test")))
	}
	j.addFindings(reports.Report)
}

// addFindings puts what the report says in place of the log, if that explains the failure.
func (o *Outcome) addFindings(report findings.Report) {
	found := slices.Clone(report.Findings)
	for i := range found {
		found[i].Tool = o.Node.Job.Name()
	}
	slices.SortStableFunc(found, func(a, b result.Diagnostic) int { return strings.Compare(string(a.Level), string(b.Level)) })
	if o.Status == result.Failed && report.Replaces(o.Findings[0].Output) {
		found[0].ReproduceCmd, o.Findings = o.Findings[0].ReproduceCmd, nil
	}
	o.Findings = append(o.Findings, found...)
}

// earlierFailures counts how often earlier runs failed on just what the job was given.
func (o *Outcome) earlierFailures() int {
	for _, earlier := range o.held {
		// A standard that missed its limit is not flaky for meeting another.
		if earlier.Outcome.Red() && earlier.Value == nil {
			return max(earlier.Attempts, 1)
		}
	}
	return 0
}

// tries counts those failures too. A replay tells of the run that it replays.
func (o *Outcome) tries() result.Tries {
	switch attempts := o.earlierFailures() + len(o.Attempts); {
	case o.Status == result.Replayed:
		return o.Result.Tries
	case o.Status == result.OK && attempts > 1:
		return result.Tries{Flaky: true, Attempts: attempts}
	case o.Status.Red() && len(o.Attempts) > 1:
		return result.Tries{Attempts: len(o.Attempts)}
	}
	return result.Tries{}
}

func (o *Outcome) tests() *result.Tests {
	switch {
	case o.Ran():
		return o.lastAttempt().report.Tests
	case o.Status == result.Replayed:
		return o.Result.Tests
	}
	return nil
}

// describe adds the job's files, tests and attempts to its step.
func (o *Outcome) describe(step *result.Step) {
	step.Tests, step.Tries = o.tests(), o.tries()
	var parts []string
	if count := len(o.fileArgs); count > 0 {
		parts = append(parts, text.Count(count, "file"))
		if o.passedFiles > 0 {
			parts = append(parts, fmt.Sprint(o.passedFiles, " passed before"))
		}
	}
	if t := step.Tests; t != nil {
		for i, count := range []int{t.Failed, t.Passed, t.Skipped} {
			if count > 0 || i == 1 {
				parts = append(parts, fmt.Sprint(count, " ", []string{"failed", "passed", "skipped"}[i]))
			}
		}
	}
	if step.Flaky {
		parts = append(parts, fmt.Sprint("flaky: passed on attempt ", step.Attempts))
	} else if step.Attempts > 0 {
		parts = append(parts, text.Count(step.Attempts, "attempt"))
	}
	if o.Detail != "" {
		parts = append(parts, o.Detail)
	} else if step.Restored != nil && *step.Restored > 0 {
		parts = append(parts, text.Count(*step.Restored, "file")+" restored")
	}
	if step.SharedBy != "" {
		parts = append(parts, "shared by "+step.SharedBy)
	}
	if o.variable != "" {
		parts = append(parts, "the variable "+text.Line(o.variable)+" differs from its last pass")
	}
	step.Detail = strings.Join(parts, ", ")
}

// hints tell of the last attempt's reports, and of the tests that failed before a pass.
func (o *Outcome) hints() (hints []string) {
	if !o.Ran() {
		return nil
	}
	hints = o.lastAttempt().hints
	if o.Status == result.OK && len(o.Attempts) > 1 {
		var names []string
		for _, test := range o.failedTests() {
			names = append(names, test.Name)
		}
		hint := o.Node.Job.Name() + " failed, then passed on the same inputs."
		if names != nil {
			hint += " What failed: " + text.Names(names) + "."
		}
		if log := o.Attempts[0].LogPath; log != "" {
			hint += " The first log: " + log
		}
		hints = append(hints, hint)
	}
	return hints
}

// failedTests names the first few tests that failed in any attempt.
func (o *Outcome) failedTests() (tests []logbook.Test) {
	for _, attempt := range o.Attempts {
		for _, found := range attempt.report.FailedTests() {
			if test := (logbook.Test{Name: found.Test, Path: found.Path}); len(tests) < logbook.MaxTests && !slices.Contains(tests, test) {
				tests = append(tests, test)
			}
		}
	}
	return tests
}

// logKey is equal for the runs of a job on the same facts, by which the logbook tells a flaky one.
// A job whose inputs were edited under it has none.
func (o *Outcome) logKey() string {
	first := o.Result
	if first == nil || len(o.mismatches) > 0 {
		return ""
	}
	if len(o.held) > 0 {
		first = o.held[0]
	}
	return digests.Of(fmt.Append(nil, first.Name, first.At.UnixNano()))[:logbook.KeyLength]
}
