// Package findings reads the JUnit XML and SARIF reports that jobs write. They
// say what failed; whether the job failed is for its exit status to say.
package findings

import (
	"bytes"
	"errors"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/git-discern/git-discern/internal/base/result"
)

// A Report is what some report files say.
type Report struct {
	// Tests is nil unless there was a JUnit file.
	Tests *result.Tests
	// Findings are the failed tests, and what a linter found.
	Findings []result.Diagnostic
}

// A Place is where a job ran, which the paths in its reports start from.
type Place struct {
	// Root is the worktree, and Dir a path in it.
	Root, Dir string
}

// add reads one file, whose first character tells its format.
func (r *Report) add(content []byte, place Place) error {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	switch content = bytes.TrimSpace(content); {
	case err != nil:
		return err
	case len(content) == 0:
		return errors.New("it is empty")
	case content[0] == '<':
		return r.addJUnit(content, place)
	case content[0] == '{':
		return r.addSARIF(content, place)
	}
	return errors.New("it is neither JUnit XML nor SARIF")
}

// FailedTests lists the findings that are tests.
func (r Report) FailedTests() (tests []result.Diagnostic) {
	for _, finding := range r.Findings {
		if finding.Test != "" {
			tests = append(tests, finding)
		}
	}
	return tests
}

// HasError reports whether any finding is enough to explain a failure.
func (r Report) HasError() bool {
	return slices.ContainsFunc(r.Findings, func(d result.Diagnostic) bool { return d.Level == result.Error })
}
