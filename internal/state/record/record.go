// Package record is the one format of everything that is stored: a line of
// JSON with a format version and a checksum around the data.
package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// Format is the version that this release writes, and the newest it reads.
const Format = 1

const maxBytes = 16 << 20

// The ways in which a record that is there cannot be used.
var (
	ErrDamaged = errors.New("it is damaged")
	ErrNewer   = errors.New("a newer release of git discern wrote it")
)

type envelope struct {
	Format int             `json:"format"`
	CRC    uint32          `json:"crc"`
	Data   json.RawMessage `json:"data"`
	// Bytes says that each character of each string in Data stands for one byte.
	Bytes bool `json:"bytes"`
}

// Encode returns value as a record, ending in a newline.
func Encode[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value)
	flag := ""
	// That is what JSON makes of a byte that is not UTF-8, as a path may hold.
	if bytes.Contains(data, []byte(`\ufffd`)) {
		flag = bytesFlag
		data, err = json.Marshal(mapStrings(value, widen))
	}
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, `{"format":%d,"crc":%d,%s"data":%s}`+"\n", Format, checksum(data, flag != ""), flag, data), nil
}

const bytesFlag = `"bytes":true,`

// checksum covers the flag, so that a reader which misses it does not take the
// strings for other paths than they are.
func checksum(data []byte, flagged bool) uint32 {
	sum := crc32.ChecksumIEEE(data)
	if flagged {
		sum = crc32.Update(sum, crc32.IEEETable, []byte(bytesFlag))
	}
	return sum
}

// Decode reads a record, or returns ErrDamaged or ErrNewer.
func Decode[T any](encoded []byte) (T, error) {
	var value, none T
	wrapped, err := unwrap(bytes.TrimSpace(encoded))
	switch {
	case wrapped.Format > Format:
		return none, ErrNewer
	case err != nil || wrapped.Format < 1 || wrapped.CRC != checksum(wrapped.Data, wrapped.Bytes):
		return none, ErrDamaged
	case json.Unmarshal(wrapped.Data, &value) != nil:
		return none, ErrDamaged
	case wrapped.Bytes:
		return mapStrings(value, narrow), nil
	}
	return value, nil
}

// unwrap spares the data two passes of the parser, if it stands last as Encode puts it.
func unwrap(line []byte) (wrapped envelope, err error) {
	head, rest, _ := bytes.Cut(line, []byte(`,"data":`))
	data, isClosed := bytes.CutSuffix(rest, []byte("}"))
	if isClosed && json.Unmarshal(append(slices.Clip(head), '}'), &wrapped) == nil && wrapped.CRC == checksum(data, wrapped.Bytes) {
		wrapped.Data = data
		return wrapped, nil
	}
	wrapped = envelope{}
	err = json.Unmarshal(line, &wrapped)
	return wrapped, err
}

// Read decodes the record in a file.
func Read[T any](path string) (value T, err error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return value, err
	}
	encoded, err := io.ReadAll(io.LimitReader(file, maxBytes))
	if err = errors.Join(err, file.Close()); err != nil {
		return value, err
	}
	return Decode[T](encoded)
}

// Write stores a record that must survive a power cut. It clears up after a
// write that was killed, so of two writes of one path at once, one may fail.
func Write[T any](path string, value T) error { return write(atomicfile.Write, path, value) }

// WriteUnsynced stores a record that can be made again.
func WriteUnsynced[T any](path string, value T) error {
	return write(atomicfile.WriteUnsynced, path, value)
}

func write[T any](replace func(string, []byte, os.FileMode) error, path string, value T) error {
	encoded, err := Encode(value)
	if err != nil {
		return err
	}
	return replaceFile(replace, path, encoded)
}

func replaceFile(replace func(string, []byte, os.FileMode) error, path string, encoded []byte) error {
	if err := adminstate.MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	_ = atomicfile.RemoveLeftovers(path)
	return replace(path, encoded, adminstate.FileMode(path))
}

// Remove deletes a record, and what killed writes of it left. One that is
// absent is no error.
func Remove(path string) error {
	_ = atomicfile.RemoveLeftovers(path)
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
