package trace

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// programs are what the test's own executable can be, as "$SELF" NAME ARG….
var programs = map[string]func(args []string) error{}

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || programs[os.Args[1]] == nil {
		os.Exit(m.Run())
	}
	if err := programs[os.Args[1]](os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A site is a folder in which scripts are watched.
type site struct {
	testing.TB
	dir     string
	options Options
}

// newSite runs a script to fill the folder.
func newSite(t testing.TB, script string) *site {
	t.Helper()
	if err := Check(); err != nil {
		t.Skip(err)
	}
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	s := &site{TB: t, dir: dir}
	s.plain(script)
	return s
}

func (s *site) script(text string) proc.Script {
	self, _ := os.Executable()
	env := proc.Env(os.Environ()).With("SELF="+self, "PWD="+s.dir)
	return proc.Script{Text: "set -e; " + text, Dir: s.dir, Env: env, Output: os.Stderr}
}

func (s *site) plain(text string) {
	s.Helper()
	script := s.script(text)
	command := proc.Command{Path: proc.Shell, Args: []string{"-c", script.Text}, Dir: s.dir, Env: script.Env}
	command.Stderr = os.Stderr
	if err := proc.Run(s.Context(), command); err != nil {
		s.Fatal(err)
	}
}

func (s *site) try(ctx context.Context, text string) (*Trace, error) {
	w := New(s.options)
	err := w.Run(ctx, s.script(text))
	return w.Finish(ctx), err
}

// watch runs a script that must pass, and be seen whole.
func (s *site) watch(text string) *Trace {
	s.Helper()
	seen, err := s.try(s.Context(), text)
	if why := strings.Join(seen.Gaps, ", ") + seen.Refused + seen.Unfaithful; err != nil || why != "" {
		s.Fatalf("%s: %v %s", text, err, why)
	}
	return seen
}

// start watches a script in the background. The returned function waits for it.
func (s *site) start(ctx context.Context, text string) func() (*Trace, error) {
	var seen *Trace
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		seen, err = s.try(ctx, text)
	}()
	return func() (*Trace, error) {
		<-ended
		return seen, err
	}
}

// open opens a file, which for a named pipe waits for the other end.
func (s *site) open(name string, flags int) *os.File {
	s.Helper()
	file, err := os.OpenFile(filepath.Join(s.dir, name), flags, 0)
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = file.Close() })
	return file
}

// drain reads a named pipe until its last writer has closed it.
func (s *site) drain(name string) string {
	text, _ := io.ReadAll(s.open(name, os.O_RDONLY))
	return string(text)
}

// uses spells out the uses of the paths below the folder, such as "a:Read+Removed b:Created".
func (s *site) uses(paths map[string]*Access) string {
	names := []string{"Probed", "Read", "Executed", "Listed", "Followed", "Needed", "Created", "Modified", "Removed"}
	var all []string
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		var uses []string
		for bit, name := range names {
			if paths[path].Use&(1<<bit) != 0 {
				uses = append(uses, name)
			}
		}
		if name, isBelow := strings.CutPrefix(path, s.dir+"/"); isBelow {
			all = append(all, name+":"+strings.Join(uses, "+"))
		}
	}
	return strings.Join(all, " ")
}
