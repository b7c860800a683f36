package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run/runner"
)

// metricsReadFrom names the metrics that standards look for in job's output.
func metricsReadFrom(job *config.Job, c *config.Config) (names []string) {
	for _, other := range c.Jobs {
		if s := other.Standard; s != nil && (other == job || s.Producer == job.Name()) {
			names = append(names, s.Metric, s.Per.Metric)
		}
	}
	return names
}

// measure finds a standard's number in what source printed or wrote, and holds
// it to the limit. source is the standard's own outcome, or its producer's.
func (j *jobRun) measure(ctx context.Context, source *Outcome) {
	o, s, job := j.Outcome, j.view.Checkout(), j.Node.Job
	if !source.Ran() {
		const problem = "%s: %s has no file to run on, so there is no output to read"
		o.fail(fmt.Sprintf(problem, job.Name(), source.Node.Job.Name()), "")
		return
	}
	task, metrics := source.task, source.lastAttempt().metrics
	input, err := inputOfStandard(s, job, source)
	switch extract := j.view.Invocation.Extract; {
	case err != nil:
	case extract != nil:
		task = j.task
		task.Commands, task.Stdin = extract, input
		o.take(j.runTask(ctx, task, func(task *runner.Task) {
			metrics = standard.NewScanner(job.Standard.Metric, job.Standard.Per.Metric)
			task.Tee = metrics
		}))
		if !o.Status.Passed() {
			return
		}
	case job.Standard.Artifact != "":
		metrics = standard.NewScanner(job.Standard.Metric, job.Standard.Per.Metric)
		err = metrics.ScanFile(input)
	}
	var value float64
	if err == nil {
		value, err = standard.Value(job, metrics, s.Project.Repo.Root, j.view.Invocation.Files)
	}
	reproduce := task.Reproduce(task.Commands[len(task.Commands)-1])
	if err != nil {
		o.fail(job.Name()+": "+err.Error(), reproduce)
		return
	}
	o.holdToLimit(value, reproduce)
}

// inputOfStandard returns the file that holds the output: the artifact, or the log.
func inputOfStandard(s *view.Checkout, job *config.Job, source *Outcome) (string, error) {
	attempt := source.lastAttempt()
	switch {
	case job.Standard.Artifact != "":
		return filepath.Join(s.Project.Repo.Root, job.Standard.Artifact), needArtifact(s, source, job.Standard.Artifact)
	case job.Standard.Extract != nil && !attempt.LogIsWhole:
		return "", fmt.Errorf("the log of %s is not whole, so extract cannot be given its output; use `artifact`, or free the temp directory",
			source.Node.Job.Name())
	}
	return attempt.LogPath, nil
}

// needArtifact refuses a report that an earlier run left behind. A build may
// find its output up to date, and a tracked file is among the facts.
func needArtifact(s *view.Checkout, source *Outcome, name string) error {
	path, producer := filepath.Join(s.Project.Repo.Root, name), source.Node.Job
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s left no file %s", producer.Name(), name)
	}
	file, _ := s.Tree.Find(filepath.Clean(name))
	mayBeUpToDate := producer.Stage == config.Fix || producer.Stage == config.Build || file.Indexed
	if mayBeUpToDate || snapshot.WrittenSince(path, source.lastAttempt().Started) {
		return nil
	}
	return fmt.Errorf("%s did not write %s, which is left from an earlier run; have it write that file every time", producer.Name(), name)
}

func (o *Outcome) holdToLimit(value float64, reproduce string) {
	measured, bound := standard.Judge(o.Node.Job, value), o.Node.Job.Standard.Direction.Bound()
	o.Value = &value
	o.Detail = fmt.Sprintf("%s, %s (%s %s)", text.Number(value), measured.Verdict, bound, text.Number(measured.Limit))
	if measured.Verdict == standard.Worse {
		o.fail(fmt.Sprintf("%s is %s, which is worse than its %s of %s", measured.Name, text.Exact(value), bound, text.Exact(measured.Limit)), reproduce)
	}
}
