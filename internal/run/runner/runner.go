// Package runner runs a project's commands: with a time limit, a bounded log,
// and no process left behind. It is handed the environment they get.
package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/run/trace"
)

// A Task is commands that run in order, until one fails.
type Task struct {
	Name     string
	Commands []string
	// Files take the place of {files}, unless they are nil.
	Files []string
	// AfterFiles, if set, is called after each batch of them.
	AfterFiles func()
	// Root is the worktree; Dir is where in it the commands run.
	Root, Dir string
	Env       proc.Env
	// OwnEnv is the part of Env that a person must set to reproduce a failure.
	OwnEnv []string
	// Timeout covers all the commands. Zero is none.
	Timeout time.Duration
	// Stdin is a file that each command reads. Empty is no input.
	Stdin string
	// Tee also gets all the output. Each command's ends in a newline.
	Tee io.Writer
	// LeaveRunning spares a server that a successful command started.
	LeaveRunning bool
	// AdminDir is the worktree's own folder of Git's. Such a server ends with proc.EndServers for the mark of that.
	AdminDir string
	// Watch has the commands watched, unless it is nil.
	Watch *trace.Options
}

// A Report is how a task went.
type Report struct {
	Outcome  result.Outcome
	Duration time.Duration
	// LogPath is empty if nothing was printed, or the log could not be written.
	LogPath string
	// LogIsWhole says that LogPath, or nothing, is exactly what was printed.
	LogIsWhole bool
	// Diagnostic explains a red outcome.
	Diagnostic result.Diagnostic
	// Trace is one record for all the commands. It is nil if the task had no Watch.
	Trace *trace.Trace
}

// A Runner serves one invocation. Close it at the end.
type Runner struct {
	progress   result.Progress
	supervisor proc.Supervisor

	mu       sync.Mutex
	folder   *tempdir.Folder
	logs     int
	logError error
}

// New returns a Runner that has started nothing and made no folder yet.
func New(progress result.Progress) *Runner { return &Runner{progress: progress} }

// Close leaves the logs for the sweep.
func (r *Runner) Close() {
	r.supervisor.Close()
	// Removing only succeeds if nothing was printed.
	if r.folder != nil {
		_ = os.Remove(r.folder.Path)
		r.folder.Keep()
	}
}

// Hints tell of logs that could not be kept.
func (r *Runner) Hints() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.logError == nil {
		return nil
	}
	return []string{fmt.Sprintf("Logs could not be kept in the temp directory %s (%v). Set TMPDIR to a folder that can be written and has space.",
		os.TempDir(), r.logError)}
}

// Run runs the task. Telling progress of its start and end is up to the caller.
func (r *Runner) Run(ctx context.Context, task Task) Report {
	if task.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = withTimeLimit(ctx, task.Timeout)
		defer cancel()
	}
	start, output := time.Now(), &log{runner: r, name: task.Name, tee: task.Tee}
	job := &running{Task: task, output: output, mark: sync.OnceValue(proc.NewMark)}
	if task.Watch != nil {
		job.watcher = trace.New(*task.Watch)
	}
	var last call
	var err error
	for _, last = range task.calls() {
		output.beginCommand()
		if err = r.runCommand(ctx, job, last); err != nil {
			break
		}
		if last.files != nil && task.AfterFiles != nil {
			task.AfterFiles()
		}
	}
	output.close()
	report := Report{Outcome: result.OK, Duration: time.Since(start), LogPath: output.path, LogIsWhole: output.isWhole()}
	if job.watcher != nil {
		if report.Trace = job.watcher.Finish(ctx); report.Trace.Unfaithful != "" {
			err = fmt.Errorf("%w: %s", trace.ErrUnfaithful, report.Trace.Unfaithful)
		}
	}
	switch {
	case err == nil:
		return report
	case ctx.Err() == nil || !errors.Is(err, ctx.Err()):
		report.Outcome = result.Failed
	case errors.Is(context.Cause(ctx), errTimedOut):
		report.Outcome, err = result.TimedOut, errTimedOut
	default:
		report.Outcome = result.Cancelled
		return report
	}
	report.Diagnostic = diagnose(task, last, err, output)
	return report
}

// running is a task with what its commands share.
type running struct {
	Task
	output *log
	mark   func() proc.Mark
	// watcher is nil for a task that is not watched.
	watcher *trace.Watcher
}

func (r *Runner) runCommand(ctx context.Context, task *running, c call) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	script := proc.Script{
		Text: StopAtFailure(c.script()), Args: c.files, Dir: filepath.Join(task.Root, task.Dir),
		LeaveRunning: task.LeaveRunning,
	}
	if task.Dir == "" {
		script.Env = task.Env.Without("PWD") // The shell sets it, and would check a given one with two watched calls.
	} else {
		script.Env = task.Env.With("PWD=" + script.Dir) // This keeps a symlink in it.
	}
	if info, err := os.Stat(script.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("its directory %s does not exist", script.Dir)
	}
	if task.Stdin != "" {
		var err error
		if script.Stdin, err = os.Open(task.Stdin); err != nil {
			return err
		}
		defer script.Stdin.Close()
	}
	capture := capturePipe
	if task.LeaveRunning {
		capture, script.Owner = r.captureFile, proc.MarkOf(task.AdminDir)
	}
	writer, finish, err := capture(task.output)
	if err != nil {
		return err
	}
	defer finish()
	script.Output = writer
	if task.watcher != nil {
		if err := task.watcher.Run(ctx, script); !errors.Is(err, trace.ErrRefused) {
			return err
		}
	}
	script.Job = task.mark()
	return r.supervisor.Run(ctx, script)
}

// createLog makes a file in the run's folder, and that folder on first use.
func (r *Runner) createLog(name string) (file *os.File, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.folder == nil {
		if r.folder, err = tempdir.Run.Create(); err != nil {
			return nil, err
		}
	}
	safe := strings.Map(func(c rune) rune {
		if c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '.' {
			return c
		}
		return '-'
	}, name)
	r.logs++
	path := filepath.Join(r.folder.Path, fmt.Sprintf("%d-%.64s.log", r.logs, safe))
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// createUnnamed makes a file that vanishes when its last user closes it.
func (r *Runner) createUnnamed() (*os.File, error) {
	file, err := r.createLog("unnamed")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func (r *Runner) noteLogError(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		err = cause.Err
	}
	r.logError = err
}
