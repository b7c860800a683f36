// Command history counts what the tools on PATH save over a real project's history.
//
//	go run ./e2e/bench/history [FLAGS] REPOSITORY
//
// It has `setup --agents none` write a config for the newest commit, and with that config runs `done` on each of the
// last first-parent commits, oldest first. One commit before them fills the caches, and is not counted.
// Afterwards it runs every replayed job for real, in a fresh checkout with other caches, and fails if that disagrees.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

type options struct {
	commits int
	dir     string
	config  string
	lock    string
	check   bool
	outputs string
	turbo   string
}

func main() {
	var o options
	flag.IntVar(&o.commits, "commits", 30, "how many commits to count")
	flag.StringVar(&o.dir, "dir", "", "work in this `folder` and keep it; what it has timed before is not timed again")
	flag.StringVar(&o.config, "config", "", "use this `file` as discern.toml, and not what setup writes")
	flag.StringVar(&o.lock, "lock", "", "lock this `file` during each timed run, to take turns with other benchmarks")
	flag.BoolVar(&o.check, "check", true, "hold every replay to a real run")
	flag.StringVar(&o.outputs, "outputs", "", "a `pathspec` of ignored files that the real run must make the same")
	flag.StringVar(&o.turbo, "turbo", "", "run this shell `command` in place of the gate, and count turbo's tasks")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "Usage: history [FLAGS] REPOSITORY")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if err := measure(flag.Arg(0), o); err != nil {
		fmt.Fprintln(os.Stderr, "history:", err)
		os.Exit(1)
	}
}

func measure(source string, o options) (err error) {
	if o.dir == "" {
		if o.dir, err = os.MkdirTemp("", "history-"); err != nil {
			return err
		}
		defer os.RemoveAll(o.dir)
	}
	if o.dir, err = filepath.Abs(o.dir); err != nil {
		return err
	}
	runs, err := loadRuns(o.dir)
	if errors.Is(err, os.ErrNotExist) {
		runs, err = timeHistory(source, o)
	}
	if err != nil {
		return err
	}
	printTotals(runs)
	if o.turbo != "" || !o.check {
		return nil
	}
	return checkReplays(runs, o)
}

func printTotals(runs []run) {
	var total run
	for _, r := range runs {
		total.Steps = append(total.Steps, r.Steps...)
		total.Seconds += r.Seconds
		total.CPUSeconds += r.CPUSeconds
	}
	ran, failed := len(total.jobs(passed, failed)), len(total.jobs(failed))
	fmt.Printf("%d commits: %d jobs ran, of which %d failed; %d were replayed; %.1f s, and %.1f s of CPU\n",
		len(runs), ran, failed, len(total.jobs(replayed)), total.Seconds, total.CPUSeconds)
}
