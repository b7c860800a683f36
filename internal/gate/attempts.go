package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/findings"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/state/logbook"
)

// runAttempts runs the job's commands until they pass, or its retries are spent.
func (g *Gate) runAttempts(ctx context.Context, s *plan.Snapshot, o *Outcome) {
	job := o.Node.Job
	for g.attempt(ctx, s, o); o.Result.Red() && !o.spoiledCopy(s) && len(o.Attempts) <= job.Retries && ctx.Err() == nil; g.attempt(ctx, s, o) {
		g.Executor.Progress.Note(fmt.Sprintf("%s. Trying again, as attempt %d of %d.", o.Summary, len(o.Attempts)+1, job.Retries+1))
		o.lastAttempt().Duration = time.Since(o.lastAttempt().Started)
		o.Attempts, o.Findings, o.Summary = append(o.Attempts, Attempt{Started: time.Now()}), nil, ""
	}
}

func (g *Gate) attempt(ctx context.Context, s *plan.Snapshot, o *Outcome) {
	job, task, attempt := o.Node.Job, g.task(ctx, s, o.Node), o.lastAttempt()
	attempt.metrics = standard.NewScanner(metricsReadFrom(job, s.Config)...)
	reports := findings.NewReader(job, findings.Place{Root: task.Root, Dir: task.Dir})
	// Each batch of files writes the report anew.
	task.Tee, task.AfterFiles = attempt.metrics, reports.Read
	if o.take(g.runTask(ctx, o.Node, task)); o.Result == result.Cancelled {
		return
	}
	reports.Read()
	attempt.report, attempt.hints = reports.Report, reports.Hints()
	if failed := len(reports.FailedTests()); failed > 0 && o.Result.Passed() {
		attempt.hints = append(attempt.hints, fmt.Sprintf("The report of %s has %s, but the job exited with 0, and that decides.",
			job.Name(), text.Count(failed, "failed test")))
	}
	o.addFindings(reports.Report)
}

// addFindings puts what the report says in place of the log, if that explains the failure.
func (o *Outcome) addFindings(report findings.Report) {
	found := slices.Clone(report.Findings)
	for i := range found {
		found[i].Tool = o.Node.Job.Name()
	}
	slices.SortStableFunc(found, func(a, b result.Diagnostic) int { return strings.Compare(string(a.Level), string(b.Level)) })
	if o.Result == result.Failed && report.Replaces(o.Findings[0].Output) {
		found[0].ReproduceCmd, o.Findings = o.Findings[0].ReproduceCmd, nil
	}
	o.Findings = append(o.Findings, found...)
}

// tries counts the failures of earlier runs on the same key too. A replay tells of the run that it replays.
func (o *Outcome) tries() result.Tries {
	switch attempts := o.earlierFailures + len(o.Attempts); {
	case o.Result == result.Replayed:
		return o.Node.Pass.Tries
	case o.Result == result.OK && attempts > 1:
		return result.Tries{Flaky: true, Attempts: attempts}
	case o.Result.Red() && len(o.Attempts) > 1:
		return result.Tries{Attempts: len(o.Attempts)}
	}
	return result.Tries{}
}

func (o *Outcome) tests() *result.Tests {
	switch {
	case o.Ran():
		return o.lastAttempt().report.Tests
	case o.Result == result.Replayed:
		return o.Node.Pass.Tests
	}
	return nil
}

// describe adds the job's files, tests and attempts to its step.
func (o *Outcome) describe(step *result.Step) {
	step.Tests, step.Tries = o.tests(), o.tries()
	var parts []string
	if o.Node.HasNoFiles() {
		parts = append(parts, plan.NoFilesReason)
	} else if count := len(o.Node.Invocation.Handed); count > 0 && o.Ran() {
		parts = append(parts, text.Count(count, "file"))
		if o.Node.PassedFiles > 0 {
			parts = append(parts, fmt.Sprint(o.Node.PassedFiles, " passed before"))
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
	if step.Detail != "" {
		parts = append(parts, step.Detail)
	}
	step.Detail = strings.Join(parts, ", ")
}

// hints tell of the last attempt's reports, and of the tests that failed before a pass.
func (o *Outcome) hints() (hints []string) {
	if !o.Ran() {
		return nil
	}
	hints = o.lastAttempt().hints
	if o.Result == result.OK && len(o.Attempts) > 1 {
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

// failuresBefore counts how often earlier runs failed on just what the job is about to be given.
func (all *Outcomes) failuresBefore(node *plan.Node) int {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.Plan.Snapshot
	for _, failure := range all.history.Jobs[node.Job.Name()].Failures {
		if failure.Key == node.Key && len(s.Differing(node.Job, failure.Local)) == 0 {
			return failure.Attempts
		}
	}
	return 0
}

// failure is what later runs need to tell a flake. A job whose inputs were edited
// under it is none for ending otherwise, nor is a standard whose limit moved.
func (o *Outcome) failure(verdict Verdict) cache.FailedKey {
	failure := cache.FailedKey{Key: o.Node.Key, Local: verdict.Local[o.Node.Job.ID]}
	if o.Result.Red() && o.Value == nil && verdict.KeyHeld[o.Node.Job.ID] {
		failure.Attempts = o.earlierFailures + len(o.Attempts)
	}
	return failure
}
