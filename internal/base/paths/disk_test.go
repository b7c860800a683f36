package paths

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestRealResolvesAsFarAsThePathExists(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	err = errors.Join(err, os.MkdirAll(root+"/a/b", 0o700), os.WriteFile(root+"/file", nil, 0o600),
		os.Symlink("a/b", root+"/link"), os.Symlink("gone", root+"/dangling"), os.Symlink("loop", root+"/loop"))
	if err != nil {
		t.Fatal(err)
	}
	shared := Resolver{}
	for path, want := range map[string]string{
		"/a/b": "/a/b", "/link": "/a/b", "/link/": "/a/b", "/link/new/er": "/a/b/new/er", "/link/..": "/a",
		"/dangling/x": "/dangling/x", "/loop": "/loop", "/file/x": "/file/x", "/new/../link": "/a/b",
	} {
		if got := shared.Real(root + path); got != root+want || got != Real(root+path) {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}
