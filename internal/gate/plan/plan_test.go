package plan

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gittest"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
)

func planWith(t testing.TB, s *Snapshot, stored cache.Cache, err error) *Plan {
	t.Helper()
	var p *Plan
	if err == nil {
		p, err = Make(t.Context(), s, Options{Goal: Goal{Command: Done}, Cache: stored, Review: &weakening.Review{}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// keysAt returns the jobs' keys on a commit, or with none on the working tree.
func keysAt(t *testing.T, r gittest.Repo, commit git.ID) (keys []key.Key) {
	t.Helper()
	p, err := project.Open(t.Context(), r.Dir)
	r.Check(err)
	var s *Snapshot
	if commit == "" {
		s, err = Scan(t.Context(), p, ScanOptions{})
	} else {
		s, err = ScanCommit(t.Context(), p, commit, "")
	}
	for _, node := range planWith(t, s, &fakeCache{}, err).Nodes {
		keys = append(keys, node.Key)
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

func planFor(t *testing.T, source string, stored cache.Cache) *Plan {
	t.Helper()
	parsed, err := config.Parse([]byte(source))
	s := &Snapshot{Project: &project.Project{Repo: &git.Repo{}}, Config: parsed}
	return planWith(t, s.WithTree(&snapshot.Tree{Files: []snapshot.File{{Path: "a"}}}), stored, err)
}

// fakeCache has a pass for some keys, and counts the questions.
type fakeCache struct {
	keys    []key.Key
	lookups int
}

func (c *fakeCache) Lookup(_ context.Context, keys []key.Key) map[key.Key]cache.Pass {
	c.lookups++
	passes := map[key.Key]cache.Pass{}
	for _, k := range keys {
		if slices.Contains(c.keys, k) {
			passes[k] = cache.Pass{Key: k}
		}
	}
	return passes
}

func TestTheCacheIsAskedOnceAndAJobThatRunsBringsItsNeeds(t *testing.T) {
	const source = "[jobs]\nbuild = 'b'\ntest = 't'\nlint = { run = 'l', needs = [] }\n"
	first, stored := planFor(t, source, &fakeCache{}), &fakeCache{}
	for _, name := range []string{"build", "lint"} {
		stored.keys = append(stored.keys, first.Node(config.JobID{Name: name}).Key)
	}
	second := planFor(t, source, stored)
	for name, want := range map[string]Action{"build": Run, "test": Run, "lint": Replay} {
		if got := second.Node(config.JobID{Name: name}).Action; got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
	if stored.lookups != 1 {
		t.Errorf("the cache was asked %d times", stored.lookups)
	}
}

func TestSpellingOutTheUsualNeedsChangesNoKey(t *testing.T) {
	test := config.JobID{Name: "test"}
	keyWith := func(needs string) key.Key {
		return planFor(t, "[jobs]\nbuild = 'b'\n[jobs.test]\nrun = 't'\n"+needs, &fakeCache{}).Node(test).Key
	}
	if keyWith("") != keyWith("needs = ['jobs.build']") || keyWith("") == keyWith("needs = []") {
		t.Error("the key does not follow what the job needs")
	}
}

// BenchmarkKeys works out every key on 50,000 files in 100 folders.
func BenchmarkKeys(b *testing.B) {
	tree := &snapshot.Tree{}
	for i := range 50_000 {
		name := fmt.Sprintf("pkg%02d/dir%02d/file%d.x%02d", i/500, i/10%50, i%10, i%100)
		tree.Files = append(tree.Files, snapshot.File{Path: name, ID: git.RawID(fmt.Sprintf("%020d", i)), Mode: git.ModeFile, Indexed: true})
	}
	for _, shape := range []struct{ name, inputs string }{
		{"own-folder", `"pkg%02d/**"`},
		{"own-folder-and-all-shared", `"pkg%02d/**", "**/file*"`},
		{"own-extension", `"*.x%02d"`},
		{"all-but-own-folder", `"/*", "!/pkg%02d"`},
	} {
		for _, jobs := range []int{1, 100} {
			source := "[jobs]\n"
			for i := range jobs {
				source += fmt.Sprintf("j%d = { stage = 'test', run = 'true', inputs = [%s] }\n", i, fmt.Sprintf(shape.inputs, i))
			}
			parsed, err := config.Parse([]byte(source))
			p := &project.Project{Repo: &git.Repo{}}
			p.Repo.Admin.Common = b.TempDir()
			b.Run(fmt.Sprintf("%s/jobs=%d", shape.name, jobs), func(b *testing.B) {
				for b.Loop() {
					planWith(b, (&Snapshot{Project: p, Config: parsed}).WithTree(tree), &fakeCache{}, err)
				}
			})
		}
	}
}

func TestAPassThatExpiresIsReplayedOnlyWithinItsTime(t *testing.T) {
	const source = "jobs.test = { run = 't', cache = '1h' }"
	node := planFor(t, source, &fakeCache{}).Nodes[0]
	for age, want := range map[time.Duration]Action{time.Minute: Replay, 61 * time.Minute: Run, -time.Hour: Run} {
		p := planFor(t, source, &fakeCache{})
		p.Asked = time.Now()
		if p.decide(node, cache.Pass{Key: node.Key, At: time.Now().Add(-age)}); node.Action != want {
			t.Errorf("a pass that is %v old: got %s, want %s", age, node.Action, want)
		}
	}
}
