package tempdir

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A folder's name is its family, a random part, and a checksum of the two, so
// that nobody makes such a name by chance. The first release's have a 32-bit number.
const (
	randomLength   = 10
	checksumLength = 8
	longestNumber  = 10
)

func (f Family) newName() string {
	return withChecksum(string(f) + strings.ToLower(rand.Text()[:randomLength]))
}

func withChecksum(start string) string {
	return fmt.Sprintf("%s%08x", start, crc32.ChecksumIEEE([]byte(start)))
}

func familyOf(name []byte) (family Family, rest []byte) {
	for _, family := range [...]Family{Run, Self, Work, Test} {
		if rest, ok := bytes.CutPrefix(name, []byte(family)); ok {
			return family, rest
		}
	}
	return "", nil
}

func isNumber(text []byte) bool {
	return len(text) > 0 && len(text) <= longestNumber && !slices.ContainsFunc(text, func(c byte) bool { return c < '0' || c > '9' })
}

// MayBeOurs reports whether a name has the form that the tools give their folders.
func MayBeOurs(name []byte) bool {
	_, rest := familyOf(name)
	return isNumber(rest) || len(rest) == randomLength+checksumLength && withChecksum(string(name[:len(name)-checksumLength])) == string(name)
}

// contents matches all that the tools ever put in a folder with a numbered name.
var contents = map[Family]string{
	Run:  `\.log$`,
	Self: `^\.?(git-)?discern\d*$`,
	Work: `^(index(\.lock)?|[0-9a-f]{2}|info|pack|tmp_.*)$`,
	Test: `^(bin|Test.*|go-test-script\d+)$`,
}

// IsOurs reports whether the tools made the folder at path. A person might
// choose a numbered name too, so there the contents decide.
func IsOurs(path string) bool {
	name := []byte(filepath.Base(path))
	family, rest := familyOf(name)
	if !isNumber(rest) {
		return MayBeOurs(name)
	}
	entries, err := os.ReadDir(path)
	if err != nil || len(entries) == 0 {
		return err == nil
	}
	known := regexp.MustCompile(contents[family])
	return !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !known.MatchString(entry.Name()) })
}
