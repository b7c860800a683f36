package trust

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
)

// RecordLifetime is how long a signed record counts.
const RecordLifetime = 30 * 24 * time.Hour

// A Line is one entry of the signers file.
type Line struct {
	Number int
	Text   string
	Digest string
}

// Lines leaves out the comments and the empty lines of a signers file.
func Lines(file []byte) (lines []Line) {
	for i, line := range strings.Split(strings.TrimPrefix(string(file), "\uFEFF"), "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			sum := sha256.Sum256([]byte(line))
			lines = append(lines, Line{Number: i + 1, Text: line, Digest: hex.EncodeToString(sum[:16])})
		}
	}
	return lines
}

// CheckEncoding refuses a signers file in UTF-16 or UTF-32, as ssh-keygen cannot read it either.
func CheckEncoding(name string, file []byte) error {
	if !bytes.Contains(file, []byte{0}) {
		return nil
	}
	return result.Fail(result.NotShared, "%s is not in UTF-8; its encoding seems to be UTF-16", name).
		Next("Save the file as UTF-8, and commit it.")
}

// A Voucher is what remains of a signature that has been checked. With it, a
// tool that knows nothing of SSH can tell whether the signer still counts.
type Voucher struct {
	// Signer is the name in the signers file.
	Signer string `json:"signer"`
	// Line is the digest of the entry that admitted the key.
	Line string `json:"line"`
	// Until is when the record, the entry or the certificate expires.
	Until time.Time `json:"until"`
}

// Name is the signer's, or "" if there is no voucher.
func (v *Voucher) Name() string {
	if v == nil {
		return ""
	}
	return v.Signer
}

// Honours reports whether a voucher still counts. A nil policy honours none.
func (p *Policy) Honours(v *Voucher) bool {
	return p != nil && time.Now().Before(v.Until) && slices.ContainsFunc(p.Lines, func(line Line) bool { return line.Digest == v.Line })
}
