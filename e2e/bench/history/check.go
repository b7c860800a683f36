package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// freshCommit leaves no install, output or state of the tools from the commit before.
const freshCommit = `git fetch --quiet ../../timed/project main
git reset --quiet --hard "$1"; git clean --quiet -ffdx; rm -rf .git/discern`

// checkReplays comes after all the timing, so that it can warm nothing for that.
func checkReplays(runs []run, o options) error {
	c, err := newCheckout(filepath.Join(o.dir, "real"))
	if err != nil {
		return err
	}
	c.env = append(c.env, "DISCERN_OBSERVE=0")
	var disagreements []error
	replays := 0
	for _, r := range runs {
		replays += len(r.jobs(replayed))
		if err := c.checkCommit(r, o.outputs); err != nil {
			disagreements = append(disagreements, fmt.Errorf("at %s: %w", r.Commit, err))
		}
	}
	if disagreements == nil {
		fmt.Printf("A real run agrees with each of the %d replays.\n", replays)
	}
	return errors.Join(disagreements...)
}

func (c checkout) checkCommit(r run, pathspec string) error {
	replays := r.jobs(replayed)
	if len(replays) == 0 {
		return nil
	}
	if _, err := c.sh(freshCommit, r.Commit); err != nil {
		return err
	}
	var only []string
	for _, s := range replays {
		only = append(only, "--only", s.Name)
	}
	fresh, err := c.gate(only...)
	if err != nil {
		return err
	}
	for _, s := range replays {
		if !slices.ContainsFunc(fresh.jobs(passed), func(ran step) bool { return ran.Name == s.Name }) {
			return fmt.Errorf("%s was replayed, but a real run gives %v", s.Name, fresh.Steps)
		}
	}
	made, err := c.outputs(pathspec)
	if err != nil {
		return err
	}
	// A job that was not replayed does not run here, so its files may be missing.
	left := strings.Split(r.Outputs, "\n")
	for file := range strings.SplitSeq(made, "\n") {
		if !slices.Contains(left, file) {
			return fmt.Errorf("a real run makes %s, but the gate left:\n%s", file, r.Outputs)
		}
	}
	return nil
}
