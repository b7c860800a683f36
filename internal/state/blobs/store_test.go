package blobs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/internal/state/record/recordtest"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

func newStore(t *testing.T, limit int64) Store {
	dir := t.TempDir()
	return Open(adminstate.Dirs{Worktree: dir, Common: dir}, limit)
}

// add stores a manifest with a file for each of the contents.
func add(t *testing.T, s Store, contents ...string) (Digest, Manifest, error) {
	var manifest Manifest
	byDigest := map[Digest]string{}
	for i, content := range contents {
		file := File{Path: Name(fmt.Sprintf("dist/%03d", i)), Digest: DigestOf([]byte(content)), Size: int64(len(content))}
		manifest.Files, byDigest[file.Digest] = append(manifest.Files, file), content
	}
	encoded, err := manifest.Encode()
	if err != nil {
		return "", manifest, err
	}
	return DigestOf(encoded), manifest, s.Add(t.Context(), encoded, func(file File) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(byDigest[file.Digest])), nil
	})
}

func mustAdd(t *testing.T, s Store, contents ...string) Digest {
	t.Helper()
	d, _, err := add(t, s, contents...)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func isWhole(s Store, d Digest) bool {
	manifest, err := s.Manifest(d)
	return err == nil && len(s.Missing(manifest.Files)) == 0
}

func sizeOf(s Store) (size int64) {
	for _, folder := range []string{blobsDir, manifestsDir, incomingDir} {
		for entry := range s.list(folder) {
			info, _ := entry.Info()
			size += onDisk(info.Size())
		}
	}
	return size
}

func openFolder(t *testing.T) *os.File {
	dir, err := os.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dir.Close() })
	return dir
}

func TestACopyIsWholeOrAbsent(t *testing.T) {
	large := strings.Repeat("large", bufferSize)
	for i, content := range []string{"", "one", "one", large, large} {
		s, dir := newStore(t, 1<<30), openFolder(t)
		_, manifest, err := add(t, s, content)
		file := manifest.Files[0]
		if file.Executable = true; i%2 == 0 {
			err = errors.Join(err, file.Describe(strings.NewReader(content), io.Discard))
		}
		if err = errors.Join(err, s.CopyTo(dir, "good", file)); err != nil {
			t.Fatal(err)
		}
		copied, _ := os.ReadFile(filepath.Join(dir.Name(), "good"))
		if info, _ := os.Stat(filepath.Join(dir.Name(), "good")); string(copied) != content || info.Mode()&0o100 == 0 {
			t.Errorf("a copy of %d bytes has %d, and the mode %v", len(content), len(copied), info.Mode())
		}

		if err := os.WriteFile(s.path(blobsDir, file.Digest), []byte("x"+strings.TrimSuffix(content, "e")), 0o644); err != nil {
			t.Fatal(err)
		}
		if err := s.CopyTo(dir, "bad", file); !errors.Is(err, ErrDamaged) {
			t.Errorf("copying a damaged blob gave %v", err)
		}
		if _, err := os.Lstat(filepath.Join(dir.Name(), "bad")); !errors.Is(err, fs.ErrNotExist) || len(s.Missing(manifest.Files)) != 1 {
			t.Error("the damaged blob, or its copy, is still there")
		}
	}
}

func TestASourceThatLiesStoresNothing(t *testing.T) {
	s := newStore(t, 1<<30)
	manifest := Manifest{Files: []File{{Path: "a", Digest: DigestOf([]byte("good")), Size: 4}}}
	encoded, _ := manifest.Encode()
	for _, lie := range []string{"evil", "goo", "good and more"} {
		err := s.Add(t.Context(), encoded, func(File) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(lie)), nil })
		if !errors.Is(err, ErrDamaged) || sizeOf(s) != onDisk(int64(len(encoded))) {
			t.Errorf("%q gave %v, and the store has %d bytes", lie, err, sizeOf(s))
		}
	}
}

func TestManifestsKeepAnyName(t *testing.T) {
	manifest := Manifest{Files: []File{{Path: "a\n\"\\b"}, {Path: "caf\xe9/é", Link: "../\xff"}}}
	encoded, err := manifest.Encode()
	decoded, decodeErr := DecodeManifest(encoded)
	if err != nil || decodeErr != nil || !slices.Equal(decoded.Files, manifest.Files) {
		t.Errorf("got %#v, %v, %v", decoded, err, decodeErr)
	}
}

func TestManifestsStayInTheWorktree(t *testing.T) {
	d := DigestOf(nil)
	for _, files := range [][]File{
		{{Path: ""}}, {{Path: "."}}, {{Path: "../x"}}, {{Path: "/x"}}, {{Path: "a/../../x"}}, {{Path: "a//b"}}, {{Path: "a\x00"}},
		{{Path: ".git/config"}}, {{Path: "dist/.GIT"}},
		{{Path: "a", Link: ".."}, {Path: "a-b"}, {Path: "a/x", Digest: d}},
		{{Path: "b"}, {Path: "a"}}, {{Path: "a"}, {Path: "a"}},
		{{Path: "a", Digest: "../usage.json"}}, {{Path: "a", Digest: d, Link: "b"}}, {{Path: "a", Digest: d, Size: -1}},
	} {
		encoded, _ := record.Encode(Manifest{Files: files})
		if _, err := DecodeManifest(encoded); err == nil {
			t.Errorf("%s was accepted", bytes.TrimSpace(encoded))
		}
	}
}

func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	// Each manifest takes a block, and one for its own blob. One more is shared.
	s := newStore(t, 7*4096)
	first, second, third := mustAdd(t, s, "shared", "1"), mustAdd(t, s, "shared", "2"), mustAdd(t, s, "shared", "3")
	s.Touch(first)
	fourth := mustAdd(t, s, "shared", "4")
	if got := []bool{isWhole(s, first), isWhole(s, second), isWhole(s, third), isWhole(s, fourth)}; !slices.Equal(got, []bool{true, false, true, true}) {
		t.Errorf("whole: %v", got)
	}
	if _, _, err := add(t, s, strings.Repeat("x", 7*4096)); !errors.Is(err, ErrTooLarge) || !isWhole(s, third) {
		t.Errorf("what can never fit gave %v, or took the room of others", err)
	}
}

func TestALostCountIsMadeAnew(t *testing.T) {
	s := newStore(t, 4*4096)
	mustAdd(t, s, "1")
	mustAdd(t, s, "2")
	abandoned, longAgo := filepath.Join(s.dir, incomingDir, "killed"), time.Now().Add(-time.Hour)
	err := errors.Join(os.WriteFile(filepath.Join(s.dir, "usage.json"), []byte("{"), 0o644),
		os.WriteFile(abandoned, []byte("half"), 0o644), os.Chtimes(abandoned, longAgo, longAgo))
	if err != nil {
		t.Fatal(err)
	}
	if last := mustAdd(t, s, "3"); sizeOf(s) > s.limit || !isWhole(s, last) {
		t.Errorf("the store has %d bytes", sizeOf(s))
	}
}

func TestParallelRunsReadNoWrongByte(t *testing.T) {
	s, dir := newStore(t, 40*4096), openFolder(t)
	err := parallel.Each(64, 8, func(i int) error {
		contents := []string{"shared", fmt.Sprint("pair", i/2), strings.Repeat(fmt.Sprint(i), 5000)}
		_, manifest, err := add(t, s, contents...)
		for j, file := range manifest.Files {
			name := fmt.Sprint(i, "-", j)
			if copyErr := s.CopyTo(dir, name, file); errors.Is(copyErr, ErrMissing) {
				continue // It has been trimmed.
			}
			if copied, _ := os.ReadFile(filepath.Join(dir.Name(), name)); string(copied) != contents[j] {
				t.Errorf("%s has the wrong bytes", name)
			}
		}
		return err
	})
	if err != nil || sizeOf(s) > s.limit {
		t.Errorf("%v; the store has %d bytes", err, sizeOf(s))
	}
}

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[Manifest](t, "state/outputs/manifests/*")
	recordtest.OpensWhole[usage](t, "state/outputs/usage.json")
}

func TestARightCRCGetsNoBlobIn(t *testing.T) {
	file := File{Path: "a"}
	err := file.Describe(strings.NewReader("forged"), io.Discard)
	file.Digest = DigestOf([]byte("signed"))
	encoded, encodeErr := Manifest{Files: []File{file}}.Encode()
	if err = errors.Join(err, encodeErr); err != nil {
		t.Fatal(err)
	}
	forged := func(File) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("forged")), nil }
	if err := newStore(t, 1<<30).Add(t.Context(), encoded, forged); !errors.Is(err, ErrDamaged) {
		t.Errorf("adding it gave %v", err)
	}
}
