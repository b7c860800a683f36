package signers_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/git-discern/git-discern/internal/share/sharetest"
	"github.com/git-discern/git-discern/internal/share/signers"
)

// A device is a hardware key, made in software.
type device struct {
	plain      ssh.Signer
	public     ssh.PublicKey
	flags      byte
	inBrowser  bool
	forAnother bool
}

func newDevice(t *testing.T, keyType string) device {
	var private any
	var err error
	if keyType == ssh.KeyAlgoSKED25519 {
		_, private, err = ed25519.GenerateKey(nil)
	} else {
		private, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	sharetest.Must(t, err)
	plain, err := ssh.NewSignerFromKey(private)
	sharetest.Must(t, err)
	text := func(s string) []byte { return ssh.Marshal(struct{ S string }{s}) }
	fields := plain.PublicKey().Marshal()[len(text(plain.PublicKey().Type())):]
	public, err := ssh.ParsePublicKey(slices.Concat(text(keyType), fields, text("ssh:test")))
	sharetest.Must(t, err)
	return device{plain: plain, public: public}
}

func (d device) PublicKey() ssh.PublicKey { return d.public }

func (d device) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	if d.forAnother {
		data = append(data, "more"...)
	}
	format, state := d.public.Type(), []byte{d.flags, 0, 0, 0, 9}
	rest := state
	if d.inBrowser {
		const origin = "https://example.com"
		data = fmt.Appendf(nil, `{"type":"webauthn.get","challenge":%q,"origin":%q,"crossOrigin":false}`,
			base64.RawURLEncoding.EncodeToString(data), origin)
		format = "webauthn-" + format
		rest = slices.Concat(state, ssh.Marshal(struct{ Origin, Data, Extensions string }{origin, string(data), ""}))
	}
	application, sum := sha256.Sum256([]byte("ssh:test")), sha256.Sum256(data)
	signature, err := d.plain.Sign(random, slices.Concat(application[:], state, sum[:]))
	if err != nil {
		return nil, err
	}
	return &ssh.Signature{Format: format, Blob: signature.Blob, Rest: rest}, nil
}

func TestHardwareSignaturesMeanWhatTheyDoToOpenSSH(t *testing.T) {
	for _, kind := range []string{ssh.KeyAlgoSKED25519, ssh.KeyAlgoSKECDSA256} {
		d := newDevice(t, kind)
		file := write(t, signers.Line("dev", d.public)+"\n")
		for variant := range 8 {
			d.flags, d.inBrowser, d.forAnother = byte(variant&1), variant&2 != 0, variant&4 != 0
			want := !d.forAnother
			if d.inBrowser && kind == ssh.KeyAlgoSKED25519 {
				want = false
			}
			signature, err := sshsig.Sign(strings.NewReader(message), d, sshsig.HashSHA256, signers.Namespace)
			sharetest.Must(t, err)
			armored := sshsig.Armor(signature)
			signature, err = sshsig.Unarmor(armored)
			sharetest.Must(t, err)
			ours := signers.Verify([]byte(message), signature)
			signed := write(t, string(armored))
			theirs := keygen(t, "-Y", "verify", "-n", signers.Namespace, "-I", "dev", "-f", file, "-s", signed)
			if (ours == nil) != want || (theirs == nil) != want {
				t.Errorf("%s, variant %d, should hold: %v; we say %v, and ssh-keygen %v", kind, variant, want, ours, theirs)
			}
		}
	}
}

func TestKindsOfCertificate(t *testing.T) {
	authority, authorityPath := sharetest.NewKey(t)
	for options, want := range map[string]bool{
		"-n dev@example.com -O force-command=true -O source-address=192.0.2.0/24": true,
		"-n other,dev@example.com -O verify-required -O critical:own@example.com": true,
		"-n dev@example.com -V always:forever":                                    true,
		"-n dev@example.com -h":                                                   false,
		"-n dev@example.com -V +1d:+2d":                                           false,
		"-O clear":                                                                false,
	} {
		user, path := sharetest.NewKey(t)
		sharetest.Must(t, os.WriteFile(path+".pub", ssh.MarshalAuthorizedKey(user.Public), 0o600))
		args := slices.Concat([]string{"-s", authorityPath, "-I", "id"}, strings.Fields(options), []string{path + ".pub"})
		sharetest.Must(t, keygen(t, args...))
		certified, err := signers.ReadKey(path + "-cert.pub")
		sharetest.Must(t, err)
		holdToOpenSSH(t, certified, authority.Public, map[string]bool{"*@example.com cert-authority KEY": want})
	}
}

func TestAProgramThatSignsWronglyIsRefused(t *testing.T) {
	named, _ := sharetest.NewKey(t)
	other, _ := sharetest.NewKey(t)
	key, err := signers.ParseKey(string(ssh.MarshalAuthorizedKey(named.Public)))
	sharetest.Must(t, err)
	signature, err := other.Sign(t.Context(), []byte("another message"))
	sharetest.Must(t, err)
	key.Program = write(t, "#!/bin/sh\nfor last; do :; done\necho '"+string(signature)+"' >\"$last.sig\"\n")
	sharetest.Must(t, os.Chmod(key.Program, 0o700))
	if _, err := key.Sign(t.Context(), []byte(message)); err == nil {
		t.Error("a signature that no reader would take was returned")
	}
}
