package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"
)

const terminalColumns = 50

func startOnTerminal(t *testing.T, cmd *exec.Cmd, variables ...string) (*os.File, *feed) {
	t.Helper()
	cmd.Env = append(append([]string{"TERM=xterm"}, cmd.Env...), variables...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: terminalColumns, Rows: 20})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = terminal.Close() })
	return terminal, follow(t, terminal)
}

func TestLiveRows(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, `jobs.test = 'echo first; printf "\033[2Jlast %0200d\n" 0; read go < "$PIPES/go"'`)
	release := r.pipe("go")
	cmd := r.done()
	_, screen := startOnTerminal(t, cmd)
	screen.until(`(?s)(running.*?test .*?last 0+….*){2}`)
	fmt.Fprintln(release)
	all := awaitExit(t, cmd, screen, 0, "\x1b[1A\x1b[2K\x1b[32m✓ ok", "receipt recorded")
	if strings.Contains(all, "\x1b[2J") {
		t.Error("the job's escape sequence reached the terminal")
	}
	for line := range strings.Lines(regexp.MustCompile(`\x1b\[\d*[a-zA-Z]|\r`).ReplaceAllString(all, "")) {
		if strings.Contains(line, "running") && utf8.RuneCountInString(line) > terminalColumns {
			t.Errorf("this row would wrap: %q", line)
		}
	}

	// The next run knows the usual time, and Ctrl-C ends it.
	cmd = r.done("--rerun")
	terminal, screen := startOnTerminal(t, cmd)
	screen.until(`running.* of ~\d`)
	fmt.Fprint(terminal, "\x03")
	awaitExit(t, cmd, screen, 130, "cancelled", "interrupted")
}

func TestTerminalPreferences(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, `jobs.test = 'cat /dev/tty'`)
	for variable, unwanted := range map[string]string{"NO_COLOR=1": `\x1b\[\d+m`, "TERM=dumb": `\x1b|✗`} {
		cmd := r.done()
		_, screen := startOnTerminal(t, cmd, variable)
		// The job fails instead of waiting for a key.
		if all := awaitExit(t, cmd, screen, 1, "test failed", "/dev/tty"); regexp.MustCompile(unwanted).MatchString(all) {
			t.Errorf("with %s: %q", variable, all)
		}
	}
}
