package e2e

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["tab"] = pressTab }

// pressTab is `tab SHELL FILE`: type each line of FILE and a Tab into an
// interactive shell, whose prompt must be "ready>". Stdout gets each line as the
// shell then reads it, with | after every word.
func pressTab(ts *testscript.TestScript, _ bool, args []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, args[0], "-i")
	shell.Dir = ts.MkAbs(".")
	completed := ts.MkAbs(ts.Getenv("TMPDIR") + "/completed")
	ts.Check(os.WriteFile(completed, nil, 0o644))
	shell.Env = []string{"TERM=dumb", "COMPLETED=" + completed}
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "LC_ALL", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES", "GOCOVERDIR"} {
		shell.Env = append(shell.Env, name+"="+ts.Getenv(name))
	}
	terminal, err := pty.StartWithSize(shell, &pty.Winsize{Rows: 50, Cols: 200})
	ts.Check(err)
	defer terminal.Close()

	var screen strings.Builder
	output := bufio.NewReader(terminal)
	for err == nil && !strings.Contains(screen.String(), "ready>") {
		var text string
		text, err = output.ReadString('>')
		screen.WriteString(text)
	}
	const toStart, toEnd = "\x01", "\x05"
	var keys string
	for line := range strings.Lines(ts.ReadFile(args[1])) {
		keys += strings.TrimSuffix(line, "\n") + "\t" + toStart + `printf '%s|' ` + toEnd + ` >>"$COMPLETED"; echo >>"$COMPLETED"` + "\n"
	}
	// The shell echoes while it reads, so typing must not wait for it.
	go func() { _, _ = terminal.WriteString(keys + "exit\n") }()
	// A terminal whose shell has left ends with an error.
	_, _ = io.Copy(&screen, output)
	ts.Logf("%s", &screen)
	ts.Check(shell.Wait())
	_, err = io.WriteString(ts.Stdout(), ts.ReadFile(completed))
	ts.Check(err)
}
