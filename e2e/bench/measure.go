package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A command is something to measure.
type command struct {
	dir  string
	argv []string
	// viaGit is the same command as typed with `git discern`, if it is ours.
	viaGit []string
	// env adds to the lab's.
	env []string
	// denied is a folder that the command cannot write.
	denied string
	// status is the exit status that it must have.
	status int
	// verify checks, by its output, that it did the work. It runs every time.
	verify func(output []byte) error
	// before is done ahead of each run, and is not timed.
	before func()
	// count takes the figure of a row that counts something.
	count func() int
}

// A sample is what one run used, children included.
type sample struct {
	Wall, CPU time.Duration
	// PeakBytes is that of the largest process.
	PeakBytes int64
	Status    int
}

// stopwatchMain is `stopwatch OUTPUT COMMAND…`, and prints a sample. It is a
// process of its own so that entering a sandbox is not timed, and because a
// child's peak memory starts at its parent's.
func stopwatchMain() {
	output, err := os.Create(os.Args[1])
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdout, cmd.Stderr = output, output
	start := time.Now()
	if err == nil {
		err = cmd.Run()
	}
	taken := sample{Wall: time.Since(start)}
	if cmd.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	taken.Status, taken.CPU = cmd.ProcessState.ExitCode(), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		if taken.PeakBytes = usage.Maxrss; runtime.GOOS != "darwin" {
			taken.PeakBytes *= 1024
		}
	}
	_ = json.NewEncoder(os.Stdout).Encode(taken)
}

// sample runs the command once, and verifies it.
func (l *lab) sample(c command) (taken sample, err error) {
	self, err := os.Executable()
	if err != nil {
		return taken, err
	}
	if c.before != nil {
		c.before()
	}
	outputPath := os.DevNull
	if c.verify != nil {
		outputPath = filepath.Join(l.dir, "tmp", "output")
	}
	args := append([]string{"stopwatch", outputPath}, c.argv...)
	if c.denied != "" {
		args = append([]string{"deny", c.denied, "--", self}, args...)
	}
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.dir, slices.Concat(l.env, c.env), os.Stderr
	report, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(report, &taken)
	}
	output, _ := os.ReadFile(outputPath)
	switch {
	case err != nil:
	case taken.Status != c.status:
		err = fmt.Errorf("it exited %d, not %d", taken.Status, c.status)
	case c.verify != nil:
		err = c.verify(output)
	}
	if err != nil {
		return taken, fmt.Errorf("%s, in %s: %w\n%s", strings.Join(c.argv, " "), c.dir, err, bytes.TrimSpace(output))
	}
	// Each run starts with no output to truncate, and no logs of the last.
	l.empty(filepath.Join(l.dir, "tmp"))
	return taken, l.err
}

// sampling is how often a row is repeated, and by which clock.
type sampling struct {
	runs   int
	budget time.Duration
	cpu    bool
}

// figures are a row's medians, in its unit. One that it lacks is zero.
type figures struct{ ours, viaGit, theirs float64 }

// measure takes turns between the row's commands, and moves on who goes first,
// so that drift and what one leaves in the caches hit all alike.
func (l *lab) measure(r row, s sampling) (f figures, err error) {
	ours, theirs := r.prepare(l)
	if l.err != nil {
		return f, l.err
	}
	viaGit := ours
	viaGit.argv = ours.viaGit
	commands, values := []command{ours, viaGit, theirs}, make([][]float64, 3)
	const warmUp, fewest = 1, 3
	for round, start := 0, time.Now(); round < warmUp+s.runs && (round < warmUp+fewest || time.Since(start) < s.budget); round++ {
		for turn := range commands {
			i := (round + turn) % len(commands)
			if commands[i].argv == nil {
				continue
			}
			taken, err := l.sample(commands[i])
			if err != nil {
				return f, err
			}
			if round >= warmUp {
				values[i] = append(values[i], s.read(r.unit, commands[i], taken))
			}
		}
	}
	return figures{median(values[0]), median(values[1]), median(values[2])}, nil
}

func (s sampling) read(u unit, c command, taken sample) float64 {
	switch {
	case u == pieces:
		return float64(c.count())
	case u == megabytes:
		return float64(taken.PeakBytes) / 1e6
	case s.cpu:
		return taken.CPU.Seconds() * 1e3
	default:
		return taken.Wall.Seconds() * 1e3
	}
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
