package atomicfile_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/git-discern/git-discern/pkg/atomicfile"
)

func ExampleWrite() {
	dir, _ := os.MkdirTemp("", "discern-test-")
	defer os.RemoveAll(dir)

	path := filepath.Join(dir, "state")
	for _, content := range []string{"old", "new"} {
		if err := atomicfile.Write(path, []byte(content), 0o644); err != nil {
			log.Panic(err)
		}
	}
	content, _ := os.ReadFile(path)
	fmt.Println(string(content))
	// Output: new
}

var writers = map[string]func(string, []byte, fs.FileMode) error{"synced": atomicfile.Write, "unsynced": atomicfile.WriteUnsynced}

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestAWriteTouchesOnlyItsTarget(t *testing.T) {
	dirs := map[string]string{"synced": t.TempDir(), "unsynced": t.TempDir()}
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	for name, write := range writers {
		dir := dirs[name]
		link, other, full := filepath.Join(dir, "link"), filepath.Join(dir, "other"), filepath.Join(dir, "full")
		if os.WriteFile(other, []byte("kept"), 0o644) != nil || os.Symlink(other, link) != nil || os.MkdirAll(full+"/x", 0o755) != nil {
			t.Fatal("cannot set up")
		}
		if err := write(link, []byte("new"), 0o777); err != nil {
			t.Fatal(name, err)
		}
		if info, err := os.Lstat(link); err != nil || info.Mode() != 0o777 {
			t.Errorf("%s: the link became %v, %v", name, info, err)
		}
		if content, _ := os.ReadFile(other); string(content) != "kept" {
			t.Errorf("%s followed the link", name)
		}
		if write(full, nil, 0o644) == nil {
			t.Errorf("%s replaced a directory", name)
		}
		if left := namesIn(dir); !slices.Equal(left, []string{"full", "link", "other"}) {
			t.Errorf("%s left %q", name, left)
		}
	}
}

func TestAReaderNeverSeesAMix(t *testing.T) {
	const size = 64 << 10
	path := filepath.Join(t.TempDir(), "state")
	var racers sync.WaitGroup
	for name, write := range writers {
		racers.Go(func() {
			for range 20 {
				err := write(path, bytes.Repeat([]byte(name[:1]), size), 0o644)
				if seen, _ := os.ReadFile(path); err != nil || len(seen) != size || bytes.Count(seen, seen[:1]) != size {
					t.Errorf("read %d bytes that are not one write's: %v", len(seen), err)
				}
			}
		})
	}
	racers.Wait()
}

func TestRemoveLeftoversSparesPeoplesFiles(t *testing.T) {
	dir := t.TempDir()
	kept := []string{".other1234567890123456789", ".state.swp", ".state20260101120000", "state"}
	for _, name := range append([]string{".state1234567890123456789"}, kept...) {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := atomicfile.RemoveLeftovers(filepath.Join(dir, "state")); err != nil || !slices.Equal(namesIn(dir), kept) {
		t.Errorf("left %q, %v", namesIn(dir), err)
	}
	if err := atomicfile.RemoveLeftovers(filepath.Join(dir, "absent", "state")); err != nil {
		t.Error(err)
	}
}
