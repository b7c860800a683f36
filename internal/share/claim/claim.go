// Package claim is the signed record that leaves the machine: one line that
// says which jobs passed, then an SSH signature of that line.
package claim

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/share/signers"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/record"
)

// The limits of a record.
const (
	MaxBytes  = 1 << 20
	MaxPasses = 250
	// clockSlack is how far a signer's clock may be ahead of the reader's.
	clockSlack = 5 * time.Minute
)

const signatureEnd = "-----END SSH SIGNATURE-----\n"

// ErrDamaged says that some bytes are no record.
const ErrDamaged = Unusable("a record is damaged")

// A Claim is all that a signature covers. It holds many passes, so that a push
// costs one touch of a hardware key, and a reader one check.
type Claim struct {
	Project string    `json:"project,omitempty"`
	At      time.Time `json:"at"`
	// Passes has results in their public form. A failure among them withdraws the earlier passes on its key.
	Passes []*store.Result `json:"passes"`
}

// A Record is a claim and a signature, which may be anybody's or false until Verify says otherwise.
type Record struct {
	Claim
	// Bytes is the record as it is stored.
	Bytes []byte

	signed    []byte
	signature *sshsig.Signature
}

// Sign makes the record of a claim.
func Sign(ctx context.Context, claim Claim, key *signers.Key) (*Record, error) {
	line, err := record.Encode(claim)
	if err != nil {
		return nil, err
	}
	signature, err := key.Sign(ctx, line)
	if err != nil {
		return nil, err
	}
	return Parse(slices.Concat(line, bytes.TrimSpace(signature), []byte("\n")))
}

// Parse reads one record. It checks the shape, and not the signature.
func Parse(encoded []byte) (*Record, error) {
	if len(encoded) > MaxBytes {
		return nil, Unusable("a record is past the limit of 1 MiB")
	}
	end := bytes.IndexByte(encoded, '\n') + 1
	claim, err := record.Decode[Claim](encoded[:end])
	if errors.Is(err, record.ErrNewer) {
		return nil, Unusable("a record is from a newer release of git discern")
	}
	if err != nil || len(claim.Passes) > MaxPasses {
		return nil, ErrDamaged
	}
	if slices.ContainsFunc(claim.Passes, isMalformed) {
		return nil, ErrDamaged
	}
	signature, err := sshsig.Unarmor(encoded[end:])
	if err != nil || !bytes.HasSuffix(encoded, []byte(signatureEnd)) {
		return nil, ErrDamaged
	}
	return &Record{Claim: claim, Bytes: encoded, signed: encoded[:end], signature: signature}, nil
}

func isMalformed(r *store.Result) bool {
	switch {
	case r == nil, !blobs.Digest(r.Key).IsValid(), r.Duration < 0:
		return true
	}
	return r.Outputs != "" && !r.Outputs.IsValid()
}

// HasEnd reports whether a piece from Split ends as a record does.
func HasEnd(piece []byte) bool { return bytes.HasSuffix(piece, []byte(signatureEnd)) }

// Split cuts a file of records into single ones.
func Split(file []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for part := range bytes.SplitAfterSeq(file, []byte(signatureEnd)) {
			if len(part) > 0 && !yield(part) {
				return
			}
		}
	}
}

// Verify says who vouches for the record, by the reader's list and clock.
func (r *Record) Verify(list signers.List, project string, now time.Time) (*trust.Voucher, error) {
	public := r.signature.PublicKey
	if signers.Verify(r.signed, r.signature) != nil {
		return nil, errors.New("a record does not match its signature")
	}
	admission, err := list.Admit(public, now)
	voucher := admission.Voucher
	switch {
	case err != nil:
		return nil, fmt.Errorf("the key %s %w", ssh.FingerprintSHA256(public), err)
	case r.Project != project:
		return nil, fmt.Errorf("a record of %s is for another project", voucher.Signer)
	case r.At.After(now.Add(clockSlack)):
		return nil, fmt.Errorf("a record of %s is dated in the future, so one of your clocks is wrong", voucher.Signer)
	case r.HasExpired(now):
		return nil, fmt.Errorf("a record of %s is over 30 days old", voucher.Signer)
	}
	voucher.Until = signers.Earlier(voucher.Until, r.At.Add(trust.RecordLifetime)).UTC()
	return &voucher, nil
}

// HasExpired reports whether the claim is too old to count.
func (c Claim) HasExpired(now time.Time) bool { return now.Sub(c.At) > trust.RecordLifetime }
