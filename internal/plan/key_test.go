package plan

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/gittest"
	"github.com/git-discern/git-discern/internal/pattern"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/store"
	"github.com/git-discern/git-discern/internal/treestate"
)

func planOf(t testing.TB, s *Survey, err error) *Plan {
	t.Helper()
	var p *Plan
	if err == nil {
		p, err = s.Plan(Options{Goal: Goal{Command: Done}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// keysAt returns the jobs' keys on a commit, or with none on the working tree.
func keysAt(t *testing.T, r gittest.Repo, commit git.ID) (keys []store.Key) {
	t.Helper()
	p, err := project.Open(t.Context(), r.Dir)
	r.Check(err)
	var survey *Survey
	if commit == "" {
		survey, err = Inspect(t.Context(), p, "")
	} else {
		survey, err = InspectCommit(t.Context(), p, commit, "")
	}
	for _, node := range planOf(t, survey, err).Nodes {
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

func TestADigestDependsOnTheSelectedFilesAlone(t *testing.T) {
	random, tree := rand.New(rand.NewPCG(1, 0)), &treestate.Snapshot{}
	for i := range 2000 {
		tree.Files = append(tree.Files, treestate.File{Path: fmt.Sprintf("d%d/d%d%c%03d", i/700, i/90%8, "./"[i/45%2], i%90)})
	}
	slices.SortFunc(tree.Files, func(a, b treestate.File) int { return strings.Compare(a.Path, b.Path) })
	shared, set, seen := (&Survey{Tree: tree}).files(), pattern.NewSet(len(tree.Files)), map[string]bool{}
	for _, added := range random.Perm(len(tree.Files))[:500] {
		set.Insert(added)
		alone := &treestate.Snapshot{}
		for i := range set.All() {
			alone.Files = append(alone.Files, tree.Files[i])
		}
		sum := shared.digest(set)
		if seen[sum] || sum != (&Survey{Tree: alone}).files().digest(pattern.FullSet(len(alone.Files))) {
			t.Fatalf("wrong digest after adding %s", tree.Files[added].Path)
		}
		seen[sum] = true
	}
}

// A field that is added to Job fails this test until the key covers it.
func TestEveryFieldOfAJobIsInItsKey(t *testing.T) {
	job := &config.Job{Standard: &config.Standard{}}
	context := func() store.Key {
		s := &Survey{Project: &project.Project{Repo: &git.Repo{}}, Config: &config.Config{}, Tree: &treestate.Snapshot{}}
		if got := s.Context(job)[partPlatform]; got != runtime.GOOS+"/"+runtime.GOARCH {
			t.Fatalf("the platform is %q", got)
		}
		return keyOf(s.Context(job))
	}
	var vary func(reflect.Value)
	vary = func(fields reflect.Value) {
		for field, value := range fields.Fields() {
			before := context()
			switch value.Kind() {
			case reflect.Struct, reflect.Pointer:
				vary(reflect.Indirect(value))
				continue
			case reflect.Slice:
				value.Set(reflect.MakeSlice(value.Type(), 1, 1))
			case reflect.String:
				value.SetString("x")
			case reflect.Bool:
				value.SetBool(true)
			default:
				value.Set(reflect.ValueOf(1).Convert(value.Type()))
			}
			judgesOnly := slices.Contains([]string{"Direction", "Limit", "Margin"}, field.Name)
			if changed := context() != before; changed == judgesOnly {
				t.Errorf("%s: that it changes the key is %v", field.Name, changed)
			}
		}
	}
	vary(reflect.ValueOf(job).Elem())
}

func TestAPassFromAnotherPlatformIsAMissThatIsNamed(t *testing.T) {
	here, there := store.Parts{partPlatform: "linux/amd64"}, store.Parts{partPlatform: "darwin/arm64"}
	if keyOf(here) == keyOf(there) || !slices.Equal(changedParts(there, here), []string{"platform"}) {
		t.Error("the platform is not told apart")
	}
}

// BenchmarkKeys works out every key on 50,000 files in 100 folders.
func BenchmarkKeys(b *testing.B) {
	tree := &treestate.Snapshot{}
	for i := range 50_000 {
		name := fmt.Sprintf("pkg%02d/dir%02d/file%d.x%02d", i/500, i/10%50, i%10, i%100)
		tree.Files = append(tree.Files, treestate.File{Path: name, ID: git.RawID(fmt.Sprintf("%020d", i)), Mode: git.ModeFile, Indexed: true})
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
					planOf(b, &Survey{Project: p, Config: parsed, Tree: tree}, err)
				}
			})
		}
	}
}
