package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/git-discern/git-discern/internal/base/result"
)

const plainSpelling = `[gate]
timeout = 90

[jobs.lint]
run = ["vet"]

[jobs.test]
run = ["a\nb"]
needs = ["lint"]
timeout = 600
`

var spellings = map[string]string{
	"BOM and CRLF": byteOrderMark + strings.ReplaceAll(plainSpelling, "\n", "\r\n"),
	"indented":     strings.NewReplacer("\n", "\n\t  ", " = ", "\t=\t").Replace(plainSpelling),
	"dotted":       "gate.timeout = 9_0\njobs.lint = 'vet'\njobs . \"test\".run = \"a\\nb\"\njobs.test.needs = 'jobs.lint'\njobs.test.timeout = '10m'",
	"inline":       `jobs = { lint = ["vet",], test = { run = "a\nb", needs = "lint", timeout = 6e2 } }` + "\ngate = { timeout = '1m30s' } # last",
	"multi-line":   "[jobs]\r\nlint = 'vet'\r\n[jobs.test]\r\nrun = '''\r\na\r\nb'''\r\nneeds = [\r\n'lint', # why\r\n]\r\ntimeout = '600'\r\n[gate]\r\ntimeout = 90",
	"labelled":     plainSpelling + "provides = 'tests'\npreview = true\npreviewable = false\nlinguist_generated = true\n",
}

func mustParse(t *testing.T, source string) *Config {
	t.Helper()
	c, err := Parse([]byte(source))
	if err != nil {
		t.Fatalf("%q: %v", source, err)
	}
	c.Source = nil
	return c
}

func TestEverySpellingReadsTheSame(t *testing.T) {
	want := mustParse(t, plainSpelling)
	lint := Job{ID: JobID{Name: "lint"}, Kind: PlainJob, Stage: Check, Run: []string{"vet"}, Timeout: 90 * time.Second}
	lint.Share, lint.AtCommit, lint.Observe = true, true, true
	if got := want.Job("jobs.lint"); !reflect.DeepEqual(*got, lint) || want.Job("test").Timeout != 10*time.Minute {
		t.Fatalf("lint is %+v", got)
	}
	for name, source := range spellings {
		if got := mustParse(t, source); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

// mistakes maps a source to the place and a part of the message of its first error.
var mistakes = map[string]string{
	"[jobs]\ntest = go test":                         "2:8 in quotes",
	"[jobs]\ntest = true":                            "2:8 found a boolean",
	"[jobs]\ntest = \"open\n":                        "2:13 ",
	"[jobs]\ntest = “go test”":                       "2:8 curly quotes",
	"[jobs]\ntest = \"go test”\n":                    "2:17 curly quotes",
	"[jobs]\ntest\u00a0= 'x'":                        "2:5 no-break space",
	"[jobs]\rtest = 'x'\r":                           "1:7 carriage return",
	"```toml\n[jobs]":                                "1:1 Markdown",
	"a = 1\n=======\n":                               "2:1 merge-conflict",
	"# caf\xe9":                                      "1:6 not UTF-8",
	"\xff\xfe[\x00":                                  "1:1 UTF-16",
	byteOrderMark + "jobs = { \"é\" = 1, test = 2 }": "1:10 must state its stage",
	"jobs = { test = ['日本', 2] }":                    "1:24 expected a command, found a number",
	"[jobs]\r\ntest = 'a'\r\n  test = 'b'":           "3:3 already defined on line 2",
	"[jobs]\n[jobs]":                                 "2:2 already defined",
	"[[jobs]]\ntest = 'a'":                           "1:3 expected a table",
	"[job]\ntest = 'a'":                              `1:2 did you mean "jobs"`,
	"[Jobs]\ntest = 'a'":                             `1:2 did you mean "jobs"`,
	"test = 'a'":                                     "1:1 under [jobs]",
	"[project]\nlint = 'a'":                          "2:1 under [jobs]",
	"[project.jobs]\ntest = 'a'":                     "1:10 top level",
	"[project]\njobs.test = 'a'":                     "2:1 top level",
	"[repository]\ntrnuk = 'a'":                      `2:1 did you mean "trunk"`,
	"[gate]\ncolour = 1":                             "2:1 expected one of: fail_fast",
	"gate.timeout = -1":                              "1:16 expected seconds",
	"gate.max_parallel = 0":                          "1:21 from 1 to",
	"jobs.test = ' '":                                "1:13 empty string",
	"jobs.test = []":                                 "1:6 empty list",
	`jobs.test = "a\u0000"`:                          "1:13 NUL",
	"[jobs.test]\ndir = 'a'":                         `1:7 expected a key "run"`,
	"[jobs.test]\nrun = 'a'\ndir = '../b'":           "3:7 inside the worktree",
	"[jobs.test]\nrun = 'a'\nenv.A-B = 'c'":          "3:5 not a variable name",
	"[jobs.x]\nrun = 'a'\nstage = 'Check'":           `3:9 did you mean "check"`,
	"[jobs.test]\nrun = 'a'\nneeds = ['nobody']":     "3:10 there is no job",
	"[jobs.test]\nrun = 'a'\nneeds = 'test'":         "3:9 cycle: test → test",
	"jobs.test = 'a'\njobs.build = { run = 'b', needs = 'test' }": "2:35 later stage",
	"[standards.x]\ndirection = 'up'\nlimit = nan\nrun = 'a'":     "3:9 finite",
	"[standards.x]\ndirection = 'up'\nlimit = 1":                  `1:12 either "run" or "producer"`,
}

func TestAMistakeIsPlacedAndNamed(t *testing.T) {
	for source, want := range mistakes {
		_, err := Parse([]byte(source))
		if !result.Is(err, result.InvalidConfig) {
			t.Errorf("%q: %v", source, err)
			continue
		}
		first := result.AsFailure(err).Diagnostics[0]
		if place, part, _ := strings.Cut(want, " "); fmt.Sprint(first.Line, ":", first.Column) != place || !strings.Contains(first.Message, part) {
			t.Errorf("%q: %v; want %s", source, err, want)
		}
	}
}

func TestOtherVersionsKeysGetOneHint(t *testing.T) {
	c := mustParse(t, "[project]\ncolour = 1\n[mcp]\nport = 1\n[jobs]\ntest = 'a'")
	if len(c.Hints) != 1 || !strings.HasSuffix(c.Hints[0], "project.colour, mcp") {
		t.Errorf("hints: %q", c.Hints)
	}
}

func TestInterpolation(t *testing.T) {
	c := mustParse(t, `project.name = "${map.dir}"
jobs.test = { run = "${map.dir} ${project.name} ${HOME} ${a.b} ${x:-${map.dir}} ${", inputs = ["${map.dir}/**", "./src"] }`)
	job := c.Job("test")
	if job.Run[0] != "discern/map/ ${map.dir} ${HOME} ${a.b} ${x:-discern/map/} ${" || !reflect.DeepEqual(job.Inputs, []string{"discern/map/**", "/src"}) {
		t.Errorf("%q, %q", job.Run, job.Inputs)
	}
}

// FuzzParse holds the reader of documents to the TOML library's own decoder.
func FuzzParse(f *testing.F) {
	for _, source := range spellings {
		f.Add(source)
	}
	for source := range mistakes {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		c, err := Parse([]byte(source))
		if err != nil {
			failure := result.AsFailure(err)
			if at := failure.Diagnostics[0]; failure.Code != result.InvalidConfig || at.Column < 1 || at.Line > strings.Count(source, "\n")+1 {
				t.Fatal(err)
			}
		}
		for _, job := range c.Jobs {
			if err == nil && (job.Stage == "" || job.Timeout < 0 || len(job.Run) == 0 && job.Standard == nil) {
				t.Fatalf("accepted %+v", job)
			}
		}
		var found problems
		if toml.Unmarshal([]byte(source), new(any)) == nil && parseDocument([]byte(source), &found) == nil && found.list[0].message != tooDeep {
			t.Fatalf("valid TOML is refused: %v", found.list)
		}
	})
}
