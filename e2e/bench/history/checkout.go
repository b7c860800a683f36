package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A checkout is a repository whose tools have caches of their own, so that no run warms another's.
type checkout struct {
	dir string
	env []string
}

func newCheckout(parent string) (checkout, error) {
	c := checkout{dir: filepath.Join(parent, "project")}
	cache, gitconfig := filepath.Join(parent, "cache"), filepath.Join(parent, "gitconfig")
	c.env = append(os.Environ(), "XDG_CACHE_HOME="+cache, "GOCACHE="+filepath.Join(cache, "go-build"),
		"GIT_CONFIG_GLOBAL="+gitconfig, "GIT_CONFIG_NOSYSTEM=1", "NO_COLOR=1", "DO_NOT_TRACK=1")
	if err := os.RemoveAll(parent); err != nil {
		return c, err
	}
	if err := os.MkdirAll(c.dir, 0o755); err != nil {
		return c, err
	}
	if err := os.WriteFile(gitconfig, []byte("[user]\nname = Bench\nemail = bench@example.com\n"), 0o644); err != nil {
		return c, err
	}
	_, err := c.sh("git init --quiet --initial-branch main")
	return c, err
}

func (c checkout) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = c.dir, c.env
	return cmd
}

// sh runs a script that must succeed, with args as its $1 and so on.
func (c checkout) sh(script string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := c.command(append([]string{"sh", "-ec", script, "sh"}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// outputs lists the ignored files that match a pathspec, each with a checksum.
func (c checkout) outputs(pathspec string) (string, error) {
	if pathspec == "" {
		return "", nil
	}
	return c.sh(`git ls-files -z --others --ignored --exclude-standard -- "$1" | xargs -0 cksum /dev/null`, pathspec)
}
