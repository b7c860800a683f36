package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// patience is how long a test waits for an event that a fault would never bring.
const patience = 30 * time.Second

// A liveRepo is a repository for tests that act while a command runs.
type liveRepo struct {
	t   *testing.T
	dir string
	env []string
	// pipes is where jobs find the test's named pipes, as $PIPES.
	pipes string
}

func newLiveRepo(t *testing.T, config string) *liveRepo {
	t.Helper()
	top := t.TempDir()
	env, err := isolatedEnv(top)
	if err != nil {
		t.Fatal(err)
	}
	r := &liveRepo{t: t, dir: top, pipes: top, env: append(env, "PIPES="+top, "CONFIG="+config)}
	r.sh(`git init -q app && cd app && printf %s "$CONFIG" > discern.toml && git add . && git commit -qm Start`)
	return r.in("app")
}

// in is the same repository, seen from a worktree beside this one.
func (r *liveRepo) in(name string) *liveRepo {
	other := *r
	other.dir = filepath.Join(r.pipes, name)
	return &other
}

func (r *liveRepo) sh(script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.dir, r.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (r *liveRepo) done(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), filepath.Join(binDir, "git-discern-done"), args...)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

// pipe makes $PIPES/NAME. It is open both ways, so that opening it never blocks.
func (r *liveRepo) pipe(name string) *os.File {
	r.t.Helper()
	r.sh(`mkfifo "$PIPES/` + name + `"`)
	file, err := os.OpenFile(filepath.Join(r.pipes, name), os.O_RDWR, 0)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = file.Close() })
	return file
}

// lifeline follows $PIPES/alive. awaitEnd returns once every process that had
// it open has ended.
func (r *liveRepo) lifeline() (said *feed, awaitEnd func()) {
	r.t.Helper()
	keeper := r.pipe("alive")
	reader, err := os.Open(keeper.Name())
	if err != nil {
		r.t.Fatal(err)
	}
	said = follow(r.t, reader)
	return said, func() {
		r.t.Helper()
		_ = keeper.Close()
		said.toTheEnd()
		_ = reader.Close()
	}
}

// A feed is output that a test reads as it comes.
type feed struct {
	t     *testing.T
	parts chan string
	seen  string
}

func follow(t *testing.T, from io.Reader) *feed {
	f := &feed{t: t, parts: make(chan string, 1024)}
	go func() {
		defer close(f.parts)
		for lines := bufio.NewReader(from); ; {
			line, err := lines.ReadString('\n')
			if f.parts <- line; err != nil {
				return
			}
		}
	}()
	return f
}

// until reads until all that was seen matches pattern.
func (f *feed) until(pattern string) {
	f.t.Helper()
	if wanted := regexp.MustCompile(pattern); !f.read(wanted.MatchString) {
		f.t.Fatalf("the output ended without %s:\n%q", pattern, f.seen)
	}
}

func (f *feed) toTheEnd() string {
	f.t.Helper()
	f.read(func(string) bool { return false })
	return f.seen
}

func (f *feed) read(enough func(string) bool) bool {
	f.t.Helper()
	for deadline := time.After(patience); !enough(f.seen); {
		select {
		case part, more := <-f.parts:
			if !more {
				return false
			}
			f.seen += part
		case <-deadline:
			f.t.Fatalf("still waiting, after:\n%q", f.seen)
		}
	}
	return true
}

// startFollowing starts cmd and follows its stdout.
func startFollowing(t *testing.T, cmd *exec.Cmd) *feed {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return follow(t, stdout)
}

// awaitExit checks how a followed command ends, and returns its output.
func awaitExit(t *testing.T, cmd *exec.Cmd, output *feed, status int, parts ...string) string {
	t.Helper()
	all := output.toTheEnd()
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != status {
		t.Errorf("%v, want status %d:\n%s", cmd.ProcessState, status, all)
	}
	for _, part := range parts {
		if !strings.Contains(all, part) {
			t.Errorf("no %q in:\n%q", part, all)
		}
	}
	return all
}
