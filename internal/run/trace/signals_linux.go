package trace

import "golang.org/x/sys/unix"

// A signal cuts short a call that waits for the listener, and a handler without SA_RESTART would then see EINTR from
// a stat. The kernel picks between EINTR and a new start by these results, which never reach a program.
const (
	restartIfAsked   unix.Errno = 512
	restartAlways    unix.Errno = 513
	restartUnhandled unix.Errno = 514
)

// A pipeOpening is a call that opens a named pipe.
type pipeOpening struct {
	args [6]uint64
	// name is the text at the address nameAt.
	name   string
	nameAt uint64
}

// mustRestart reports whether a call that a signal cut short would have been spared unwatched.
func (t *tracer) mustRestart(id int, number uint64, args [6]uint64) bool {
	if heldCalls()[intOf(number)] == nil {
		return false
	}
	c := t.newCall(id)
	pipe := c.thread.pipe
	if pipe == nil || pipe.args != args {
		return true
	}
	name, _ := c.text(pipe.nameAt)
	return name != pipe.name
}
