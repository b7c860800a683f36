// Package run describes what a job's commands are given. The packages below
// it start them.
package run

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// An Invocation is what a job runs, and with what. It is made once, and is
// both hashed into the job's definition and run, so the two cannot disagree.
type Invocation struct {
	Commands []string
	// Extract turns a standard's output into its metric line.
	Extract []string
	// Dir is a clean path from the worktree's root, and empty for the root itself.
	Dir string
	// Inherited is what the commands get of this process's environment. The
	// executor adds the variables that say which worktree they are in.
	Inherited proc.Env
	// Declared is the job's `environment`.
	Declared []string
	// Own has the variables that the job sets, as sorted NAME=value.
	Own []string
	// Files are those that a standard's `per` counts.
	Files []snapshot.File
	// Handed take the place of {files}.
	Handed []snapshot.File
	// Timeout is zero for none.
	Timeout time.Duration
}

// NewInvocation is a job's invocation under env, as yet with no files.
func NewInvocation(job *config.Job, env proc.Env) Invocation {
	invocation := Invocation{Commands: job.Run, Inherited: env, Own: job.Assignments(), Timeout: job.Timeout}
	invocation.Declared = job.Environment
	if dir := path.Clean(job.Dir); dir != "." {
		invocation.Dir = dir
	}
	if job.Stage == config.Test {
		invocation.Commands = WithArgs(job.Run, nil)
	}
	if job.Standard != nil {
		invocation.Extract = job.Standard.Extract
	}
	slices.Sort(invocation.Own)
	return invocation
}

// Undeclared lists the variables that the job does not ask for by their whole names.
func (i Invocation) Undeclared(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(i.Declared, name) })
}

// WithOwnPrograms puts the project's folders of programs on PATH, from a job's folder up, as npm does.
// Those that are not there count too, since a build may make them.
func WithOwnPrograms(env proc.Env, root, dir string) proc.Env {
	var dirs []string
	for dir = path.Clean(dir); root != ""; dir = path.Dir(dir) {
		for _, bin := range []string{"node_modules/.bin", ".venv/bin", "venv/bin"} {
			dirs = append(dirs, filepath.Join(root, dir, bin))
		}
		if dir == path.Dir(dir) {
			break
		}
	}
	if dirs == nil {
		return env
	}
	return env.With("PATH=" + strings.Join(append(dirs, env.Get("PATH")), ":"))
}
