package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A lab is the folder that holds the peers and the fixtures, and the
// environment that every command gets. After the first error its methods do
// nothing, so that a fixture reads as a recipe.
type lab struct {
	bin, dir string
	env      []string
	err      error
}

func newLab() (*lab, error) {
	checkout, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	// A sandbox denies a folder by its real path.
	cache, err := filepath.EvalSymlinks(filepath.Join(checkout, ".cache"))
	if err != nil {
		return nil, err
	}
	l := &lab{bin: filepath.Join(checkout, "bin"), dir: filepath.Join(cache, "bench")}
	if _, err := os.Stat(filepath.Join(l.bin, "git-discern-done")); err != nil {
		return nil, fmt.Errorf("run `make bench` at the top of the checkout: %w", err)
	}
	home, temp := filepath.Join(l.dir, "home"), filepath.Join(l.dir, "tmp")
	l.env = []string{
		"PATH=" + l.bin + ":" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + temp, "LC_ALL=C", "NO_COLOR=1",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + l.dir, "GOWORK=off", "GOPROXY=off",
		"DO_NOT_TRACK=1", "TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "TURBO_DAEMON=false", "npm_config_update_notifier=false",
	}
	l.write(filepath.Join(home, ".gitconfig"),
		"[user]\nname = Bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n[gc]\nauto = 0\n")
	l.empty(temp)
	return l, l.err
}

func (l *lab) do(step func() error) {
	if l.err == nil {
		l.err = step()
	}
}

func (l *lab) write(path, content string) {
	l.do(func() error { return os.MkdirAll(filepath.Dir(path), 0o755) })
	l.do(func() error { return os.WriteFile(path, []byte(content), 0o644) })
}

// empty leaves a folder with nothing in it.
func (l *lab) empty(dir string) {
	l.do(func() error { return os.RemoveAll(dir) })
	l.do(func() error { return os.MkdirAll(dir, 0o755) })
}

// exec runs a step that must succeed.
func (l *lab) exec(dir string, env []string, stdin io.Reader, argv ...string) {
	l.do(func() error {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env, cmd.Stdin = dir, env, stdin
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, out)
		}
		return nil
	})
}

func (l *lab) git(dir string, args ...string) {
	l.exec(dir, l.env, nil, append([]string{"git"}, args...)...)
}

// fixture returns a folder that build has filled. One from an earlier run is
// kept if it was finished, and made to the same recipe.
func (l *lab) fixture(name, recipe string, build func(dir string)) string {
	dir := filepath.Join(l.dir, name)
	if finished, err := os.ReadFile(dir + ".recipe"); err != nil || string(finished) != recipe {
		fmt.Fprintln(os.Stderr, "bench: making", name)
		l.do(func() error { return os.RemoveAll(dir + ".recipe") })
		l.empty(dir)
		build(dir)
		l.write(dir+".recipe", recipe)
	}
	return dir
}
