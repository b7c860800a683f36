package findings

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/joshdk/go-junit"
	"golang.org/x/text/encoding/charmap"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/run/runner"
)

// escapeSymbol stands in for the escape of a colour code. XML allows no such
// control character, and test runners write them all the same.
const escapeSymbol = "␛"

// toSuites makes a suite of <testsuites> too, since Node.js puts tests straight into it.
var toSuites = strings.NewReplacer("<testsuites", "<testsuite", "</testsuites", "</testsuite", "\x1b", escapeSymbol, "&#27;", escapeSymbol, "\x00", "")

func (r *Report) addJUnit(content []byte, place Place) error {
	source := string(content)
	// The parser knows only UTF-8, and refuses a declaration of anything else.
	if declaration, rest, _ := strings.Cut(source, "?>"); strings.HasPrefix(declaration, "<?xml") {
		if source = rest; strings.Contains(strings.ToUpper(declaration), "ISO-8859-1") {
			source, _ = charmap.ISO8859_1.NewDecoder().String(rest)
		}
	}
	suites, err := junit.IngestReader(strings.NewReader(toSuites.Replace(strings.ToValidUTF8(source, "\uFFFD"))))
	if err != nil {
		return err
	} else if len(suites) == 0 {
		return errors.New("it is XML with no <testsuite>")
	}
	r.Tests = cmp.Or(r.Tests, &result.Tests{})
	r.addSuites(suites, place)
	return nil
}

func (r *Report) addSuites(suites []junit.Suite, place Place) {
	for _, suite := range suites {
		r.addSuites(suite.Suites, place)
		parents := parentsOfFailures(suite.Tests)
		for _, test := range suite.Tests {
			switch test.Status {
			case junit.StatusPassed:
				r.Tests.Passed++
			case junit.StatusSkipped:
				r.Tests.Skipped++
			case junit.StatusFailed, junit.StatusError:
				// A Go test fails with its subtest, and may have nothing of its own to say.
				if parents[test.Name] && outputOf(test) == "" {
					continue
				}
				if r.Tests.Failed++; len(r.Findings) < MaxFindings {
					r.Findings = append(r.Findings, describeTest(test, place))
				}
			}
		}
	}
}

func parentsOfFailures(tests []junit.Test) map[string]bool {
	parents := map[string]bool{}
	for _, test := range tests {
		if at := strings.LastIndexByte(test.Name, '/'); at > 0 && test.Error != nil {
			parents[test.Name[:at]] = true
		}
	}
	return parents
}

// outputOf is what a failed test printed, without the lines that go test puts around it.
func outputOf(test junit.Test) string {
	failure, _ := errors.AsType[junit.Error](test.Error)
	var kept strings.Builder
	for line := range strings.Lines(plain(failure.Body)) {
		if trimmed := strings.TrimSpace(line); !strings.HasPrefix(trimmed, "=== ") && !strings.HasPrefix(trimmed, "--- FAIL: ") {
			kept.WriteString(line)
		}
	}
	return strings.TrimRight(strings.TrimLeft(kept.String(), "\n"), " \t\n")
}

func plain(s string) string { return text.Plain(strings.ReplaceAll(s, escapeSymbol, "\x1b")) }

func describeTest(test junit.Test, place Place) result.Diagnostic {
	output := outputOf(test)
	d := result.Diagnostic{Level: result.Error, Test: cmp.Or(test.Name, test.Classname, "a test with no name"), Output: shorten(output)}
	// The class is a file to vitest, and the import path of a folder to gotestsum.
	dirs := append([]string{place.Dir}, runner.FoldersOfPackage(test.Classname)...)
	if d.Path, d.Line, d.Column = runner.Locate(output, place.Root, dirs); d.Path == "" {
		d.Path, _ = runner.InWorktree(cmp.Or(test.Properties["file"], test.Classname), place.Root, dirs[:1])
		d.Line, _ = strconv.Atoi(test.Properties["line"])
	}
	reason := plain(test.Message)
	if reason == "" || reason == "Failed" {
		reason = output
	}
	d.Message = strings.TrimSuffix(d.Test+": "+firstLine(reason), ": ")
	return d
}

func firstLine(s string) string {
	const mostBytes = 300
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	if len(line) > mostBytes {
		return strings.ToValidUTF8(line[:mostBytes], "") + "…"
	}
	return line
}

// shorten keeps both ends, since tools say what went wrong at one or the other.
func shorten(output string) string {
	const half = 1 << 10
	if len(output) <= 2*half {
		return output
	}
	return strings.ToValidUTF8(output[:half]+"\n[…]\n"+output[len(output)-half:], "")
}
