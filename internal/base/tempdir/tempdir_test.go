package tempdir

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// Root is denied nothing, so the unlocking is checked by itself.
func TestUnlockingStaysInsideTheFolder(t *testing.T) {
	folder, outside := t.TempDir(), t.TempDir()
	deep := filepath.Join(folder, "a", "b")
	err := errors.Join(os.MkdirAll(deep, 0o700), os.Symlink(outside, filepath.Join(deep, "link")),
		os.Chmod(outside, 0o500), os.Chmod(deep, 0o500), os.Chmod(filepath.Dir(deep), 0), os.Chmod(folder, 0o500))
	if err != nil {
		t.Fatal(err)
	}
	unlockFolders(folder)
	unlockFolders(filepath.Join(deep, "link"))
	for path, want := range map[string]os.FileMode{folder: 0o700, filepath.Dir(deep): 0o700, deep: 0o700, outside: 0o500} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}
