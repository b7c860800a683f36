package plan

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gittest"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
)

func planOf(t testing.TB, c *view.Checkout, err error) *Plan {
	t.Helper()
	var p *Plan
	if err == nil {
		options := Options{Goal: graph.Goal{Command: graph.Done}, Asked: time.Now()}
		p, err = Make(t.Context(), c, store.Open(c.Project.Repo.Admin), options)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// planAt is for a commit, or with none for the working tree.
func planAt(t *testing.T, r gittest.Repo, commit git.ID) *Plan {
	t.Helper()
	p, err := project.Open(t.Context(), r.Dir)
	r.Check(err)
	var c *view.Checkout
	if commit == "" {
		c, err = view.Scan(t.Context(), p, view.ScanOptions{})
	} else {
		c, err = view.ScanCommit(t.Context(), p, commit, "")
	}
	return planOf(t, c, err)
}

func keysAt(t *testing.T, r gittest.Repo, commit git.ID) (keys []string) {
	t.Helper()
	p := planAt(t, r, commit)
	for _, node := range p.Nodes {
		keys = append(keys, p.Checkout.Infer.Key(node))
	}
	return keys
}

func TestAWorkingTreeHasTheKeysOfTheCommitMadeFromIt(t *testing.T) {
	for seed, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			random, r := rand.New(rand.NewPCG([]uint64{0, 1}[seed], 0)), gittest.New(t, "--object-format="+format)
			r.Git("config", "core.autocrlf", []string{"true", "input"}[seed])
			r.Git("config", "filter.rot.clean", "tr a-z n-za-m")
			r.Git("config", "filter.rot.smudge", "tr a-z n-za-m")
			r.Write(".gitattributes", "*.crlf text eol=crlf\n*.rot filter=rot -text\n*.id ident\n*.bin binary\n")
			r.Write(config.FileName, `[jobs]
lint = "true"
test = "true"
some = { stage = "check", run = "true", inputs = ["dir/", "*.rot", "!plain"] }
inner = { stage = "check", run = "true", inputs = ["sub/file"] }
[scopes.docs]
paths = ["*.id"]
neutral = true`)
			r.Git("init", "--quiet", "--object-format="+format, "sub")
			r.At("sub").Commit("Start")
			last := r.Commit("Start")
			for round := range 12 {
				for range 4 {
					changeAtRandom(random, r)
				}
				// The index has the new names, and no more: content is read from disk.
				r.Git("add", "--intent-to-add", "--ignore-removal", ".")
				onDisk, before := keysAt(t, r, ""), last
				last = r.Commit("Next")
				if committed := keysAt(t, r, last); !slices.Equal(onDisk, committed) {
					t.Fatalf("round %d: the keys were\n%v\nand the commit's are\n%v\n%s", round, onDisk, committed, r.Git("show", "--raw"))
				}
				if differs := r.Git("diff", "--raw", string(before)) != ""; differs == (onDisk[0] == keysAt(t, r, before)[0]) {
					t.Fatalf("round %d: the key does not follow the content\n%s", round, r.Git("show", "--raw"))
				}
			}
		})
	}
}

func changeAtRandom(random *rand.Rand, r gittest.Repo) {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	name := pick("", "dir/") + pick("plain", "a.crlf", "b.rot", "c.id", "d.bin", "é \"b\"\n.json")
	switch random.IntN(8) {
	case 0:
		_ = os.Remove(r.Path(name))
	case 1:
		_ = os.Chmod(r.Path(name), 0o755)
	case 2:
		_ = os.Remove(r.Path(name))
		_ = os.Symlink(pick("nowhere", "/"), r.Path(name))
	case 3:
		r.Write("sub/file", pick("one", "two"))
		r.At("sub").Commit("Inner")
	default:
		_ = os.Remove(r.Path(name))
		word, lineEnd := pick("text", "$Id$", "$Id: 12 $", "\x00"), pick("\n", "\r\n")
		if strings.HasSuffix(name, ".id") {
			// Bytes that no checkout would restore rightly get a key of their own.
			word, lineEnd = "$Id$", "\n"
		}
		r.Write(name, strings.Repeat(word+lineEnd, random.IntN(3)))
	}
}

func repoWith(t *testing.T, source string) gittest.Repo {
	t.Helper()
	r := gittest.New(t)
	r.Write(config.FileName, source)
	r.Write("a", "1")
	r.Commit("Start")
	return r
}

// pass stores a result of a job that read the file a, after edit has had its say.
func pass(t *testing.T, p *Plan, name string, edit func(*store.Result)) {
	t.Helper()
	node := p.Node(name)
	j := p.View(node)
	r := &store.Result{Name: name, Outcome: result.OK, At: time.Now(), IsWhole: true, Product: "nothing"}
	r.Facts = j.Required(fact.Set{}).With(j.Now(fact.File, "a"))
	edit(r)
	r.ID = store.IDOf(r.Facts)
	if err := p.Store.Put(t.Context(), r, r.HasFactsOf); err != nil {
		t.Fatal(err)
	}
	p.End(node, r)
}

func actions(p *Plan) map[string]Action {
	forecast, all := p.Forecast(), map[string]Action{}
	for _, node := range p.Nodes {
		all[node.Job.Name()] = forecast.Of(node).Action
	}
	return all
}

func TestAJobThatRunsBringsOnlyTheNeedsWhoseFilesAreUnknown(t *testing.T) {
	for isWhole, want := range map[bool]Action{true: Replay, false: Run} {
		r := repoWith(t, "[jobs]\nbuild = 'true'\ntest = 'true'\nlint = { run = 'true', needs = [] }\n")
		first := planAt(t, r, "")
		pass(t, first, "build", func(r *store.Result) { r.IsWhole = isWhole })
		pass(t, first, "lint", func(*store.Result) {})
		if got := actions(planAt(t, r, "")); !maps.Equal(got, map[string]Action{"build": want, "test": Run, "lint": Replay}) {
			t.Errorf("with a build that is whole (%t): %v", isWhole, got)
		}
	}
}

func TestAJobIsDecidedByWhatItsNeedMade(t *testing.T) {
	r := repoWith(t, "[jobs]\nbuild = 'true'\ntest = { run = 'true', needs = ['build'] }\n")
	first := planAt(t, r, "")
	pass(t, first, "build", func(r *store.Result) { r.Product = "one" })
	pass(t, first, "test", func(*store.Result) {})
	for product, want := range map[string]Action{"one": Replay, "two": Run} {
		p := planAt(t, r, "")
		p.End(p.Node("build"), &store.Result{ID: "another run", IsWhole: true, Product: product})
		if got := p.Decide(p.Node("test")).Action; got != want {
			t.Errorf("after a build of %s: %s", product, got)
		}
	}
}

func TestAFactThatDoesNotHoldIsAMiss(t *testing.T) {
	ago := func(age time.Duration) fact.Fact { return view.AgeFact("", time.Now().Add(-age)) }
	for _, c := range []struct {
		fact.Fact
		want Action
	}{
		{ago(time.Minute), Replay},
		{ago(61 * time.Minute), Run},
		{ago(-time.Hour), Run},
		{view.DurationFact(time.Second), Replay},
		{view.DurationFact(time.Minute), Run},
		{fact.Fact{Kind: fact.File, Name: "absent"}, Replay},
		{fact.Fact{Kind: fact.File, Name: config.FileName}, Run},
		{fact.Fact{Kind: fact.Worktree, Name: "x", State: "another"}, Run},
		{fact.Fact{Kind: "of a later release", Name: "x"}, Run},
	} {
		r := repoWith(t, "jobs.test = { run = 'true', cache = '1h', timeout = '10s' }")
		pass(t, planAt(t, r, ""), "test", func(r *store.Result) { r.Facts = r.Facts.With(c.Fact) })
		if got := actions(planAt(t, r, ""))["test"]; got != c.want {
			t.Errorf("%+v: got %s", c.Fact, got)
		}
	}
}
