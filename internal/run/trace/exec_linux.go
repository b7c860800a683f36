package trace

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// noteShell notes the exec that came before the filter.
func (w *Watcher) noteShell(id int, dir string) {
	c := w.newCall(id)
	c.thread.program = proc.Shell
	c.noteProbe(dir, true)
	c.noteProgram(proc.Shell)
}

// noteExec notes an attempt. A search of PATH makes many.
func (c *call) noteExec(path string, argsAt uint64) {
	c.thread.starting = nil
	if !c.noteProgram(path) {
		return
	}
	command := &Command{Program: filepath.Clean(path), Dir: c.openFile(here), StartedBy: c.thread.program}
	command.Args, command.ArgsAreCut = c.arguments(argsAt)
	c.thread.starting = command
}

// noteProgram notes a program and its interpreters. It reports whether the first can be executed.
func (c *call) noteProgram(path string) (isExecutable bool) {
	const mostInterpreters = 6
	for range mostInterpreters {
		p := c.find(path, true)
		if !p.exists() || !p.info.Mode().IsRegular() {
			c.use(p, Probed)
			break
		}
		if unix.Access(p.path(), unix.X_OK) != nil {
			c.use(p, Probed)
			break
		}
		isExecutable = true
		c.use(p, Executed)
		c.checkPrivileges(p)
		next := c.record.interpreterOf(p.entry)
		if path = c.absolute(here, next.path); next.isLoader {
			c.noteLoader(path)
			break
		}
	}
	return isExecutable
}

// noteLoader looks no further, since the kernel heeds neither a loader's privileges nor its own interpreter.
func (c *call) noteLoader(path string) {
	if p := c.find(path, true); p.exists() && p.info.Mode().IsRegular() {
		c.use(p, Executed)
	} else {
		c.use(p, Probed)
	}
}

// noteStart notes an exec that has succeeded.
func (w *Watcher) noteStart(c *call) {
	// This differs from what was noted if binfmt_misc chose an interpreter.
	running, _ := os.Readlink(inProc(c.id, "exe"))
	if !isDeleted(running) {
		c.use(c.find(running, false), Executed)
	}
	command := c.thread.starting
	if command == nil {
		command = &Command{Program: running, ArgsAreCut: true, StartedBy: c.thread.program}
	}
	c.thread.starting, c.thread.program = nil, command.Program

	r := w.record
	if pair := [2]string{command.Program, command.StartedBy}; !r.programs[pair] && r.room > 0 {
		r.programs[pair] = true
		r.trace.Programs = append(r.trace.Programs, *command)
	}
	if c.thread.apart != nil || r.Apart == nil {
		return
	}
	if r.roomApart > 0 && r.Apart(*command) {
		c.thread.apart = &subtree{command: *command, uses: map[*entry]Use{}}
		r.subtrees = append(r.subtrees, c.thread.apart)
	}
}

func (c *call) arguments(at uint64) (args []string, areCut bool) {
	const mostArgs, mostBytes, pointerSize = 256, 16 << 10, 8
	if at == 0 {
		return nil, false
	}
	size := 0
	pointers := c.read(at, make([]byte, mostArgs*pointerSize))
	for ; len(pointers) >= pointerSize && size < mostBytes; pointers = pointers[pointerSize:] {
		address := binary.NativeEndian.Uint64(pointers)
		if address == 0 {
			return args, false
		}
		arg, isWhole := c.text(address)
		if !isWhole {
			break
		}
		args, size = append(args, arg), size+len(arg)
	}
	return args, true
}

// An interpreter is what a script's first line names, or an ELF file's loader. Its path is "" if there is none.
type interpreter struct {
	path     string
	isLoader bool
}

func (r *record) interpreterOf(program *entry) interpreter {
	named, isKnown := r.interpreters[program]
	if isKnown {
		return named
	}
	file, err := openRegular(program.path())
	if err != nil {
		return named
	}
	defer file.Close()
	// The kernel reads as much.
	head := make([]byte, 256)
	filled, _ := file.ReadAt(head, 0)
	if line, isScript := bytes.CutPrefix(head[:filled], []byte("#!")); isScript {
		words := strings.TrimLeft(string(line), " \t") + "\n"
		named.path = words[:strings.IndexAny(words, " \t\n\x00")]
	} else if bytes.HasPrefix(head, []byte("\x7fELF\x02")) {
		named = interpreter{path: loaderOf(file, head), isLoader: true}
	}
	if program.isKept && program.Use&Writes == 0 {
		r.interpreters[program] = named
	}
	return named
}

// loaderOf reads the PT_INTERP of a 64-bit ELF file. debug/elf would read every section's header for it.
func loaderOf(file io.ReaderAt, head []byte) string {
	const tableAt, countAt, headerSize, interp, offsetAt, sizeAt = 32, 56, 56, 3, 8, 32
	order := binary.NativeEndian
	offset := func(field []byte) int64 { return int64(order.Uint64(field) & math.MaxInt64) }
	table := make([]byte, int(order.Uint16(head[countAt:]))*headerSize)
	if _, err := file.ReadAt(table, offset(head[tableAt:])); err != nil {
		return ""
	}
	for ; len(table) > 0; table = table[headerSize:] {
		if order.Uint32(table) == interp {
			name := make([]byte, min(order.Uint64(table[sizeAt:]), unix.PathMax))
			_, _ = file.ReadAt(name, offset(table[offsetAt:]))
			return unix.ByteSliceToString(name)
		}
	}
	return ""
}
