// Command outcomes shows whether watching changes the outcome of any test in a real suite.
//
//	go build -o outcomes ./e2e/bench/outcomes
//	cd PROJECT && outcomes [-runs N] JOB REPORT
//
// With the tools on PATH, it runs a job of the project's gate watched and unwatched in turn, and reads the JUnit
// report that the job writes to the path REPORT. It fails unless every test comes out the same in every run.
package main

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	runs := flag.Int("runs", 20, "how many times to run the job each way")
	flag.Parse()
	if flag.NArg() != 2 || *runs < 1 {
		fmt.Fprintln(os.Stderr, "Usage: outcomes [-runs N] JOB REPORT")
		os.Exit(2)
	}
	if err := compare(flag.Arg(0), flag.Arg(1), *runs); err != nil {
		fmt.Fprintln(os.Stderr, "outcomes:", err)
		os.Exit(1)
	}
}

// A sighting is how one test came out in one way of running it.
type sighting struct {
	outcome   string
	isWatched bool
}

func compare(job, report string, runs int) error {
	seen := map[string]map[sighting]int{}
	for range runs {
		for _, isWatched := range []bool{true, false} {
			outcomes, err := runSuite(job, report, isWatched)
			if err != nil {
				return err
			}
			for test, outcome := range outcomes {
				if seen[test] == nil {
					seen[test] = map[sighting]int{}
				}
				seen[test][sighting{outcome, isWatched}]++
			}
		}
	}
	var differences []error
	steady := map[string]int{}
	for _, test := range slices.Sorted(maps.Keys(seen)) {
		if outcome, isSteady := steadyOutcome(seen[test], runs); isSteady {
			steady[outcome]++
		} else {
			differences = append(differences, fmt.Errorf("%s came out as %+v", test, seen[test]))
		}
	}
	fmt.Printf("%d runs each way. Of %d tests, %d differ. The others: %v\n", runs, len(seen), len(differences), steady)
	return errors.Join(differences...)
}

// steadyOutcome is the one that a test had in all runs of both ways.
func steadyOutcome(seen map[sighting]int, runs int) (outcome string, isSteady bool) {
	for s, count := range seen {
		if count == runs && seen[sighting{s.outcome, !s.isWatched}] == runs {
			return s.outcome, true
		}
	}
	return "", false
}

func runSuite(job, report string, isWatched bool) (map[string]string, error) {
	if err := os.Remove(report); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	if err := runJob(job, isWatched); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(report)
	if err != nil {
		return nil, err
	}
	var all suite
	if err := xml.Unmarshal(content, &all); err != nil {
		return nil, fmt.Errorf("%s: %w", report, err)
	}
	outcomes := map[string]string{}
	if all.collect(outcomes); len(outcomes) == 0 {
		return nil, fmt.Errorf("%s has no test", report)
	}
	return outcomes, nil
}

// runJob may find the job red. It fails if the job was not run in the way that was asked for.
func runJob(job string, isWatched bool) error {
	cmd := exec.Command("git", "discern", "done", "--rerun", "--only", job, "--json")
	cmd.Env, cmd.Stderr = append(os.Environ(), "DISCERN_OBSERVE=0"), os.Stderr
	if isWatched {
		cmd.Env = append(cmd.Env, "DISCERN_OBSERVE=1")
	}
	out, err := cmd.Output()
	type step struct {
		Name     string
		Observed bool
	}
	var reply struct{ Steps []step }
	if json.Unmarshal(out, &reply) != nil || !slices.Contains(reply.Steps, step{job, isWatched}) {
		return errors.Join(fmt.Errorf("%s did not run with observed = %v: %s", job, isWatched, out), err)
	}
	return nil
}

// A suite is a testsuites or a testsuite element.
type suite struct {
	Suites []suite `xml:"testsuite"`
	Cases  []struct {
		Class   string    `xml:"classname,attr"`
		Name    string    `xml:"name,attr"`
		Failure *struct{} `xml:"failure"`
		Error   *struct{} `xml:"error"`
		Skipped *struct{} `xml:"skipped"`
	} `xml:"testcase"`
}

// collect joins the outcomes of tests that have the same name.
func (s suite) collect(outcomes map[string]string) {
	for _, inner := range s.Suites {
		inner.collect(outcomes)
	}
	for _, c := range s.Cases {
		outcome, test := "passed", c.Class+" "+c.Name
		switch {
		case c.Failure != nil, c.Error != nil:
			outcome = "failed"
		case c.Skipped != nil:
			outcome = "skipped"
		}
		outcomes[test] = strings.TrimSpace(outcomes[test] + " " + outcome)
	}
}
