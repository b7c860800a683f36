package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"syscall"

	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// maxAttachedBytes bounds a record with its attachments.
const maxAttachedBytes = 256 << 20

// Attachments are strings that follow a record's line as they are, each only once.
// They are for bulk that a JSON parser would be slow on. The record names them by number.
type Attachments struct {
	all     []string
	numbers map[string]int
}

// AddAll returns the numbers of some strings.
func (a *Attachments) AddAll(contents []string) (numbers []int) {
	for _, content := range contents {
		numbers = append(numbers, a.add(content))
	}
	return numbers
}

func (a *Attachments) add(content string) int {
	if number, known := a.numbers[content]; known {
		return number
	}
	if a.numbers == nil {
		a.numbers = map[string]int{}
	}
	a.numbers[content] = len(a.all)
	a.all = append(a.all, content)
	return len(a.all) - 1
}

// GetAll undoes AddAll. It returns ErrDamaged for a number that there is no string for.
func (a *Attachments) GetAll(numbers []int) (contents []string, err error) {
	for _, number := range numbers {
		if number < 0 || number >= len(a.all) {
			return nil, ErrDamaged
		}
		contents = append(contents, a.all[number])
	}
	return contents, nil
}

// EncodeWith returns value as a record, then the attachments, then their checksum.
func EncodeWith[T any](value T, attached *Attachments) ([]byte, error) {
	encoded, err := Encode(value)
	if err != nil || len(attached.all) == 0 {
		return encoded, err
	}
	size := crc32.Size
	for _, content := range attached.all {
		size += binary.MaxVarintLen64 + len(content)
	}
	encoded = slices.Grow(encoded, size)
	for _, content := range attached.all {
		encoded = append(binary.AppendUvarint(encoded, uint64(len(content))), content...)
	}
	return binary.BigEndian.AppendUint32(encoded, crc32.ChecksumIEEE(encoded)), nil
}

// ReadWith decodes the record in a file, and any attachments.
func ReadWith[T any](path string) (value T, attached *Attachments, err error) {
	encoded, err := smallfile.Read(path, maxAttachedBytes)
	if err != nil {
		return value, nil, err
	}
	line, bulk, _ := bytes.Cut(encoded, []byte("\n"))
	if value, err = Decode[T](line); err != nil || len(bulk) == 0 {
		return value, &Attachments{}, err
	}
	if len(bulk) < crc32.Size {
		return value, nil, ErrDamaged
	}
	end := len(encoded) - crc32.Size
	if crc32.ChecksumIEEE(encoded[:end]) != binary.BigEndian.Uint32(encoded[end:]) {
		return value, nil, ErrDamaged
	}
	attached, err = splitAttachments(bulk[:len(bulk)-crc32.Size])
	return value, attached, err
}

func splitAttachments(bulk []byte) (*Attachments, error) {
	attached, text := &Attachments{}, string(bulk)
	for at := 0; at < len(bulk); {
		size, width := binary.Uvarint(bulk[at:])
		if width <= 0 || size > maxAttachedBytes {
			return nil, ErrDamaged
		}
		start := at + width
		if at = start + int(size); at > len(bulk) {
			return nil, ErrDamaged
		}
		attached.all = append(attached.all, text[start:at])
	}
	return attached, nil
}

// WriteWith is WriteUnsynced for a record with attachments.
func WriteWith[T any](path string, value T, attached *Attachments) error {
	encoded, err := EncodeWith(value, attached)
	if err != nil {
		return err
	}
	return replaceFile(atomicfile.WriteUnsynced, path, encoded)
}

// Append adds bytes to a file in one write, so that those of two processes do not mix.
func Append(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return err
	}
	adminstate.SetFileMode(path)
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
