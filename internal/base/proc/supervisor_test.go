package proc

import (
	"bufio"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	switch {
	case ServeAsWatcher():
	case os.Args[len(os.Args)-1] == "detach":
		detach()
	default:
		m.Run()
	}
}

// A server announces sessions for as long as it lives, and a variable of an exec
// holds only 128 KiB on Linux.
func TestTheWatcherStillEndsAScriptAfterManyOthers(t *testing.T) {
	printed, output, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer printed.Close()
	defer output.Close()
	var s Supervisor
	defer s.Close()
	ended := make(chan error, 1)
	go func() { ended <- s.Run(t.Context(), Script{Text: "echo up; exec sleep 600", Output: output}) }()
	bufio.NewScanner(printed).Scan()
	if err := s.needWatcher(); err != nil {
		t.Fatal(err)
	}

	const aboveEveryPID = 2_000_000_000
	for i := range 6000 {
		fmt.Fprintf(s.writer, "%d\n-%[1]d\n", aboveEveryPID+i)
	}
	// Another descriptor takes the pipe's place, as if this process had died.
	if err := unix.Dup2(int(output.Fd()), int(s.writer.Fd())); err != nil {
		t.Fatal(err)
	}
	if state, err := s.watcher.Wait(); err != nil || !state.Success() {
		t.Fatalf("the watcher ended with %v, %v", state, err)
	}
	if status := ExitStatus(<-ended); status != 128+int(unix.SIGTERM) {
		t.Errorf("the script ended with status %d", status)
	}
}
