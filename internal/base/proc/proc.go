// Package proc starts and ends processes. No other package uses os/exec.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// ErrNotFound says that a program is not on PATH.
var ErrNotFound = exec.ErrNotFound

// A Command is a program to run. Nil streams are /dev/null.
type Command struct {
	Path   string
	Args   []string
	Dir    string
	Env    Env
	Stdin  io.Reader
	Stdout io.Writer
	Stderr io.Writer
	// Detach gives the process a session of its own, so that it has no
	// terminal to prompt on, and signals meant for this process miss it.
	Detach bool
	// Inherit are open files that the process gets, from descriptor 3 on.
	Inherit []*os.File
}

// An ExitError is a process that ran and did not succeed.
type ExitError struct {
	// Status is the exit status, or 128 plus the signal, as a shell reports it.
	Status int
	Signal syscall.Signal
}

func (e *ExitError) Error() string {
	if e.Signal != 0 {
		return fmt.Sprintf("signal: %v", e.Signal)
	}
	return fmt.Sprintf("exit %d", e.Status)
}

// ExitStatus returns the status of the process behind err: 0 for nil, and -1
// if err is not about an exit.
func ExitStatus(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return exit.Status
	}
	return -1
}

// Run runs the command to its end. When ctx ends first, the process gets
// SIGTERM and time to end its own children, then SIGKILL.
func Run(ctx context.Context, c Command) error {
	cmd := c.prepare(ctx)
	cmd.Cancel = func() error {
		if c.Detach {
			go EndSessions(cmd.Process.Pid)
			return nil
		}
		return cmd.Process.Signal(syscall.SIGTERM)
	}
	return runToEnd(ctx, cmd)
}

func runToEnd(ctx context.Context, cmd *exec.Cmd) error {
	// This also bounds the wait for a daemon that inherited an output pipe.
	cmd.WaitDelay = grace + 2*time.Second
	err := cmd.Run()
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return exitError(err)
}

// Replace turns this process into the program that the PATH of env finds. It
// only returns if it cannot.
func Replace(argv []string, env Env) error {
	path, ok := env.LookPath(argv[0], ".")
	if !ok {
		return fmt.Errorf("%s: %w", argv[0], ErrNotFound)
	}
	return &os.PathError{Op: "run", Path: path, Err: syscall.Exec(path, argv, env)}
}

func (c Command) prepare(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Path, c.Args...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = c.Dir, c.Env, c.Inherit
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: c.Detach}
	return cmd
}

func exitError(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	return ErrorOf(exit.Sys().(syscall.WaitStatus))
}

// ErrorOf returns the ExitError for the status of a process that has ended, or nil if it succeeded.
func ErrorOf(status syscall.WaitStatus) error {
	switch {
	case status.Signaled():
		return &ExitError{Status: 128 + int(status.Signal()), Signal: status.Signal()}
	case status.ExitStatus() != 0:
		return &ExitError{Status: status.ExitStatus()}
	}
	return nil
}
