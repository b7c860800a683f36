package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-discern/git-discern/pkg/lock"
)

// The outcomes of a step.
const (
	passed   = "ok"
	failed   = "failed"
	replayed = "replayed"
)

// install is the step that is timed with the jobs, but is not one.
const install = "repository.ensure"

type step struct {
	Name    string `json:"name"`
	Outcome string `json:"outcome"`
	Detail  string `json:"detail"`
}

// A run is what the gate, or turbo, did for one commit.
type run struct {
	Commit     string  `json:"commit"`
	Steps      []step  `json:"steps"`
	Outputs    string  `json:"outputs"`
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"cpu_seconds"`
}

func (r run) jobs(outcomes ...string) []step {
	return slices.DeleteFunc(slices.Clone(r.Steps), func(s step) bool {
		return s.Name == install || !slices.Contains(outcomes, s.Outcome)
	})
}

func loadRuns(dir string) (runs []run, err error) {
	content, err := os.ReadFile(filepath.Join(dir, "runs.json"))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(content, &runs)
	return runs, err
}

// listCommits fetches the history, leaves the config beside the checkout, and prints the commits, oldest first.
const listCommits = `git fetch --quiet "$1" HEAD
git read-tree --reset -u FETCH_HEAD; rm -f discern.toml; git add --all; git commit --quiet --message Newest
git discern setup --agents none >/dev/null; mv discern.toml ..
git rev-list --first-parent --reverse --max-count="$2" FETCH_HEAD`

// nextCommit commits the files of $1 with the config, and prints the new commit.
const nextCommit = `git read-tree --reset -u "$1"; cp ../discern.toml .; git add --force discern.toml
git commit --quiet --allow-empty --reuse-message "$1"; git rev-parse HEAD`

func timeHistory(source string, o options) (runs []run, err error) {
	if source, err = filepath.Abs(source); err != nil {
		return nil, err
	}
	c, err := newCheckout(filepath.Join(o.dir, "timed"))
	if err != nil {
		return nil, err
	}
	commits, err := c.sh(listCommits, source, strconv.Itoa(o.commits+1))
	if err != nil {
		return nil, err
	}
	if o.config != "" {
		if err := copyFile(o.config, filepath.Join(c.dir, "..", "discern.toml")); err != nil {
			return nil, err
		}
	}
	for commit := range strings.FieldsSeq(commits) {
		r, err := c.timeCommit(commit, o)
		if err != nil {
			return nil, err
		}
		runs = append(runs, r)
		fmt.Printf("%.7s %5.1f s, %d replayed\n", commit, r.Seconds, len(r.jobs(replayed)))
		for _, s := range r.Steps {
			if s.Outcome != replayed && s.Name != "" {
				fmt.Printf("    %s %s %s\n", s.Outcome, s.Name, s.Detail)
			}
		}
	}
	content, err := json.Marshal(runs[1:])
	if err != nil {
		return nil, err
	}
	return runs[1:], os.WriteFile(filepath.Join(o.dir, "runs.json"), content, 0o644)
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o644)
}

func (c checkout) timeCommit(original string, o options) (r run, err error) {
	commit, err := c.sh(nextCommit, original)
	if err != nil {
		return r, err
	}
	if o.lock != "" {
		held, err := lock.Wait(context.Background(), "history", o.lock)
		if err != nil {
			return r, err
		}
		defer held.Release()
	}
	if o.turbo == "" {
		r, err = c.gate()
	} else {
		r, err = c.turbo(o.turbo)
	}
	if err != nil {
		return r, fmt.Errorf("at %s: %w", original, err)
	}
	r.Commit = commit
	r.Outputs, err = c.outputs(o.outputs)
	return r, err
}

// timed runs a command that may well be red.
func timed(cmd *exec.Cmd) (r run, out []byte, err error) {
	began := time.Now()
	out, err = cmd.Output()
	if cmd.ProcessState == nil {
		return r, nil, err
	}
	r.Seconds = time.Since(began).Seconds()
	r.CPUSeconds = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	return r, out, nil
}

// gate keeps going after a failure, so that every job of a red commit is counted too.
func (c checkout) gate(flags ...string) (run, error) {
	r, out, err := timed(c.command(append([]string{"git", "discern", "done", "--keep-going", "--json"}, flags...)...))
	if err != nil {
		return r, err
	}
	if json.Unmarshal(out, &r) != nil || len(r.jobs(passed, failed, replayed)) == 0 {
		return r, fmt.Errorf("the gate came to no job: %s", out)
	}
	return r, nil
}

var turboSummary = regexp.MustCompile(`Tasks: +(\d+) successful, (\d+) total\s+Cached: +(\d+) cached`)

func (c checkout) turbo(command string) (run, error) {
	r, out, err := timed(c.command("sh", "-c", command))
	if err != nil {
		return r, err
	}
	summary := turboSummary.FindStringSubmatch(string(out))
	if summary == nil {
		return r, fmt.Errorf("turbo printed no summary: %s", out)
	}
	successful, _ := strconv.Atoi(summary[1])
	total, _ := strconv.Atoi(summary[2])
	cached, _ := strconv.Atoi(summary[3])
	for outcome, count := range map[string]int{replayed: cached, passed: successful - cached, failed: total - successful} {
		r.Steps = append(r.Steps, slices.Repeat([]step{{Outcome: outcome}}, count)...)
	}
	return r, nil
}
