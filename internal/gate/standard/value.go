package standard

import (
	"fmt"
	"math"
	"strconv"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// Value works out a standard's number from the metrics that were printed. If its
// `per` counts files, those are counted, in the worktree at root.
func Value(job *config.Job, metrics *Scanner, root string, counted []snapshot.File) (float64, error) {
	s, divisor := job.Standard, 1.0
	value, err := metrics.Value(s.Metric)
	switch {
	case err != nil:
	case s.Per.Metric != "":
		divisor, err = metrics.Value(s.Per.Metric)
	case s.Per.Unit != "":
		divisor, err = countFiles(root, counted, s.Per.Unit)
	}
	if err != nil {
		return 0, err
	}
	if divisor != 1 || s.Scale != 1 {
		value = withoutFloatNoise(value * s.Scale / divisor)
	}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%s gives no finite number, since `per` is %s", job.ShortName(), text.Number(divisor))
	}
	return value, nil
}

// withoutFloatNoise keeps twelve digits, so that 0.1 * 3 meets a limit of 0.3.
func withoutFloatNoise(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 12, 64), 64)
	return rounded
}
