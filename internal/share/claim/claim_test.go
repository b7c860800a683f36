package claim_test

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/share/sharetest"
	"github.com/git-discern/git-discern/internal/share/signers"
	"github.com/git-discern/git-discern/internal/state/record"
)

func TestVerify(t *testing.T) {
	key, _ := sharetest.NewKey(t)
	line, now := signers.Line("dev", key.Public), time.Now()
	signed := sharetest.Sign(t, key, sharetest.Claim("test"))
	voucher, err := signed.Verify(sharetest.List(line), "", now)
	if err != nil || voucher.Signer != "dev" || !voucher.Until.Equal(signed.At.Add(trust.RecordLifetime)) {
		t.Fatal(voucher, err)
	}
	tomorrow := now.Add(24 * time.Hour).UTC()
	expiring := strings.Replace(line, " ", ` valid-before="`+tomorrow.Format("20060102150405")+`Z",`, 1)
	if voucher, err := signed.Verify(sharetest.List(expiring), "", now); err != nil || voucher.Until.Unix() != tomorrow.Unix() {
		t.Error(voucher, err)
	}
	for want, c := range map[string]struct {
		file, project string
		now           time.Time
	}{
		"is not among the signers": {"", "", now},
		// The record is dated within the key's time, which anyone with the key could claim.
		"expired on":       {expiring, "", tomorrow.Add(time.Minute)},
		"another project":  {line, "shop", now},
		"in the future":    {line, "", now.Add(-time.Hour)},
		"over 30 days old": {line, "", now.Add(trust.RecordLifetime + time.Hour)},
	} {
		if _, err := signed.Verify(sharetest.List(c.file), c.project, c.now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, got %v", want, err)
		}
	}
}

func TestASignatureCoversOnlyItsOwnClaim(t *testing.T) {
	key, path := sharetest.NewKey(t)
	_, signature, _ := bytes.Cut(sharetest.Sign(t, key, sharetest.Claim("lint")).Bytes, []byte("\n"))
	other, err := record.Encode(sharetest.Claim("test"))
	sharetest.Must(t, err)

	content, _ := os.ReadFile(path)
	private, err := ssh.ParsePrivateKey(content)
	sharetest.Must(t, err)
	ofACommit, err := sshsig.Sign(bytes.NewReader(other), private, sshsig.HashSHA512, "git")
	sharetest.Must(t, err)

	for _, signature := range [][]byte{signature, sshsig.Armor(ofACommit)} {
		parsed, err := claim.Parse(slices.Concat(other, signature))
		sharetest.Must(t, err)
		if _, err := parsed.Verify(sharetest.List("dev "+string(ssh.MarshalAuthorizedKey(key.Public))), "", time.Now()); err == nil {
			t.Errorf("%s was taken", signature)
		}
	}
}

func TestSplitUndoesJoining(t *testing.T) {
	key, _ := sharetest.NewKey(t)
	want := [][]byte{
		sharetest.Sign(t, key, sharetest.Claim("-----END SSH SIGNATURE-----\n")).Bytes, sharetest.Sign(t, key, sharetest.Claim("test")).Bytes,
	}
	if got := slices.Collect(claim.Split(bytes.Join(want, nil))); !reflect.DeepEqual(got, want) {
		t.Errorf("%q", got)
	}
}

// FuzzRecord starts from the released sample, which so must go on verifying.
func FuzzRecord(f *testing.F) {
	const samples = "../../../e2e/testdata/formats-2/"
	sample, err := os.ReadFile(samples + "shared-record")
	sharetest.Must(f, err)
	file, err := os.ReadFile(samples + "signers")
	sharetest.Must(f, err)
	original, err := claim.Parse(sample)
	sharetest.Must(f, err)
	list := sharetest.List(string(file))
	_, err = original.Verify(list, original.Project, original.At)
	sharetest.Must(f, err)

	data, err := record.Decode[json.RawMessage](sample[:bytes.IndexByte(sample, '\n')])
	sharetest.Must(f, err)
	f.Add([]byte(data), sample[bytes.IndexByte(sample, '\n')+1:])
	f.Fuzz(func(t *testing.T, data, signature []byte) {
		// With a right checksum, the input gets past the envelope.
		enveloped, _ := record.Encode(json.RawMessage(data))
		for encoded := range claim.Split(slices.Concat(enveloped, signature, data)) {
			parsed, err := claim.Parse(encoded)
			if err != nil {
				continue
			}
			if _, err := parsed.Verify(list, original.Project, original.At); err == nil && !reflect.DeepEqual(parsed.Claim, original.Claim) {
				t.Errorf("a claim that nobody signed was taken: %+v", parsed.Claim)
			}
		}
	})
}
