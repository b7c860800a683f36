package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
)

// An invocation is a command line on which no text of a client's can become a
// flag: a value is joined to its option, and names follow "--".
type invocation struct {
	dir          string
	flags, names []string
	// refusal is why it must not be run, if that is so.
	refusal error
}

func (i invocation) flag(name string, on bool) invocation {
	if on {
		i.flags = append(i.flags, "--"+name)
	}
	return i
}

func (i invocation) option(name string, values []string) invocation {
	for _, value := range values {
		i.flags = append(i.flags, "--"+name+"="+value)
	}
	return i
}

func (i invocation) named(names []string) invocation {
	i.names = names
	return i
}

// run returns the command's own result, red or green, or why there is none.
func (s *service) run(ctx context.Context, command suite.Command, i invocation, progress *progress) (r result.Result, err error) {
	if err := i.check(); err != nil {
		return r, err
	}
	executable, err := suite.Locate(command.Executable())
	if err != nil {
		return r, err
	}
	var stdout bytes.Buffer
	err = s.supervisor.RunTool(ctx, proc.Command{
		Path: executable, Args: slices.Concat(command.Args(), []string{"--json", "--with-text", "--progress"}, i.flags, []string{"--"}, i.names),
		// The path alone picks the repository, whatever the server was started under.
		Dir: i.dir, Env: proc.Env(os.Environ()).Without("GIT_DIR", "GIT_WORK_TREE").With("PWD=" + i.dir),
		Stdout: &stdout, Stderr: progress,
	})
	if proc.ExitStatus(err) < 0 {
		return r, err
	}
	// Only the command knows its data's type, so that passes through as it is.
	r.Data = new(json.RawMessage)
	if json.Unmarshal(stdout.Bytes(), &r) != nil || r.Schema != result.Schema || r.OK != (err == nil) {
		return r, result.Fail(result.Internal, "%s gave no result that this server can read (exit %d)", executable, proc.ExitStatus(err)).
			Next("Run `git discern %s` there to see why, and `git discern doctor` to check the installation.", command.Name)
	}
	return r, nil
}

func (i invocation) check() error {
	const next = "Give the absolute path of a worktree; `git worktree list` shows them."
	if i.refusal != nil {
		return i.refusal
	}
	if strings.ContainsRune(i.dir+strings.Join(slices.Concat(i.flags, i.names), ""), 0) {
		return result.Fail(result.Usage, "an argument holds a NUL character").Next("Call the tool again without it.")
	}
	if !filepath.IsAbs(i.dir) {
		return result.Fail(result.Usage, "the path %q is not absolute", i.dir).Next(next)
	}
	if info, err := os.Stat(i.dir); err != nil {
		return result.Fail(result.NoRepository, "%v", err).Next(next)
	} else if !info.IsDir() {
		return result.Fail(result.NoRepository, "%s is not a folder", i.dir).Next(next)
	}
	return nil
}
