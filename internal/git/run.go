// Package git is the Git command line, typed. Git makes every change to a
// repository, and has the last word on what is in one.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
)

// locationVariables point Git at a repository. Hooks get them, and a child that
// inherits them acts on that repository wherever it runs.
var locationVariables = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
	"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NO_REPLACE_OBJECTS",
	"GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}

func inheritedEnv() proc.Env { return EnvWithSecrets().WithoutSecrets() }

// ProjectEnv is this process's environment as a project's command should get
// it: without what Git sets for its hooks and subcommands. GIT_CONFIG_COUNT
// stays, since only people set that.
func ProjectEnv() proc.Env {
	return inheritedEnv().Without("GIT_CONFIG_PARAMETERS", "GIT_EDITOR", "GIT_AUTHOR_DATE")
}

// EnvWithSecrets is for git-discern-share, which alone gets them.
func EnvWithSecrets() proc.Env { return proc.Env(os.Environ()).Without(locationVariables...) }

func ownEnv() proc.Env {
	return inheritedEnv().
		Without("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS").
		// A replace ref would make a commit appear to hold what it does not.
		With("GIT_NO_REPLACE_OBJECTS=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LANGUAGE=C")
}

// An Error is a Git command that failed.
type Error struct {
	Args   []string
	Stderr string
	Err    error
}

func (e *Error) Error() string {
	args := e.Args
	for len(args) > 2 && args[0] == "-c" {
		args = args[2:]
	}
	if e.Stderr == "" {
		return fmt.Sprintf("git %s failed: %v", args[0], e.Err)
	}
	return fmt.Sprintf("git %s failed: %s", args[0], e.Stderr)
}

func (e *Error) Unwrap() error { return e.Err }

// Explain words the error for a user.
func (e *Error) Explain() *result.Failure {
	if errors.Is(e.Err, proc.ErrNotFound) {
		return result.Fail(result.ToolMissing, "git is not on PATH").Next("Install Git 2.39 or later, or add it to PATH.")
	}
	if lacksIdentity(e) {
		return result.Fail(result.GitFailed, "a commit has to be made, and Git does not know your name and email address").
			Next("Set them with `git config user.name NAME` and `git config user.email ADDRESS`, then run the command again.")
	}
	return result.Fail(result.GitFailed, "%v", e).Next("Mend what Git reports, then run the command again.")
}

// IsDiskFull reports whether Git failed for lack of space. Of a ref it says only
// that it could not write to a file that it had made.
func IsDiskFull(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && slices.ContainsFunc([]string{"No space left", "Out of diskspace", "quota exceeded", "couldn't write"}, func(sign string) bool {
		return strings.Contains(failed.Stderr, sign)
	})
}

// A call is one run of Git.
type call struct {
	args    []string
	env     []string
	stdin   io.Reader
	stdout  io.Writer
	inherit []*os.File
	// mayPrompt leaves Git the terminal, on which a signing program may ask for a passphrase.
	mayPrompt bool
}

// run returns Git's output, also when it fails. As a rule Git has no terminal,
// so it cannot prompt, and a Ctrl-C reaches it only through ctx.
func (r *Repo) run(ctx context.Context, c call) (string, error) {
	var stdout, stderr bytes.Buffer
	command := proc.Command{
		Path: "git", Args: c.args, Dir: r.Dir(), Env: r.env.With(c.env...),
		Stdin: c.stdin, Stdout: &stdout, Stderr: &stderr, Detach: !c.mayPrompt, Inherit: c.inherit,
	}
	if c.stdout != nil {
		command.Stdout = c.stdout
	}
	started := time.Now()
	err := proc.Run(ctx, command)
	slog.DebugContext(ctx, "git", "args", c.args, "dir", command.Dir, "took", time.Since(started), "error", err)
	if err != nil {
		return stdout.String(), &Error{Args: c.args, Stderr: strings.TrimSpace(stderr.String()), Err: err}
	}
	return stdout.String(), nil
}

func (r *Repo) read(ctx context.Context, args ...string) (string, error) {
	return r.run(ctx, call{args: args})
}

func (r *Repo) readLine(ctx context.Context, args ...string) (string, error) {
	out, err := r.read(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

func (r *Repo) readRecords(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.read(ctx, args...)
	return splitRecords(out), err
}

// splitRecords splits output whose records each end in NUL.
func splitRecords(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// saidNo recognises the exit status 1 with which Git answers a question.
func saidNo(err error) bool { return proc.ExitStatus(err) == 1 }
