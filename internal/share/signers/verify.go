package signers

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

var errSignature = errors.New("the signature does not hold")

// Verify checks that a signature of message is by the key that it names, as `ssh-keygen -Y verify` does.
// Whether that key may sign is for Admit to say.
func Verify(message []byte, signature *sshsig.Signature) error {
	key := verifier{signature.PublicKey}
	return sshsig.Verify(bytes.NewReader(message), signature, key, signature.HashAlgorithm, Namespace)
}

// A verifier takes the signatures that OpenSSH does. The library's keys go by the rules for logging in.
type verifier struct{ ssh.PublicKey }

func (v verifier) Verify(data []byte, signature *ssh.Signature) error {
	key := v.PublicKey
	if certificate, isCertificate := key.(*ssh.Certificate); isCertificate {
		key = certificate.Key
	}
	switch key.Type() {
	case ssh.KeyAlgoSKED25519, ssh.KeyAlgoSKECDSA256:
		return verifyHardware(key, data, signature)
	case ssh.KeyAlgoRSA:
		if signature.Format == ssh.KeyAlgoRSA {
			return errSignature // That is SHA-1.
		}
	}
	return key.Verify(data, signature)
}

// webAuthnFormat is that of a hardware key's signature which was made through a browser.
const webAuthnFormat = "webauthn-" + ssh.KeyAlgoSKECDSA256

// verifyHardware follows OpenSSH's PROTOCOL.u2f, and does not ask whether the key was touched.
func verifyHardware(key ssh.PublicKey, data []byte, signature *ssh.Signature) error {
	// The signature is followed by the device's flags, in one byte, and its counter, in four.
	const stateLength = 5
	holder, hasPlain := key.(ssh.CryptoPublicKey)
	if !hasPlain || len(signature.Rest) < stateLength {
		return errSignature
	}
	plain, err := ssh.NewPublicKey(holder.CryptoPublicKey())
	if err != nil {
		return err
	}
	state, rest := signature.Rest[:stateLength], signature.Rest[stateLength:]
	var extensions []byte
	if signature.Format == webAuthnFormat && key.Type() == ssh.KeyAlgoSKECDSA256 {
		if data, extensions, err = unwrapWebAuthn(data, rest); err != nil {
			return err
		}
	} else if signature.Format != key.Type() || len(rest) > 0 {
		return errSignature
	}
	// The key's application follows the plain key's fields, and its own length in four bytes.
	application := key.Marshal()[len(plain.Marshal())-len(plain.Type())+len(key.Type())+4:]
	applicationSum, dataSum := sha256.Sum256(application), sha256.Sum256(data)
	signed := slices.Concat(applicationSum[:], state, extensions, dataSum[:])
	return plain.Verify(signed, &ssh.Signature{Format: plain.Type(), Blob: signature.Blob})
}

// unwrapWebAuthn returns what the browser had signed in place of data, which it must quote as its challenge.
func unwrapWebAuthn(data, rest []byte) (clientData, extensions []byte, err error) {
	var fields struct{ Origin, ClientData, Extensions []byte }
	if err := ssh.Unmarshal(rest, &fields); err != nil {
		return nil, nil, err
	}
	start := fmt.Appendf(nil, `{"type":"webauthn.get","challenge":"%s","origin":"%s"`,
		base64.RawURLEncoding.EncodeToString(data), fields.Origin)
	if !bytes.HasPrefix(fields.ClientData, start) {
		return nil, nil, errSignature
	}
	return fields.ClientData, fields.Extensions, nil
}
