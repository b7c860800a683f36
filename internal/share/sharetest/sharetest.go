// Package sharetest makes keys and records for tests.
package sharetest

import (
	"crypto/ed25519"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/share/signers"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// NewKey makes a key, and the file that holds it.
func NewKey(t testing.TB) (made *signers.Key, path string) {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	Must(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	Must(t, err)
	path = filepath.Join(t.TempDir(), "key")
	Must(t, os.WriteFile(path, pem.EncodeToMemory(block), 0o600))
	made, err = signers.ReadKey(path)
	Must(t, err)
	return made, path
}

// List reads a signers file.
func List(file string) signers.List { return signers.Parse(trust.Lines([]byte(file))) }

// KeyOf makes up a job's key.
func KeyOf(job string) string { return string(blobs.DigestOf([]byte(job))) }

// Claim says that the jobs passed just now, each on its KeyOf.
func Claim(jobs ...string) claim.Claim {
	c := claim.Claim{At: time.Now().UTC()}
	for _, job := range jobs {
		c.Passes = append(c.Passes, &store.Result{Key: KeyOf(job), Name: job, Outcome: result.OK, At: c.At, Duration: 1000})
	}
	return c
}

// Sign makes a record.
func Sign(t testing.TB, signer *signers.Key, c claim.Claim) *claim.Record {
	t.Helper()
	record, err := claim.Sign(t.Context(), c, signer)
	Must(t, err)
	return record
}

// Topics asks for the jobs by their KeyOf.
func Topics(jobs ...string) (topics []claim.Topic) {
	for _, job := range jobs {
		topics = append(topics, claim.OfKey(KeyOf(job)))
	}
	return topics
}
