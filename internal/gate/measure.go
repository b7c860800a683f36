package gate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/metric"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/text"
	"github.com/git-discern/git-discern/internal/treestate"
)

// metricsReadFrom names the metrics that standards look for in job's output.
func (r *run) metricsReadFrom(job *config.Job) (names []string) {
	for _, other := range r.start.Config.Jobs {
		if s := other.Standard; s != nil && (other == job || s.Producer == job.Name) {
			names = append(names, s.Metric, s.Per.Metric)
		}
	}
	return names
}

// measure finds a standard's number in what source printed or wrote, and judges it.
func (r *run) measure(ctx context.Context, end, source *ending) error {
	job, standard := end.node.Job, end.node.Job.Standard
	if !source.ran {
		return fmt.Errorf("a fixer changed its inputs after %s was replayed, so there is no output to read; run it again", source.step.Name)
	}
	commands := source.node.Job.Run
	reproduce := r.task(ctx, source.node.Job, commands, nil).Reproduce(commands[len(commands)-1])
	metrics, err := r.readMetrics(ctx, end, source)
	if !end.step.Outcome.Passed() {
		return nil
	}
	end.diagnostic.ReproduceCmd = cmp.Or(end.diagnostic.ReproduceCmd, reproduce)
	if err != nil {
		return err
	}
	value, err := metrics.Value(standard.Metric)
	if err != nil {
		return err
	}
	divisor, err := r.divisor(end.node, metrics)
	if err != nil {
		return err
	}
	if divisor != 1 || standard.Scale != 1 {
		value = withoutFloatNoise(value * standard.Scale / divisor)
	}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return fmt.Errorf("%s gives no finite number, since `per` is %s", job.ShortName(), text.Number(divisor))
	}
	end.judge(value)
	return nil
}

// divisor is what a standard's `per` comes to.
func (r *run) divisor(node *plan.Node, metrics *metric.Scanner) (float64, error) {
	switch per := node.Job.Standard.Per; {
	case per.Metric != "":
		return metrics.Value(per.Metric)
	case per.Unit != "":
		return countFiles(r.project.Repo.Root, node.Counted, per.Unit)
	}
	return 1, nil
}

func (r *run) readMetrics(ctx context.Context, end, source *ending) (*metric.Scanner, error) {
	job, standard := end.node.Job, end.node.Job.Standard
	if standard.Artifact == "" && standard.Extract == nil {
		return source.metrics, nil
	}
	input, metrics := source.output.LogPath, metric.NewScanner(standard.Metric, standard.Per.Metric)
	if standard.Artifact != "" {
		input = filepath.Join(r.project.Repo.Root, standard.Artifact)
		if err := r.needArtifact(source, standard.Artifact); err != nil {
			return nil, err
		}
	} else if !source.output.LogIsWhole {
		return nil, fmt.Errorf("the log of %s is not whole, so extract cannot be given its output; use `artifact`, or free the temp directory", source.step.Name)
	}
	if standard.Extract == nil {
		err := copyFile(metrics, input)
		metrics.EndLine()
		return metrics, err
	}
	task := r.task(ctx, job, standard.Extract, metrics)
	task.Stdin = input
	end.take(r.x.Runner.Run(ctx, task))
	end.diagnostic.ReproduceCmd = cmp.Or(end.diagnostic.ReproduceCmd, task.Reproduce(standard.Extract[len(standard.Extract)-1]))
	return metrics, nil
}

// needArtifact refuses a report that an earlier run left behind. A build may
// find its output up to date, and a tracked file is in the key.
func (r *run) needArtifact(source *ending, name string) error {
	path := filepath.Join(r.project.Repo.Root, name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s left no file %s", source.step.Name, name)
	}
	file, _ := r.plan.Survey.Tree.Find(filepath.Clean(name))
	stage := source.node.Job.Stage
	mayBeUpToDate := stage == config.Fix || stage == config.Build || file.Indexed
	if mayBeUpToDate || treestate.WrittenSince(path, source.started) {
		return nil
	}
	return fmt.Errorf("%s did not write %s, which is left from an earlier run; have it write that file every time", source.step.Name, name)
}

func (e *ending) judge(value float64) {
	measured, bound := plan.Judge(e.node.Job, value), e.node.Job.Standard.Direction.Bound()
	e.value = &value
	e.step.Detail = fmt.Sprintf("%s, %s (%s %s)", text.Number(value), measured.Verdict, bound, text.Number(measured.Limit))
	if measured.Verdict == receipt.Worse {
		e.fail(fmt.Sprintf("%s is %s, which is worse than its %s of %s", measured.Name, text.Exact(value), bound, text.Exact(measured.Limit)))
	}
}

// withoutFloatNoise keeps twelve digits, so that 0.1 * 3 meets a limit of 0.3.
func withoutFloatNoise(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 12, 64), 64)
	return rounded
}
