package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// watch is the watcher. A shell starts in a fraction of this program's time, so
// it only keeps the list of sessions, and becomes this program if the pipe closes.
// A negated id takes one off the list, which must fit in a variable of an exec.
const (
	watch = `ids=
while read -r news; do
	case $news in
	-*) rest=; for id in $ids; do [ "-$id" = "$news" ] || rest="$rest $id"; done; ids=$rest ;;
	*) ids="$ids $news" ;;
	esac
done
export ` + watchVariable + `="$ids"; exec "$1"`
	watchVariable = "DISCERN_WATCHED_SESSIONS"
)

// announce makes a script tell the watcher of itself before it does anything.
// Were the parent to tell, a kill just after the fork would orphan the script.
func announce(mark Mark) string { return "echo $$:" + string(mark) + " >&3; exec 3>&-; " }

// withdraw takes back what a script has announced.
func (s *Supervisor) withdraw(f family) { _, _ = fmt.Fprintf(s.writer, "-%d:%s\n", f.session, f.mark) }

// markDescriptor is where a script holds the file of its Owner. Shells and their scripts use lower or far higher ones.
const markDescriptor = 27

// A Script is a project's command, run by sh with no terminal.
type Script struct {
	Text string
	// Args are the script's "$@".
	Args []string
	Dir  string
	Env  Env
	// Stdin is nil for empty input.
	Stdin *os.File
	// Output takes both stdout and stderr.
	Output *os.File
	// LeaveRunning spares what a successful script left in the background.
	LeaveRunning bool
	// Job, if set, is shared by scripts whose daemons all end when one of them is cut short.
	Job Mark
	// Owner, if set, lets EndServers find what the script left running.
	Owner Mark
}

// Shell runs every Script.
const Shell = "/bin/sh"

// prepare gives the script one more file, as descriptor 3.
func (s Script) prepare(extra *os.File) *exec.Cmd {
	cmd := Command{
		Path: Shell, Args: append([]string{"-c", s.Text, "sh"}, s.Args...),
		Dir: s.Dir, Env: s.Env, Detach: true, Inherit: []*os.File{extra},
	}.prepare(context.Background())
	if s.Stdin != nil {
		cmd.Stdin = s.Stdin
	}
	if s.Output != nil {
		cmd.Stdout, cmd.Stderr = s.Output, s.Output
	}
	return cmd
}

// A Supervisor runs scripts so that none outlives this process, even when it
// is killed. macOS has no parent-death signal and Linux's reaches only direct
// children, so a second process watches a pipe and ends the scripts when the
// pipe closes. The zero value is ready, and starts that watcher on first use.
type Supervisor struct {
	start   sync.Once
	err     error
	watcher *os.Process
	// Both ends stay open here, so that no script can die of SIGPIPE.
	reader, writer *os.File
}

// Run runs the script, then ends whatever is left of it. It returns ctx's
// error if ctx ended first, and only then ends the script's daemons too.
func (s *Supervisor) Run(ctx context.Context, script Script) error {
	if err := s.needWatcher(); err != nil {
		return err
	}
	mark := cmp.Or(script.Job, NewMark())
	script.Text, script.Env = announce(mark)+script.Text, script.Env.withMarks(mark, script.Owner)
	cmd := script.prepare(s.writer)
	if script.Owner != "" {
		held := script.Owner.file()
		defer held.Close()
		const first = 3
		cmd.ExtraFiles = append(cmd.ExtraFiles, make([]*os.File, markDescriptor-first)...)
		cmd.ExtraFiles[markDescriptor-first] = held
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	started := family{session: cmd.Process.Pid, mark: mark}
	defer s.withdraw(started)
	exited := make(chan error, 1)
	go func() { exited <- exitError(cmd.Wait()) }()

	select {
	case err := <-exited:
		if err != nil || !script.LeaveRunning {
			EndSessions(started.session)
		}
		return err
	case <-ctx.Done():
		endFamilies(started)
		return ctx.Err()
	}
}

// RunTool runs a program that ends its own children. When ctx ends first, it
// gets SIGTERM and the time to do that.
func (s *Supervisor) RunTool(ctx context.Context, c Command) error {
	if err := s.needWatcher(); err != nil {
		return err
	}
	c.Args = append([]string{"-c", announce("") + `exec "$@"`, "sh", c.Path}, c.Args...)
	c.Path = "/bin/sh"
	c.Detach = true
	cmd := c.prepare(ctx)
	cmd.ExtraFiles = []*os.File{s.writer}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	err := runToEnd(ctx, cmd)
	if cmd.Process != nil {
		s.withdraw(family{session: cmd.Process.Pid})
	}
	return err
}

// Close ends the watcher. No script may be running.
func (s *Supervisor) Close() {
	if s.watcher == nil {
		return
	}
	_ = s.watcher.Kill()
	_, _ = s.watcher.Wait()
	_ = errors.Join(s.writer.Close(), s.reader.Close())
}

func (s *Supervisor) needWatcher() error {
	s.start.Do(func() { s.err = s.startWatcher() })
	if s.err != nil {
		return fmt.Errorf("start the process watcher: %w", s.err)
	}
	return nil
}

func (s *Supervisor) startWatcher() (err error) {
	if s.reader, s.writer, err = os.Pipe(); err != nil {
		return err
	}
	// On Linux the open file can be run even when an upgrade has replaced it.
	self, files := "/proc/self/fd/3", []*os.File{s.reader}
	if program, err := os.Open("/proc/self/exe"); err == nil {
		defer program.Close()
		files = append(files, nil, nil, program)
	} else if self, err = os.Executable(); err != nil {
		return err
	}
	s.watcher, err = os.StartProcess("/bin/sh", []string{"sh", "-c", watch, "discern-watcher", self}, &os.ProcAttr{
		Dir: "/", Files: files, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	return err
}

// ServeAsWatcher does the watcher's work and reports true, if this process was
// started as one. A program that uses a Supervisor calls it first thing.
func ServeAsWatcher() bool {
	list, isWatcher := os.LookupEnv(watchVariable)
	if !isWatcher {
		return false
	}
	var families []family
	for field := range strings.FieldsSeq(list) {
		session, mark, _ := strings.Cut(field, ":")
		if id, _ := strconv.Atoi(session); id > 0 {
			families = append(families, family{session: id, mark: Mark(mark)})
		}
	}
	if families != nil {
		endFamilies(families...)
	}
	return true
}
