// Package findings reads the JUnit XML and SARIF reports that jobs write. They
// say what failed; whether the job failed is for its exit status to say.
package findings

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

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
	// lacksCause says that something failed, and that the files do not say why.
	lacksCause bool
}

// A Place is where a job ran, which the paths in its reports start from.
type Place struct {
	// Root is the worktree, and Dir a path in it.
	Root, Dir string
}

// add reads one file. A malformed one adds nothing.
func (r *Report) add(file io.Reader, place Place) error {
	more, err := readReport(bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop))), place)
	if err != nil {
		return err
	}
	if more.Tests != nil {
		r.Tests = cmp.Or(r.Tests, &result.Tests{})
		r.Tests.Passed += more.Tests.Passed
		r.Tests.Failed += more.Tests.Failed
		r.Tests.Skipped += more.Tests.Skipped
	}
	room := min(MaxFindings-len(r.Findings), len(more.Findings))
	r.Findings, r.lacksCause = append(r.Findings, more.Findings[:room]...), r.lacksCause || more.lacksCause
	return nil
}

// readReport tells the format by the first character.
func readReport(source *bufio.Reader, place Place) (Report, error) {
	for {
		switch next, err := source.Peek(1); {
		case errors.Is(err, io.EOF):
			return Report{}, errors.New("it is empty")
		case err != nil:
			return Report{}, err
		case next[0] == '<':
			return readJUnit(source, place)
		case next[0] == '{':
			return readSARIF(source, place)
		case strings.TrimSpace(string(next)) != "":
			return Report{}, errors.New("it is neither JUnit XML nor SARIF")
		}
		_, _ = source.Discard(1)
	}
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

// HasError reports whether any finding is an error.
func (r Report) HasError() bool { return slices.ContainsFunc(r.Findings, isError) }

// Replaces reports whether the findings explain a failure so well that nobody needs its log.
func (r Report) Replaces(log string) bool {
	if r.lacksCause && strings.TrimSpace(log) != "" {
		return false
	}
	return r.HasError()
}

func isError(d result.Diagnostic) bool { return d.Level == result.Error }
