package runner

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// keptBytes is how much of each end of the output a log keeps.
const keptBytes = 32 << 20

// A log is one task's output. The head goes straight to the file; the rest goes
// round a ring in a second file, which is appended at the end.
type log struct {
	runner *Runner
	name   string
	tee    io.Writer

	path       string
	file, ring *os.File
	broken     bool
	total      int64
	// commandAt is where the output of the latest command begins.
	commandAt int64
	// tail is the end of that command's output, kept even if the disk is full.
	tail []byte
}

func (l *log) beginCommand() {
	l.endTeeLine()
	l.commandAt, l.tail = l.total, l.tail[:0]
}

func (l *log) endTeeLine() {
	if l.tee != nil && len(l.tail) > 0 && !bytes.HasSuffix(l.tail, []byte("\n")) {
		_, _ = io.WriteString(l.tee, "\n")
	}
}

func (l *log) add(chunk []byte) {
	if len(chunk) == 0 {
		return
	}
	l.runner.progress.Output(l.name, chunk)
	if l.tee != nil {
		_, _ = l.tee.Write(chunk)
	}
	l.tail = append(l.tail, chunk[max(len(chunk)-maxExcerptBytes, 0):]...)
	l.tail = l.tail[:copy(l.tail, l.tail[max(len(l.tail)-maxExcerptBytes, 0):])]
	if !l.broken {
		l.check(l.store(chunk, l.total))
	}
	l.total += int64(len(chunk))
}

func (l *log) store(chunk []byte, at int64) (err error) {
	for len(chunk) > 0 {
		target := &l.ring
		if at < keptBytes {
			target = &l.file
		}
		if *target == nil {
			if err := l.open(at < keptBytes); err != nil {
				return err
			}
		}
		size := min(int64(len(chunk)), keptBytes-at%keptBytes)
		if _, err := (*target).WriteAt(chunk[:size], at%keptBytes); err != nil {
			return err
		}
		chunk, at = chunk[size:], at+size
	}
	return nil
}

func (l *log) open(head bool) (err error) {
	if !head {
		l.ring, err = l.runner.createUnnamed()
	} else if l.file, err = l.runner.createLog(l.name); err == nil {
		l.path = l.file.Name()
	}
	return err
}

func (l *log) close() {
	l.endTeeLine()
	if l.ring != nil {
		l.check(errors.Join(l.appendRing(), l.ring.Close()))
	}
	if l.file != nil {
		l.check(l.file.Close())
	}
}

func (l *log) appendRing() error {
	end := l.total % keptBytes
	parts := []io.Reader{io.NewSectionReader(l.ring, 0, end)}
	if omitted := l.total - 2*keptBytes; omitted >= 0 {
		parts = append([]io.Reader{io.NewSectionReader(l.ring, end, keptBytes-end)}, parts...)
		if omitted > 0 {
			parts = append([]io.Reader{bytes.NewReader(fmt.Appendf(nil, "\n[… %d bytes left out …]\n", omitted))}, parts...)
		}
	}
	_, err := io.Copy(io.NewOffsetWriter(l.file, keptBytes), io.MultiReader(parts...))
	return err
}

func (l *log) isWhole() bool { return !l.broken && l.total <= 2*keptBytes }

// check turns a log off at its first error. The job goes on: its verdict does
// not depend on its log.
func (l *log) check(err error) {
	if err != nil && !l.broken {
		l.broken = true
		l.runner.noteLogError(err)
	}
}
