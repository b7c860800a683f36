package blobs

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/state/record"
)

// The limits of one manifest.
const (
	MaxFiles         = 50_000
	MaxManifestBytes = 16 << 20
)

// A Digest is the hexadecimal SHA-256 of some bytes, and of nothing else.
type Digest string

// DigestOf hashes data.
func DigestOf(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}

// IsValid reports whether d has the form of a digest, and so is safe as a file's name.
func (d Digest) IsValid() bool {
	return len(d) == 2*sha256.Size && strings.Trim(string(d), "0123456789abcdef") == ""
}

// A Name is a path. It may hold bytes that JSON cannot, so it is stored with Go's escapes.
type Name string

// MarshalText implements encoding.TextMarshaler.
func (n Name) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuoteToASCII(nil, string(n))
	return quoted[1 : len(quoted)-1], nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Name) UnmarshalText(escaped []byte) error {
	if !bytes.ContainsRune(escaped, '\\') {
		*n = Name(escaped)
		return nil
	}
	name, err := strconv.Unquote(`"` + string(escaped) + `"`)
	*n = Name(name)
	return err
}

// A File is a regular file if it has a Digest, a symlink if it has a Link, and
// otherwise an empty folder.
type File struct {
	// Path is from the worktree's root.
	Path       Name   `json:"path"`
	Digest     Digest `json:"sha256,omitempty"`
	Size       int64  `json:"size,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	Link       Name   `json:"link,omitempty"`
	// Mode has the permissions of a file or folder. Zero leaves them to the umask.
	Mode fs.FileMode `json:"mode,omitempty"`
	// IsHidden marks a file that others could not reach, for the mode of a folder above it.
	IsHidden bool `json:"hidden,omitempty"`
	// CRC finds a stored blob's damage at a fraction of the digest's cost. Zero is none.
	CRC uint32 `json:"crc32,omitempty"`
}

// IsPrivate reports whether only its owner could read the file.
func (f File) IsPrivate() bool {
	isOwnersAlone := f.Mode != 0 && f.Mode&0o044 == 0
	return f.IsHidden || isOwnersAlone
}

// IsFolder reports whether f is an empty folder.
func (f File) IsFolder() bool { return f.Digest == "" && f.Link == "" }

// A Manifest lists what one run of a job made.
type Manifest struct {
	// Files is sorted by path.
	Files []File `json:"files"`
	// Folders has the mode of each folder of theirs that others could not enter.
	Folders map[Name]fs.FileMode `json:"folders,omitempty"`
}

// Encode returns the bytes whose digest names the manifest.
func (m Manifest) Encode() ([]byte, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	encoded, err := record.Encode(m)
	if len(encoded) > MaxManifestBytes {
		return nil, errors.New("their list is past the limit of 16 MiB")
	}
	return encoded, err
}

// DecodeManifest refuses one that could lead a write out of a worktree, or into .git.
func DecodeManifest(encoded []byte) (Manifest, error) {
	m, err := record.Decode[Manifest](encoded)
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return Manifest{}, err
	}
	return m, nil
}

func (m Manifest) check() error {
	if len(m.Files) > MaxFiles {
		return errors.New("they are past the limit of 50,000 files")
	}
	listed := make(map[string]bool, len(m.Files))
	for i, file := range m.Files {
		name := string(file.Path)
		isValid := isInWorktree(name) && (i == 0 || m.Files[i-1].Path < file.Path) && file.isOfOneKind()
		// A folder sorts before what lies in it.
		for dir := path.Dir(name); isValid && dir != "."; dir = path.Dir(dir) {
			isValid = !listed[dir]
		}
		if !isValid {
			return fmt.Errorf("%q cannot be an output", name)
		}
		listed[name] = true
	}
	return nil
}

func (f File) isOfOneKind() bool {
	const largest = 1 << 45 // The sum of all sizes cannot overflow.
	if f.Digest == "" {
		return f.Size == 0 && !f.Executable
	}
	return f.Digest.IsValid() && f.Link == "" && f.Size >= 0 && f.Size <= largest
}

func isInWorktree(name string) bool {
	return fs.ValidPath(strings.ToValidUTF8(name, "?")) && name != "." && !strings.ContainsRune(name, 0) &&
		!strings.Contains("/"+strings.ToLower(name)+"/", "/.git/")
}
