package git

import (
	"crypto/sha1" //nolint:gosec // Git names objects by SHA-1.
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"
)

// An ID is an object's name in hexadecimal.
type ID string

// Short is the ID as people read it.
func (id ID) Short() string { return string(id[:min(len(id), 10)]) }

// IsZero reports whether id is empty or Git's all-zero "no object".
func (id ID) IsZero() bool { return strings.Trim(string(id), "0") == "" }

// Raw returns the ID's bytes.
func (id ID) Raw() RawID {
	raw, _ := hex.DecodeString(string(id))
	return RawID(raw)
}

// A RawID is an object's name as bytes, the way the index holds it.
type RawID string

// ID returns the name in hexadecimal.
func (raw RawID) ID() ID { return ID(hex.EncodeToString([]byte(raw))) }

// IsID reports whether s is a whole object name.
func IsID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// An ObjectFormat is a repository's hash function.
type ObjectFormat string

// The object formats.
const (
	SHA1   ObjectFormat = "sha1"
	SHA256 ObjectFormat = "sha256"
)

// Size is the length of a RawID.
func (f ObjectFormat) Size() int {
	if f == SHA256 {
		return sha256.Size
	}
	return sha1.Size
}

// BlobID names the blob of some content.
func (f ObjectFormat) BlobID(content []byte) RawID {
	h := f.NewBlobHash(int64(len(content)))
	h.Write(content)
	return RawID(h.Sum(nil))
}

// NewBlobHash returns a hash that yields a blob's RawID once its size bytes
// are written.
func (f ObjectFormat) NewBlobHash(size int64) hash.Hash {
	h := sha1.New() //nolint:gosec // Git names objects by SHA-1.
	if f == SHA256 {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	return h
}

// A Mode is a tree entry's type and executable bit.
type Mode uint32

// The modes that Git records.
const (
	ModeFile       Mode = 0o100644
	ModeExecutable Mode = 0o100755
	ModeSymlink    Mode = 0o120000
	ModeSubmodule  Mode = 0o160000
)

// IsFile reports whether the mode is that of a regular file.
func (m Mode) IsFile() bool { return m == ModeFile || m == ModeExecutable }
