// Command bench measures the built tools against their peers, and prints a
// Markdown table. It exits 1 if a figure misses what it must reach.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/git-discern/git-discern/e2e/internal/sandbox"
)

// roles are the parts that this program plays when it starts itself.
var roles = map[string]func(){"deny": sandbox.Main, "stopwatch": stopwatchMain}

type options struct {
	rows       string
	huge, list bool
	sampling   sampling
}

func main() {
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		os.Args = os.Args[1:]
		roles[os.Args[0]]()
		return
	}
	var o options
	flag.StringVar(&o.rows, "rows", "", "measure only the rows whose name matches this `regexp`")
	flag.BoolVar(&o.huge, "huge", false, "include the rows whose fixtures take minutes and gigabytes")
	flag.BoolVar(&o.list, "list", false, "print the rows' names, and measure nothing")
	flag.IntVar(&o.sampling.runs, "runs", 31, "repetitions of each command")
	flag.DurationVar(&o.sampling.budget, "budget", 5*time.Second, "stop repeating a row after this long, and at least 3 runs")
	flag.BoolVar(&o.sampling.cpu, "cpu", false, "compare CPU time, which a busy machine disturbs less")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	chosen, err := choose(o)
	if err != nil {
		return err
	}
	if o.list {
		for _, r := range chosen {
			fmt.Printf("%-20s %s\n", r.name, r.work)
		}
		return nil
	}
	l, err := newLab()
	if err != nil {
		return err
	}
	fmt.Print(tableHead)
	var missed []string
	for _, r := range chosen {
		figures, err := l.measure(r, o.sampling)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		fmt.Println(tableLine(r, figures))
		if !r.holds(figures) {
			missed = append(missed, r.name)
		}
	}
	if missed != nil {
		return fmt.Errorf("these rows miss what they must reach: %v", missed)
	}
	return nil
}

func choose(o options) ([]row, error) {
	if flag.NArg() > 0 || o.sampling.runs < 1 {
		return nil, errors.New("it takes only flags, and -runs must be at least 1; see -help")
	}
	wanted, err := regexp.Compile(o.rows)
	if err != nil {
		return nil, fmt.Errorf("-rows: %w", err)
	}
	all := slices.Concat(rows(), watchingRows(), networkRows(), growthRows())
	chosen := slices.DeleteFunc(all, func(r row) bool {
		isLeftOut := r.huge && !o.huge
		return isLeftOut || !wanted.MatchString(r.name)
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no row matches %q; -list -huge names them all", o.rows)
	}
	return chosen, nil
}
