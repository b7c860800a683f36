package trace

import (
	"bytes"
	"encoding/binary"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// setsUpRing takes an io_uring, through which a program can open files with no call. It gets one, at the price of a
// gap. But libuv asks for one in every Node.js process, and works the same when it is denied, as in any container.
func setsUpRing(c *call) {
	if c.isRingOfLibuv() {
		c.denial = unix.ENOSYS
		return
	}
	c.record.miss("it used io_uring, which opens files unseen (" + c.thread.program + ")")
}

func (c *call) isRingOfLibuv() bool {
	const flagsAt, polled, noIndexArray = 8, 1 << 1, 1 << 16
	flags := c.read(c.args[1]+flagsAt, make([]byte, 4))
	if len(flags) < 4 {
		return false
	}
	type ring struct {
		entries int
		flags   uint32
	}
	forEpoll, forFiles := ring{256, 0}, ring{64, polled}
	asked := ring{intOf(c.args[0]), binary.NativeEndian.Uint32(flags) &^ noIndexArray}
	if asked != forEpoll && asked != forFiles {
		return false
	}
	mapped, _ := os.ReadFile(inProc(c.id, "maps"))
	for _, file := range []string{"/node\n", "/libnode.so", "/libuv.so"} {
		if strings.Contains(string(mapped), file) {
			return true
		}
	}
	return c.record.holdsLibuv(c.id, c.thread.program)
}

// holdsLibuv finds Node.js under another name, as in pnpm's own executable, by a variable that libuv reads.
func (r *record) holdsLibuv(id int, program string) bool {
	if holds, isKnown := r.libuvPrograms[program]; isKnown {
		return holds
	}
	file, err := os.Open(inProc(id, "exe"))
	if err != nil {
		return false
	}
	defer file.Close()
	// This program must not hold the name itself.
	variable, piece := bytes.ToUpper([]byte("uv_use_io_uring")), make([]byte, 1<<20)
	holds := false
	for at := int64(0); err == nil && !holds; at += int64(len(piece) - len(variable)) {
		var filled int
		filled, err = file.ReadAt(piece, at)
		holds = bytes.Contains(piece[:filled], variable)
	}
	r.libuvPrograms[program] = holds
	return holds
}
