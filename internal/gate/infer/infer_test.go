package infer

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run"
	"github.com/git-discern/git-discern/internal/state/digests"
)

func sourceOf(t *testing.T, toml string) Source {
	t.Helper()
	parsed, err := config.Parse([]byte(toml))
	if err != nil {
		t.Fatal(err)
	}
	tree := &snapshot.Tree{}
	for _, path := range []string{"README", "src/a.txt", "src/deep/b.txt"} {
		tree.Files = append(tree.Files, snapshot.File{Path: path, ID: git.RawID("id of " + path), Mode: git.ModeFile, Indexed: true})
	}
	return Source{Source: toolchain.Source{Tree: tree, Memo: &digests.Memo{}}, Config: parsed, Env: proc.Env{"TZ=UTC", "OTHER=1"}, Platform: "linux/amd64"}
}

func factsOf(source Source, job *config.Job) fact.Set { return New(source).Job(graph.Alone(job)).Facts }

func differing(a, b fact.Set) (labels []string) {
	for f := range fact.NewSet(append(a.List(), b.List()...)...).All() {
		first, _ := a.Find(f.Kind, f.Name)
		if second, _ := b.Find(f.Kind, f.Name); first != second {
			labels = append(labels, f.Label())
		}
	}
	return labels
}

var update = flag.Bool("update", false, "write testdata/keys.golden anew")

// A change to the golden file voids every stored pass, and makes tools of two
// versions disagree. If that is meant, raise version too.
func TestKeysAreAsTheyWere(t *testing.T) {
	toml, err := os.ReadFile("testdata/keys.toml")
	if err != nil {
		t.Fatal(err)
	}
	source := sourceOf(t, string(toml))
	var got bytes.Buffer
	for _, job := range source.Config.Jobs {
		key := New(source).Key(graph.Alone(job))
		fmt.Fprintf(&got, "== %s %s\n%s", job.Name(), key, define(job, run.NewInvocation(job, nil)))
		for f := range factsOf(source, job).All() {
			fmt.Fprintf(&got, "%s %s: %s\n", f.Kind, f.Name, f.State)
		}
	}
	if *update {
		err = os.WriteFile("testdata/keys.golden", got.Bytes(), 0o644)
	}
	if want, _ := os.ReadFile("testdata/keys.golden"); err != nil || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("the keys are now (%v):\n%s", err, &got)
	}
}

func TestSpellingOutADefaultChangesNoKey(t *testing.T) {
	const test, standard = "[jobs.test]\nrun = 'a'\n", "[standards.n]\nrun = 'a'\ndirection = 'up'\nlimit = 1\n"
	for _, pair := range [][2]string{
		{test, "jobs.test = ['a']"},
		{test, test + "stage = 'test'\ndir = './'\ntimeout = '10m'\ncache = true\nenv = {}\nartifacts = []\nprovides = 'x'"},
		{test, "[gate]\ntimeout = 600\nfail_fast = true\n[worktree.env]\n" + test},
		{test + "env = { A = 1, B = 2 }\nenvironment = ['TZ', 'X']", test + "env = { B = '2', A = '1' }\nenvironment = ['X', 'TZ', 'X']"},
		{standard, standard + "metric = 'n'\nscale = 1.0\nmargin = 0"},
	} {
		a, b := sourceOf(t, pair[0]), sourceOf(t, pair[1])
		if changed := differing(factsOf(a, a.Config.Jobs[0]), factsOf(b, b.Config.Jobs[0])); changed != nil {
			t.Errorf("%v changed with:\n%s", changed, pair[1])
		}
	}
}

// A field that is added to Job fails this test until the key covers it, or it is
// listed as one that cannot change what the job does.
func TestEveryFieldOfAJobIsInItsKey(t *testing.T) {
	exempt := []string{
		"Needs", "Timeout", "Always", // These are facts of their own kinds.
		"AtCommit", "IfScript", "OnDemand", "Observe", // These say when and how it runs.
		"Direction", "Limit", "Margin", // These only judge a measurement.
	}
	source, job := sourceOf(t, ""), &config.Job{Standard: &config.Standard{}}
	var vary func(reflect.Value)
	vary = func(fields reflect.Value) {
		for field, value := range fields.Fields() {
			if field.Name == "Packages" {
				continue // They choose the default inputs, whose digest is in the key.
			}
			before := factsOf(source, job).Digest()
			switch value.Kind() {
			case reflect.Struct, reflect.Pointer:
				vary(reflect.Indirect(value))
				continue
			case reflect.Slice:
				value.Set(reflect.MakeSlice(value.Type(), 1, 1))
			case reflect.String:
				value.SetString("x" + field.Name)
			case reflect.Bool:
				value.SetBool(true)
			default:
				value.Set(reflect.ValueOf(1).Convert(value.Type()))
			}
			if changed := factsOf(source, job).Digest() != before; changed == slices.Contains(exempt, field.Name) {
				t.Errorf("%s: that it changes the key is %v", field.Name, changed)
			}
		}
	}
	vary(reflect.ValueOf(job).Elem())
}

func TestAPassFromAnotherPlatformIsAMissThatIsNamed(t *testing.T) {
	here := sourceOf(t, "jobs.test = 'a'")
	there, job := here, here.Config.Jobs[0]
	there.Platform = "darwin/arm64"
	if !slices.Equal(differing(factsOf(here, job), factsOf(there, job)), []string{Platform}) {
		t.Error("the platform is not told apart")
	}
}

func TestNoTwoListsShareAnEncoding(t *testing.T) {
	seen := map[string][]string{}
	for _, list := range [][]string{nil, {}, {""}, {"", ""}, {"a", "b"}, {"ab"}, {"a,1:b"}, {"a\n"}, {"a", "\n"}} {
		var f fields
		f.list("run", list)
		if other, taken := seen[string(f)]; taken {
			t.Errorf("%q and %q are both %q", list, other, f)
		}
		seen[string(f)] = list
	}
}

func TestAKeyHasNothingOfAVariable(t *testing.T) {
	here := sourceOf(t, "jobs.test = { run = 'echo $OTHER', environment = ['TZ'] }")
	there, job := here, here.Config.Jobs[0]
	there.Env = proc.Env{"TZ=CET", "OTHER=2", "MORE=3"}
	want := []string{"environment MORE", "environment OTHER", "environment TZ"}
	if got := differing(factsOf(here, job), factsOf(there, job)); !slices.Equal(got, want) {
		t.Errorf("%v differ", got)
	}
	if New(here).Key(graph.Alone(job)) != New(there).Key(graph.Alone(job)) {
		t.Error("the key follows a variable")
	}
}
