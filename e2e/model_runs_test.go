package e2e

import (
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// historyLength is the steps taken in one repository.
const historyLength = 250

// A model is a kind of random history. It takes E2E_MODEL_STEPS steps with jobs watched, and as many without.
// History n of either way has the seed E2E_MODEL_SEED + n, so one that fails can be run alone.
type model struct {
	// steps is the share that every test run takes, and length the most in one history.
	steps, length int
	// play makes one history, and counts what it has checked.
	play func(*testing.T, trial) tally
	// shows is what the histories must have come to more than once, or they show nothing.
	shows []string
}

// A trial is what one history is made from.
type trial struct {
	random    *rand.Rand
	steps     int
	isWatched bool
}

type tally map[string]int

func (tr trial) environment() []string {
	if tr.isWatched {
		return nil
	}
	return []string{"DISCERN_OBSERVE=0"}
}

func (m model) run(t *testing.T) {
	t.Run("watched", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("only Linux watches jobs")
		}
		m.runOneWay(t, true)
	})
	t.Run("unwatched", func(t *testing.T) { m.runOneWay(t, false) })
}

func (m model) runOneWay(way *testing.T, isWatched bool) {
	way.Parallel()
	steps, seed := modelSetting(way, "E2E_MODEL_STEPS", m.steps), modelSetting(way, "E2E_MODEL_SEED", 1)
	var stream uint64
	if isWatched {
		stream = 1
	}
	var mu sync.Mutex
	total := tally{}
	for left := steps; left > 0; left, seed = left-m.length, seed+1 {
		random := rand.New(rand.NewPCG(uint64(seed), stream)) //nolint:gosec // Any seed will do.
		way.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			counted := m.play(t, trial{random: random, steps: min(left, m.length), isWatched: isWatched})
			mu.Lock()
			defer mu.Unlock()
			for what, count := range counted {
				total[what] += count
			}
		})
	}
	// This comes after the last history has ended.
	way.Cleanup(func() {
		for _, what := range slices.Sorted(maps.Keys(total)) {
			way.Logf("counted in %s: %d %s", way.Name(), total[what], what)
		}
		if way.Failed() || total["steps"] < m.steps {
			return
		}
		for _, what := range m.shows {
			if total[what] < 2 {
				way.Errorf("the histories had next to no %s, so they show nothing", what)
			}
		}
	})
}

func modelSetting(t *testing.T, variable string, fallback int) int {
	if os.Getenv(variable) == "" {
		return fallback
	}
	value, err := strconv.Atoi(os.Getenv(variable))
	if err != nil || value < 1 {
		t.Fatalf("%s must be a number from 1 up", variable)
	}
	return value
}

// A patch that no longer applies would leave model/without-safeguards with nothing to show.
func TestSafeguardsCanBeTakenOut(t *testing.T) {
	t.Parallel()
	patches, err := filepath.Glob(filepath.Join(sourceDir, "e2e/model/safeguards/*.patch"))
	if err != nil || len(patches) == 0 {
		t.Fatalf("found no patch: %v", err)
	}
	for _, patch := range patches {
		apply := exec.Command("git", "apply", "--check", "--unidiff-zero", patch)
		apply.Dir = sourceDir
		if out, err := apply.CombinedOutput(); err != nil {
			t.Errorf("write %s again for today's code: %v\n%s", filepath.Base(patch), err, out)
		}
	}
}
