package findings

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/run/runner"
)

// A junitFile is read one test at a time, since a report may be far larger than what is kept of it.
type junitFile struct {
	Report
	decoder  *xml.Decoder
	place    Place
	hasSuite bool

	// A Go test fails with its subtest, and may have nothing of its own to say. Then it does not count.
	seed    maphash.Seed
	parents map[testID]bool
	silent  map[testID]int
	// ids has one entry for each of the findings.
	ids []testID
}

// A testID is a hash of a test's class and name.
type testID uint64

// A test is one <testcase>.
type test struct {
	name, class, file, line string
	isFailed, isSkipped     bool
	// message and body are those of its failure, and printed is what it wrote to stdout and stderr.
	message       string
	body, printed excerpt
}

func readJUnit(source *bufio.Reader, place Place) (Report, error) {
	start, _ := source.Peek(100)
	if declaration, _, _ := bytes.Cut(start, []byte(">")); bytes.Contains(bytes.ToUpper(declaration), []byte("8859-1")) {
		source = bufio.NewReader(charmap.ISO8859_1.NewDecoder().Reader(source))
	}
	f := &junitFile{
		Report: Report{Tests: &result.Tests{}}, decoder: xml.NewDecoder(tidy(source)), place: place,
		seed: maphash.MakeSeed(), parents: map[testID]bool{}, silent: map[testID]int{},
	}
	f.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := f.readAll(); !errors.Is(err, io.EOF) {
		return Report{}, err
	}
	if !f.hasSuite {
		return Report{}, errors.New("it is XML with no <testsuite>")
	}
	f.dropSilentParents()
	return f.Report, nil
}

func (f *junitFile) readAll() error {
	for {
		token, err := f.decoder.Token()
		if err != nil {
			return err
		}
		switch element, _ := token.(xml.StartElement); element.Name.Local {
		case "testsuite", "testsuites": // Node.js puts tests straight into the second.
			f.hasSuite = true
		case "testcase":
			t, err := f.readTest(element)
			if err != nil {
				return err
			}
			f.count(t)
		}
	}
}

func (f *junitFile) readTest(start xml.StartElement) (*test, error) {
	t := &test{
		name: attribute(start, "name"), class: attribute(start, "classname"),
		file: attribute(start, "file"), line: attribute(start, "line"),
	}
	var into *excerpt
	for depth := 1; depth > 0; {
		token, err := f.decoder.Token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth == 2 {
				into = t.enter(token)
			}
		case xml.EndElement:
			if depth--; depth == 1 {
				into = nil
			}
		case xml.CharData:
			if into != nil {
				into.add(token)
			}
		}
	}
	return t, nil
}

// enter takes a child of the <testcase>, and returns where its text goes.
func (t *test) enter(child xml.StartElement) *excerpt {
	switch child.Name.Local {
	case "skipped":
		t.isSkipped = true
	case "failure", "error":
		t.isFailed, t.message = true, cmp.Or(t.message, attribute(child, "message"))
		return &t.body
	case "system-out", "system-err":
		return &t.printed
	}
	return nil
}

func attribute(element xml.StartElement, name string) string {
	for _, each := range element.Attr {
		if each.Name.Local == name {
			// Node.js escapes a quote twice.
			return strings.ReplaceAll(each.Value, "&quot;", `"`)
		}
	}
	return ""
}

func (f *junitFile) count(t *test) {
	switch {
	case t.isSkipped: // Node.js gives a todo test a failure too, which fails nothing.
		f.Tests.Skipped++
	case !t.isFailed:
		f.Tests.Passed++
	default:
		f.addFailure(t)
	}
}

func (f *junitFile) addFailure(t *test) {
	idOf := func(name string) testID { return testID(maphash.Comparable(f.seed, [2]string{t.class, name})) }
	output := withoutFrame(plain(t.body.String()))
	if at := strings.LastIndexByte(t.name, '/'); at > 0 {
		f.parents[idOf(t.name[:at])] = true
	}
	if output == "" {
		f.silent[idOf(t.name)]++
		output = withoutFrame(plain(t.printed.String()))
	}
	// Some of these may yet turn out to be silent parents.
	if f.Tests.Failed++; len(f.Findings) < 2*MaxFindings {
		f.Findings, f.ids = append(f.Findings, t.describe(output, f.place)), append(f.ids, idOf(t.name))
	}
}

func (f *junitFile) dropSilentParents() {
	for id := range f.parents {
		f.Tests.Failed -= f.silent[id]
	}
	var kept []result.Diagnostic
	for i, id := range f.ids {
		if !f.parents[id] || f.silent[id] == 0 {
			kept = append(kept, f.Findings[i])
		}
	}
	f.Findings, f.lacksCause = kept, slices.ContainsFunc(kept, lacksCause)
}

// lacksCause finds a failure whose reason is only in the log: one with no words, a file that Node.js could not load,
// and a package that Go could not build.
func lacksCause(d result.Diagnostic) bool {
	if d.Message == d.Test || strings.HasPrefix(d.Output, "[Error: test failed]") {
		return true
	}
	isUnbuilt := strings.HasSuffix(d.Output, " [build failed]") || strings.HasSuffix(d.Output, " [setup failed]")
	return isUnbuilt && d.Line == 0
}

// withoutFrame drops the lines that go test puts around what a test printed.
func withoutFrame(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		trimmed := strings.TrimSpace(line)
		if !strings.HasPrefix(trimmed, "=== ") && !strings.HasPrefix(trimmed, "--- FAIL: ") {
			kept.WriteString(line)
		}
	}
	return strings.TrimRight(strings.TrimLeft(kept.String(), "\n"), " \t\n")
}

func plain(s string) string { return text.Plain(strings.ReplaceAll(s, string(escapeSymbol), "\x1b")) }

func (t *test) describe(output string, place Place) result.Diagnostic {
	name := firstLine(plain(cmp.Or(t.name, t.class, "a test with no name")))
	d := result.Diagnostic{Level: result.Error, Test: name, Output: shorten(output)}
	// The class is a file to vitest, and the import path of a folder to gotestsum.
	dirs := append([]string{place.Dir}, runner.FoldersOfPackage(t.class)...)
	if d.Path, d.Line, d.Column = runner.Locate(output, place.Root, dirs); d.Path == "" {
		d.Path, _ = runner.InWorktree(cmp.Or(t.file, t.class), place.Root, dirs[:1])
		d.Line, _ = strconv.Atoi(t.line)
	}
	reason := plain(t.message)
	if reason == "" || reason == "Failed" {
		reason = output
	}
	d.Message = strings.TrimSuffix(d.Test+": "+firstLine(reason), ": ")
	return d
}

// An excerpt is both ends of a text that comes in pieces.
type excerpt struct {
	head, tail []byte
	isCut      bool
}

func (e *excerpt) add(piece []byte) {
	const kept = 8 << 10
	room := min(kept-len(e.head), len(piece))
	e.head, e.tail = append(e.head, piece[:room]...), append(e.tail, piece[room:]...)
	if extra := len(e.tail) - kept; extra > 0 {
		e.tail, e.isCut = e.tail[:copy(e.tail, e.tail[extra:])], true
	}
}

func (e *excerpt) String() string {
	if e.isCut {
		return strings.ToValidUTF8(string(e.head)+"\n[…]\n"+string(e.tail), "")
	}
	return string(e.head) + string(e.tail)
}

func firstLine(s string) string {
	const mostBytes = 300
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	if len(line) > mostBytes {
		return strings.ToValidUTF8(line[:mostBytes], "") + "…"
	}
	return strings.Clone(line) // The rest need not be kept.
}

// shorten keeps both ends, since tools say what went wrong at one or the other.
func shorten(output string) string {
	const half = 1 << 10
	if len(output) <= 2*half {
		return output
	}
	return strings.ToValidUTF8(output[:half]+"\n[…]\n"+output[len(output)-half:], "")
}
