package trace

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// The "call" program makes bare calls, with none of the looks that a utility takes first. Each may fail.
func init() {
	calls := map[string]func(a, b string){
		"read":     func(a, _ string) { _, _ = unix.Open(a, unix.O_RDONLY, 0) },
		"update":   func(a, _ string) { _, _ = unix.Open(a, unix.O_RDWR, 0) },
		"claim":    func(a, _ string) { _, _ = unix.Open(a, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600) },
		"lstat":    func(a, _ string) { _, _ = os.Lstat(a) },
		"list":     func(a, _ string) { _, _ = os.ReadDir(a) },
		"mkdir":    func(a, _ string) { _ = unix.Mkdir(a, 0o700) },
		"rmdir":    func(a, _ string) { _ = unix.Rmdir(a) },
		"unlink":   func(a, _ string) { _ = unix.Unlink(a) },
		"chmod":    func(a, _ string) { _ = unix.Chmod(a, 0o700) },
		"truncate": func(a, _ string) { _ = unix.Truncate(a, 0) },
		"rename":   func(a, b string) { _ = unix.Rename(a, b) },
		"link":     func(a, b string) { _ = unix.Link(a, b) },
		"symlink":  func(a, b string) { _ = unix.Symlink(a, b) },
		"exchange": func(a, b string) { _ = unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE) },
		"fchmod": func(a, _ string) {
			file, _ := unix.Open(a, unix.O_RDONLY, 0)
			_ = unix.Fchmod(file, 0o700)
		},
		"readin": func(a, b string) {
			folder, _ := unix.Open(a, unix.O_PATH, 0)
			_, _ = unix.Openat(folder, b, unix.O_RDONLY, 0)
		},
	}
	programs["call"] = func(args []string) error {
		calls[args[0]](args[1], args[len(args)-1])
		return nil
	}
}

const files = `mkdir -p d/e empty; echo a >a; echo b >b; echo f >d/f; ln -s d/e link; ln -s new dangling`

func TestEachUseIsRecorded(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`call read a`:                              "a:Read",
		`test -f a; ! test -e absent`:              "a:Probed absent:Probed",
		`call read no/such/file`:                   "no/such/file:Probed",
		`call read a/b`:                            "a/b:Probed",
		`call read no/../a`:                        "no:Probed",
		`call read link/../f`:                      "d/e:Probed d/f:Read link:Followed",
		`call lstat link`:                          "link:Probed",
		`call lstat link/`:                         "d/e:Probed link:Followed",
		`call list d`:                              "d:Probed+Listed",
		`call readin d f`:                          "d:Probed d/f:Read",
		`cd d; call read f`:                        "d:Probed d/f:Read",
		`call read /proc/self/cwd/a`:               "a:Read",
		`echo >a; call read a`:                     "a:Created",
		`call read a; echo >a`:                     "a:Read+Created",
		`echo >>a; call read a`:                    "a:Read+Modified",
		`echo >d/new; call chmod d/new`:            "d:Needed d/new:Created",
		`echo >dangling`:                           "dangling:Followed new:Created",
		`call update a; call update absent`:        "a:Read+Modified absent:Probed",
		`call claim a; call claim new`:             "a:Probed new:Created",
		`call claim no/new; call mkdir d`:          "d:Probed no/new:Probed",
		`call mkdir new/; call list new`:           "new:Created",
		`call chmod a; call fchmod b`:              "a:Modified b:Read+Modified",
		`call truncate a`:                          "a:Created",
		`call unlink a; ! test -e a`:               "a:Removed",
		`call unlink d; call unlink absent`:        "absent:Probed d:Probed",
		`call rmdir d; call rmdir empty`:           "d:Listed empty:Listed+Removed",
		`call rename a b`:                          "a:Read+Removed b:Created",
		`call rename absent b`:                     "absent:Probed b:Probed",
		`call rename empty d`:                      "d:Probed empty:Probed",
		`call exchange a b`:                        "a:Read+Created+Removed b:Read+Created+Removed",
		`call link a new`:                          "a:Read new:Created",
		`call symlink a new; call read new`:        "a:Read new:Created",
		`call mkdir t; echo >t/x; call rename t u`: "t:Created+Removed t/x:Created+Removed u:Created u/x:Created",

		`call rename d g`: "d:Listed+Removed d/e:Listed+Removed d/f:Read+Removed g:Created g/e:Created g/f:Created",
		`call read link/x; call unlink link; call symlink d link; call read link/f`: "d/e/x:Probed d/f:Read " +
			"link:Followed+Created+Removed",
	} {
		s := newSite(t, files)
		var written []string
		s.options.OnWrite = func(path string) { written = append(written, path) }
		seen := s.watch(`call() { "$SELF" call "$@"; }; ` + script)
		if got := s.uses(seen.Paths); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
		for path, access := range seen.Paths {
			if i := slices.Index(written, path); access.Unsteady || (i >= 0) != (access.Use&Writes != 0) {
				t.Errorf("%s: %s is %+v, and OnWrite got %q", script, path, access, written)
			}
		}
		if count := len(written); len(slices.Compact(slices.Sorted(slices.Values(written)))) != count {
			t.Errorf("%s: OnWrite got %q", script, written)
		}
	}
}

func TestWhatWasThereIsKept(t *testing.T) {
	t.Parallel()
	s := newSite(t, `echo read >read; echo kept >kept; echo lost >lost; chmod 640 read`)
	before, _ := os.Lstat(s.dir + "/read")
	seen := s.watch(`cat read >/dev/null; echo more >read; echo more >>kept; echo more >lost; echo new >new`)
	for name, content := range map[string]string{"read": "read\n", "kept": "kept\n", "lost": "", "new": ""} {
		access := seen.Paths[s.dir+"/"+name]
		hasDigest := access.Digest != nil
		isRight := hasDigest && *access.Digest == sha256.Sum256([]byte(content))
		if hasDigest != (content != "") || hasDigest != isRight {
			t.Errorf("%s: %+v", name, access)
		}
	}
	if got := seen.Paths[s.dir+"/read"].Before; got != stateOf(before) || got.Mode != 0o640 {
		t.Errorf("read was %+v", got)
	}
	if got := seen.Paths[s.dir+"/new"].Before; got.Exists {
		t.Errorf("new was %+v", got)
	}
}

func TestAJobDependsOnAbsenceIfItReadsBack(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	seen := s.watch(`mkdir -p listed unlisted; echo >>log; echo >fresh; ls listed; cat log fresh >/dev/null`)
	for name, want := range map[string]bool{"listed": true, "log": true, "unlisted": false, "fresh": false} {
		if got := seen.Paths[s.dir+"/"+name].ReadBack; got != want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestAnothersChangeIsUnsteady(t *testing.T) {
	t.Parallel()
	s := newSite(t, `mkfifo looked changed; touch goes stays edited`)
	const look = `for name in comes goes stays edited; do test -e $name || :; done; `
	end := s.start(t.Context(), look+`: >looked; : <changed; `+look+`echo >edited`)
	s.drain("looked")
	s.plain(`touch comes; rm goes; echo more >edited; : >changed`)
	seen, err := end()
	for name, want := range map[string]bool{"comes": true, "goes": true, "edited": true, "stays": false} {
		if got := seen.Paths[s.dir+"/"+name].Unsteady; err != nil || got != want {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestInterpretersAreExecuted(t *testing.T) {
	t.Parallel()
	s := newSite(t, `cp /bin/sh shell; ln -s shell link; echo "#! $PWD/link -e" >tool; chmod +x tool; touch plain`)
	seen := s.watch(`PATH=$PWD/no:$PWD:$PATH env tool one "t w o"; ! ./plain 2>/dev/null`)
	want := "link:Followed no/env:Probed no/tool:Probed plain:Probed shell:Executed tool:Read+Executed"
	if got := s.uses(seen.Paths); got != "env:Probed "+want {
		t.Errorf("got %s", got)
	}
	tool := seen.Programs[len(seen.Programs)-1]
	if tool.Program != s.dir+"/tool" || filepath.Base(tool.StartedBy) != "env" {
		t.Errorf("the last program is %+v", tool)
	}
	if !slices.Equal(tool.Args, []string{"tool", "one", "t w o"}) || tool.Dir != s.dir {
		t.Errorf("the last program is %+v", tool)
	}
	mapped, _ := os.Create(s.dir + "/maps")
	defer mapped.Close()
	seen = s.watch(`cat /proc/self/maps >maps`)
	maps, _ := os.ReadFile(mapped.Name())
	for field := range strings.FieldsSeq(string(maps)) {
		if strings.Contains(field, "/ld-") && seen.Paths[field].Use&Executed == 0 {
			t.Errorf("the loader %s is not executed", field)
		}
	}
}

func TestASubtreeKeepsItsReadsApart(t *testing.T) {
	t.Parallel()
	s := newSite(t, files+`; printf '#!/bin/sh\n(cat a; sh -c "cat d/f") >"$1"' >tool; chmod +x tool`)
	s.options.Apart = func(c Command) bool { return c.Program == s.dir+"/tool" }
	seen := s.watch(`./tool out; cat b >/dev/null`)
	if got := s.uses(seen.Paths); got != "b:Read out:Created tool:Executed" || len(seen.Apart) != 1 {
		t.Fatalf("got %s, and %d subtrees", got, len(seen.Apart))
	}
	if got := s.uses(seen.Apart[0].Paths); got != "a:Read d/f:Read tool:Read" {
		t.Errorf("apart: %s", got)
	}
}

func TestASkippedFolderIsOnlyPassedThrough(t *testing.T) {
	t.Parallel()
	s := newSite(t, files+`; ln -s ../a d/out`)
	s.options.Skip = &Folders{}
	s.options.Skip.Add(s.dir + "/d")
	seen := s.watch(`cat d/f d/out >d/new; "$SELF" call rename d/new moved`)
	if got := s.uses(seen.Paths); got != "a:Read moved:Created" {
		t.Errorf("got %s", got)
	}
	for path := range seen.Paths {
		if strings.HasPrefix(path, "/proc/") || path == "/dev/null" {
			t.Errorf("%s is recorded", path)
		}
	}
}

func TestPastTheLimitOnlyWritesAreKept(t *testing.T) {
	t.Parallel()
	s := newSite(t, files)
	w := New(Options{})
	w.record.room = 0
	err := w.Run(t.Context(), s.script(`cat a >d/e/new`))
	seen := w.Finish(t.Context())
	if got := s.uses(seen.Paths); err != nil || got != "d/e/new:Created" {
		t.Errorf("got %s, %v", got, err)
	}
	if !slices.Equal(seen.Gaps, []string{"it used more than 300000 paths"}) {
		t.Errorf("gaps: %q", seen.Gaps)
	}
}
