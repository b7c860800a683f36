// Package gittest makes real repositories for the tests of other packages.
package gittest

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/git"
)

// A Repo is a folder in which Git is run. Any error ends the test.
type Repo struct {
	Dir string
	t   testing.TB
}

// New makes an empty repository, and hides the developer's Git settings from
// this process for the rest of the test.
func New(t testing.TB, initFlags ...string) Repo {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "TMPDIR"} {
		t.Setenv(name, home)
	}
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("DISCERN_TRUNK", "")
	top := Repo{Dir: home, t: t}
	top.Write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"+
		"[protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n[gc]\nauto = 0\n")
	top.Git(append([]string{"init", "--quiet", "repo"}, initFlags...)...)
	return top.At("repo")
}

// UseCurrentGit puts the Git that E2E_CURRENT_GIT names first on PATH. Without
// one, the test is skipped, or fails under .ci/run.
func UseCurrentGit(t testing.TB) {
	t.Helper()
	dir := os.Getenv("E2E_CURRENT_GIT")
	if dir == "" && os.Getenv("E2E_REQUIRE_TOOLS") != "" {
		t.Fatal("E2E_CURRENT_GIT must name the bin directory of a current Git")
	} else if dir == "" {
		t.Skip("E2E_CURRENT_GIT does not name the bin directory of a current Git")
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// At is the folder at a path from this one.
func (r Repo) At(path string) Repo { return Repo{Dir: r.Path(path), t: r.t} }

// Path makes a path from the folder absolute.
func (r Repo) Path(path string) string { return filepath.Join(r.Dir, path) }

// Git returns a command's output, without the last newline.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := r.Try("", args...)
	r.Check(err)
	return out
}

// Try is Git with input, for a command that may fail.
func (r Repo) Try(stdin string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	err := proc.Run(r.t.Context(), proc.Command{
		Path: "git", Args: args, Dir: r.Dir, Env: git.ProjectEnv(), Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr,
	})
	if err != nil {
		err = &git.Error{Args: args, Stderr: stderr.String(), Err: err}
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// Write makes a file, and the folders that it lies in.
func (r Repo) Write(path, content string) {
	r.t.Helper()
	r.Check(os.MkdirAll(filepath.Dir(r.Path(path)), 0o755))
	r.Check(os.WriteFile(r.Path(path), []byte(content), 0o644))
}

// Commit commits every change.
func (r Repo) Commit(message string) git.ID {
	r.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return git.ID(r.Git("rev-parse", "HEAD"))
}

// Open opens the repository as the product does.
func (r Repo) Open() *git.Repo {
	r.t.Helper()
	repo, err := git.Open(r.t.Context(), r.Dir)
	r.Check(err)
	return repo
}

// Check ends the test on an error.
func (r Repo) Check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
