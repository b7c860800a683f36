package findings

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const failedTest = `<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite><testsuite><testcase name="é"><failure message="no">at a.js:3:1
</failure></testcase></testsuite><testcase name="good"/></testsuite></testsuites>`

func read(t *testing.T, content string) (string, error) {
	t.Helper()
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "a.js"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	var r Report
	err := r.add(strings.NewReader(strings.ReplaceAll(content, "ROOT", root)), Place{Root: root})
	var lines []string
	for _, d := range r.Findings {
		lines = append(lines, fmt.Sprintf("%s %s:%d %s", d.Level, d.Path, d.Line, d.Message))
	}
	if r.Tests != nil {
		lines = append(lines, fmt.Sprint(*r.Tests))
	}
	if r.lacksCause {
		lines = append(lines, "see the log")
	}
	return strings.Join(lines, "; "), err
}

func TestJUnitReadsAlikeHoweverItIsSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(failedTest, "UTF-8", "UTF-16", 1))
	for name, content := range map[string]string{
		"plain": failedTest, "BOM": "\ufeff" + failedTest, "CRLF": strings.ReplaceAll(failedTest, "\n", "\r\n"), "UTF-16": wide,
		"Latin-1": strings.NewReplacer("UTF-8", "ISO-8859-1", "é", "\xe9").Replace(failedTest),
		"colours": strings.Replace(failedTest, `"no">at`, "\"\x1b[31mno&#27;[0m\">\x00at", 1),
	} {
		if got, err := read(t, content); got != "error a.js:3 é: no; {1 1 0}" || err != nil {
			t.Errorf("%s: %s (%v)", name, got, err)
		}
	}
}

func TestJUnitIsReadAsRunnersWriteIt(t *testing.T) {
	long := strings.Repeat("é&amp;]]\n", longestPiece)
	for _, c := range []struct{ test, want string }{
		{`name="t"><skipped type="todo"/><failure message="no"/>`, "{0 0 1}"},
		{`name="t"><flakyFailure message="once"><system-out>x</system-out></flakyFailure>`, "{1 0 0}"},
		{"name='a\x01 &amp;quot;b'><failure>\ufffe&#8;]]> &#x1B;[1m& &c; &#xD800;</failure>", "a \"b: ]]> & &c; \ufffd"},
		{`name="a<b>"><error><![CDATA[<x> &lt;]]><!-- a -- b --></error>`, "a<b>: <x> &lt;"},
		{`name="t"><failure/><system-err>printed</system-err>`, "t: printed"},
		{`name="t"><failure message="` + long + `"><![CDATA[` + long + `]]>` + long + `</failure>`, "t: é&]]"},
		{`name="t"><failure/>`, "t; {0 1 0}; see the log"},
		{`name="t"><failure message="m">[Error: test failed] {}</failure>`, "t: m; {0 1 0}; see the log"},
		{`name="t"><failure message="m">FAIL x [build failed]</failure>`, "t: m; {0 1 0}; see the log"},
		{`name="T"><failure>--- FAIL: T</failure></testcase><testcase name="T/a"><failure>no</failure>`, "T/a: no"},
	} {
		got, err := read(t, "<testsuites><testcase "+c.test+"</testcase></testsuites>")
		if got = strings.TrimPrefix(strings.TrimSuffix(got, "; {0 1 0}"), "error :0 "); got != c.want || err != nil {
			t.Errorf("%.100s: %q (%v)", c.test, got, err)
		}
	}
}

func TestALogStaysIfTheReportHasNoCause(t *testing.T) {
	var r Report
	err := r.add(strings.NewReader(`<testsuite><testcase name="t"><failure/></testcase></testsuite>`), Place{})
	if err != nil {
		t.Fatal(err)
	}
	if r.Replaces("SyntaxError") || !r.Replaces("\n") {
		t.Errorf("got %+v", r)
	}
}

func TestSARIFTellsOfWhatStoppedTheTool(t *testing.T) {
	const notified = `"toolConfigurationNotifications": [{"level": "note", "message": {"text": "n"}},
		{"level": "error", "message": {"text": "Parsing error"}, "locations": [{"physicalLocation":
		{"artifactLocation": {"uri": "file://ROOT/a.js"}, "region": {"startLine": 1}}}]}]`
	for invocation, want := range map[string]string{
		`"executionSuccessful": false, ` + notified: "error a.js:1 Parsing error",
		`"executionSuccessful": false`:              "see the log",
		`"executionSuccessful": true`:               "",
	} {
		got, err := read(t, `{"runs": [{"results": null, "invocations": [{`+invocation+`}]}]}`)
		if got != want || err != nil {
			t.Errorf("%s: %q (%v)", invocation, got, err)
		}
	}
}

func TestSARIFFollowsItsStandard(t *testing.T) {
	const log = `{"runs": [null, {"tool": {"driver": {"rules": [{"id": "r", "defaultConfiguration": {"level": "error"}}]}},
		"originalUriBaseIds": {"SRC": {"uri": "file://ROOT/"}}, "artifacts": [{"location": {"uri": "a.js"}}], "results": [%s]}]}`
	const at = `"locations": [{"physicalLocation": {"artifactLocation": %s, "region": {"startLine": 2}}}]`
	for properties, want := range map[string]string{
		`"ruleId": "r"`:                                          "error :0 m (r)",
		`"ruleId": "r", "level": "note"`:                         "warning :0 m (r)",
		`"ruleId": "r", "ruleIndex": -1`:                         "error :0 m (r)",
		`"kind": "pass"`:                                         "",
		`"baselineState": "absent"`:                              "",
		`"suppressions": [{"kind": "in"}]`:                       "",
		`"suppressions": [{"kind": "in", "status": "rejected"}]`: "warning :0 m",
		fmt.Sprintf(at, `{"index": 0}`):                          "warning a.js:2 m",
		fmt.Sprintf(at, `{"uri": "%61.js", "uriBaseId": "SRC"}`): "warning a.js:2 m",
		fmt.Sprintf(at, `{"uri": "a.js", "index": -1}`):          "warning a.js:2 m",
		fmt.Sprintf(at, `{"uri": "gone.js"}`):                    "warning gone.js:2 m",
	} {
		if got, err := read(t, fmt.Sprintf(log, `{"message": {"text": "m"}, `+properties+"}")); got != want || err != nil {
			t.Errorf("%s: %q (%v)", properties, got, err)
		}
	}
}

func TestWhatIsNoReportIsRefused(t *testing.T) {
	for _, content := range []string{"", "ok 1", "<html></html>", `{"errors": []}`, "[]", failedTest[:120], `{"runs": [`} {
		if got, err := read(t, content); err == nil {
			t.Errorf("%q was read as %q", content, got)
		}
	}
}
