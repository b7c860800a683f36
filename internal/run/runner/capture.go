package runner

import (
	"io"
	"os"
	"syscall"
	"time"
)

const chunkBytes = 64 << 10

// capturePipe copies what is written to the returned file into output. finish,
// called once the command has ended, takes what the pipe still holds. It does
// not wait for the end of input, since a daemon may keep the pipe open.
func capturePipe(output *log) (writer *os.File, finish func(), err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	buffer, stopped := make([]byte, chunkBytes), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			n, err := reader.Read(buffer)
			output.add(buffer[:n])
			if err != nil {
				return
			}
		}
	}()
	return writer, func() {
		_ = writer.Close()
		_ = reader.SetReadDeadline(time.Now())
		<-stopped
		drain(reader, buffer, output)
		_ = reader.Close()
	}, nil
}

// drain reads without blocking, at most what the largest pipe can hold.
func drain(reader *os.File, buffer []byte, output *log) {
	const largestPipe = 1 << 20
	raw, err := reader.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		for total := 0; total <= largestPipe; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			output.add(buffer[:n])
			total += n
		}
	})
}

// captureFile is capturePipe for a command that may leave a server running,
// which would die on writing to a pipe that nobody reads any more.
func (r *Runner) captureFile(output *log) (writer *os.File, finish func(), err error) {
	const followEvery = 50 * time.Millisecond
	file, err := r.createUnnamed()
	if err != nil {
		r.noteLogError(err)
		return capturePipe(output)
	}
	buffer, stop, stopped := make([]byte, chunkBytes), make(chan struct{}), make(chan struct{})
	var offset int64
	catchUp := func() {
		info, err := file.Stat()
		for err == nil && offset < info.Size() {
			var n int
			n, err = file.ReadAt(buffer, offset)
			output.add(buffer[:n])
			offset += int64(n)
		}
		if err != nil && err != io.EOF { //nolint:errorlint // ReadAt returns io.EOF itself.
			r.noteLogError(err)
		}
	}
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				catchUp()
				return
			case <-time.After(followEvery):
				catchUp()
			}
		}
	}()
	return file, func() {
		close(stop)
		<-stopped
		_ = file.Close()
	}, nil
}
