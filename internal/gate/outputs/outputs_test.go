package outputs

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/record/recordtest"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

type gitignore struct{ pattern.List }

func (g gitignore) Ignores(path string, isDir bool) bool {
	return g.Matches(path) || selects(g.List, path, isDir)
}

func newSet(t *testing.T, ignored string, patterns ...string) *Set {
	admin := adminstate.Dirs{Worktree: t.TempDir(), Common: t.TempDir()}
	declared := Declaration{
		Job: "build", Patterns: patterns, IsApart: func(dir string) bool { return dir == "nested" },
		NewIgnorer: func() Ignorer { return gitignore{pattern.Compile(strings.Fields(ignored))} },
		Handles:    func() []string { return nil },
	}
	made := OpenRecord(admin, disk.In(t.TempDir(), digests.Open(admin)), []string{"build"})
	return New(declared, made, blobs.Open(admin, 1<<30))
}

func endStoring(t *testing.T, run *Run) Wanted {
	c := run.End(t.Context(), Ending{Stores: true})
	return Wanted{Made: c.Made, Manifest: c.Manifest}
}

// files are contents by path: "->" begins a symlink's, "#!" an executable's, and "/" is an empty folder.
type files map[string]string

func (all files) write(t *testing.T, root string) {
	t.Helper()
	for name, content := range all {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch target, isLink := strings.CutPrefix(content, "->"); {
		case isLink:
			err = errors.Join(err, os.Symlink(target, path))
		case content == "/":
			err = errors.Join(err, os.Mkdir(path, 0o755))
		case strings.HasPrefix(content, "#!"):
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o755))
		default:
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func filesAt(root string) files {
	all := files{}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, found fs.DirEntry, _ error) error {
		delete(all, filepath.Dir(name))
		path := filepath.Join(root, name)
		info, _ := found.Info()
		content, _ := os.ReadFile(path)
		switch target, err := os.Readlink(path); {
		case err == nil:
			all[name] = "->" + target
		case found.IsDir():
			all[name] = "/"
		case info.Mode()&0o100 != 0 != bytes.HasPrefix(content, []byte("#!")):
			all[name] = "the wrong mode"
		default:
			all[name] = string(content)
		}
		return nil
	})
	delete(all, ".")
	return all
}

// randomBuild uses few names, so that one is a file in one build, and a folder or a symlink in the next.
func randomBuild(random *rand.Rand) files {
	build := files{}
	var fill func(dir string, depth int)
	fill = func(dir string, depth int) {
		for _, name := range []string{"/a", "/b", "/a.b"} {
			if kinds := []string{"one", "two", "", "#!", "->a", "->.", "/"}; random.IntN(3) == 0 && depth > 0 {
				fill(dir+name, depth-1)
			} else if random.IntN(4) > 0 {
				build[dir+name] = kinds[random.IntN(len(kinds))]
			}
		}
	}
	fill("dist", 2)
	build["dist/always"] = "there"
	return build
}

func TestAnyBuildGivesWayToAnyOther(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 2)), newSet(t, "dist/", "dist/")
	var builds []files
	var manifests []Wanted
	for range 12 {
		build, run := randomBuild(random), s.Begin(false)
		build.write(t, s.files.Root)
		captured := endStoring(t, run)
		if got := filesAt(s.files.Root); !maps.Equal(got, build) || !captured.Manifest.IsValid() {
			t.Fatalf("a run of %v left %v, and %+v", build, got, captured)
		}
		builds, manifests = append(builds, build), append(manifests, captured)
	}
	for range 100 {
		before, i := filesAt(s.files.Root), random.IntN(len(builds))
		done, err := s.Restore(t.Context(), manifests[i])
		if got := filesAt(s.files.Root); err != nil || !maps.Equal(got, builds[i]) {
			t.Fatalf("from %v, a restore of %v left %v: %v", before, builds[i], got, err)
		}
		differing := maps.Clone(builds[i])
		maps.DeleteFunc(differing, func(name, content string) bool {
			was, existed := before[name]
			return content == "/" || existed && was == content
		})
		if isInPlace, err := s.Check(manifests[i], true); done.Files != len(differing) || !isInPlace {
			t.Fatalf("it wrote %d files for %v, and they are in place: %t, %v", done.Files, differing, isInPlace, err)
		}
	}
}

func TestWhatAPatternReaches(t *testing.T) {
	disk := files{}
	for name := range strings.FieldsSeq(`dist/a web/dist/a web/a.o build/x/a.o build/cache/a nested/dist/a
		node_modules/x/dist/a node_modules/.prisma/a sub/.git sub/dist/a gen/a.o gen/node_modules/a`) {
		disk[name] = ""
	}
	for patterns, want := range map[string]string{
		"dist/": "dist/a web/dist/a", "/dist": "dist/a", "**/dist/**": "dist/a web/dist/a", "*/dist/a": "web/dist/a",
		"*.o": "gen/a.o web/a.o", "build/**/*.o": "build/x/a.o", "build/* !build/cache/": "build/x/a.o",
		"node_modules/.prisma/": "node_modules/.prisma/a", "gen/": "gen/a.o", "/{dist,build}/{a,x}": "build/x/a.o dist/a",
	} {
		s := newSet(t, "dist/ /build/ node_modules/ *.o", strings.Fields(patterns)...)
		disk.write(t, s.files.Root)
		onDisk, err := s.find()
		var got []string
		for _, e := range onDisk.ignored {
			if got = append(got, e.path); !s.newView().isDeclared(e.path, false) {
				t.Errorf("%s finds %s, and would not restore it", patterns, e.path)
			}
		}
		if err != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s finds %q, want %s: %v", patterns, got, want, err)
		}
	}
}

func TestAStoredManifestWritesOnlyOutputs(t *testing.T) {
	for _, name := range []blobs.Name{"src/main.go", "node_modules/x/dist/a", ".env", "link/dist/a", "link/a"} {
		s := newSet(t, "dist/ node_modules/ .env /link", "dist/", "link/a")
		before := files{"link": "->src", "src/kept": "kept"}
		before.write(t, s.files.Root)
		manifest := blobs.Manifest{Files: []blobs.File{{Path: name, Link: "anywhere"}}}
		encoded, _ := manifest.Encode()
		want := Wanted{Made: FactsOf(manifest), Manifest: blobs.DigestOf(encoded), IsShared: true}
		if err := s.store.Add(t.Context(), encoded, nil); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Restore(t.Context(), want); err == nil || !maps.Equal(filesAt(s.files.Root), before) {
			t.Errorf("restoring %s gave %v, and left %v", name, err, filesAt(s.files.Root))
		}
	}
}

func TestTheWorktreesPathIsFoundAcrossWrites(t *testing.T) {
	const content = "see /srv/tree/src"
	for size := 1; size <= len(content); size++ {
		found, absent := newSearch([]string{"/other", "/srv/tree"}), newSearch([]string{"/srv/src"})
		for piece := range slices.Chunk([]byte(content), size) {
			_, _ = found.Write(piece)
			_, _ = absent.Write(piece)
		}
		if found.found != 1 || absent.found != -1 {
			t.Errorf("in pieces of %d: %d and %d", size, found.found, absent.found)
		}
	}
}

func TestAFileMadeDuringARestoreStays(t *testing.T) {
	for _, name := range []string{"dist/a", "dist/sub/a"} {
		s := newSet(t, "dist/", "dist/")
		run := s.Begin(false)
		files{name: "built"}.write(t, s.files.Root)
		manifest, _ := s.store.Manifest(endStoring(t, run).Manifest)
		s.Begin(false)
		dirs := folders{root: s.files.Root}
		defer dirs.close()
		w := writer{view: s.newView(), dirs: &dirs}
		// The writer has chosen its way by the time that the user's file appears.
		w.filling, w.dir = w.outermostMissing(filepath.Dir(name)), filepath.Dir(name)
		w.aside = "dist/" + s.asideName
		mine := files{name: "mine"}
		mine.write(t, s.files.Root)
		folder := fact.Fact{Kind: fact.File, Name: "dist/sub", State: fact.IsFolder}
		s.record.Claim(s.Job, append(FactsOf(manifest).List(), folder))
		err := w.writeAll(t.Context(), manifest.Files)
		if s.removeUnfinished(); err == nil || !maps.Equal(filesAt(s.files.Root), mine) {
			t.Errorf("restoring %s gave %v, and left %v", name, err, filesAt(s.files.Root))
		}
	}
}

func TestWhatAKilledRestoreLeftIsRemoved(t *testing.T) {
	s, build := newSet(t, "dist/", "dist/"), files{"dist/sub/a": "built"}
	run := s.Begin(false)
	build.write(t, s.files.Root)
	manifest := endStoring(t, run)
	s.Begin(false)
	s.record.Claim(s.Job, append(manifest.Made.List(), s.missingFolders([]blobs.File{{Path: "dist/sub/a"}})...))
	aside := "dist/" + s.asideName
	files{aside + "/a": "bu", aside + "/empty": "/"}.write(t, s.files.Root)
	if _, err := s.Restore(t.Context(), manifest); err != nil || !maps.Equal(filesAt(s.files.Root), build) {
		t.Errorf("the next restore gave %v, and left %v", err, filesAt(s.files.Root))
	}
}

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[storedList](t, "state/made-outputs/*/*", "manifest", "stamp")
}

func TestAFolderThatWasGivenStays(t *testing.T) {
	s := newSet(t, "dist/ out/", "dist/", "out/")
	files{"dist": "/"}.write(t, s.files.Root)
	for range 3 {
		run := s.Begin(false)
		if got := filesAt(s.files.Root); !maps.Equal(got, files{"dist": "/"}) {
			t.Fatalf("the job began with %v", got)
		}
		files{"dist/sub/a": "", "out/b": ""}.write(t, s.files.Root)
		endStoring(t, run)
	}
}
