package signers

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/git"
)

// A Key signs records.
type Key struct {
	Public ssh.PublicKey
	// Program stands in for ssh-keygen, as Git's gpg.ssh.program does.
	Program string

	// path is empty for a key that was given as text.
	path string
	// private is nil where an agent or a device has to sign.
	private ssh.Signer
}

// ReadKey reads a private or a public key. Its errors name neither the path
// nor the content, since a key is often pasted where its path belongs.
func ReadKey(path string) (*Key, error) {
	content, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	private, err := ssh.ParsePrivateKey(content)
	if err == nil {
		return &Key{Public: private.PublicKey(), path: path, private: private}, nil
	}
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && locked.PublicKey != nil {
		return &Key{Public: locked.PublicKey, path: path}, nil
	}
	// The file of a hardware key is only a handle, with the public key beside it.
	beside, _ := readKeyFile(path + ".pub")
	key, err := ParseKey(string(content) + "\n" + string(beside))
	if err == nil {
		key.path = path
	}
	return key, err
}

// ParseKey reads a public key whose private half is in an agent.
func ParseKey(text string) (*Key, error) {
	public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil {
		return nil, errors.New("it holds no SSH key")
	}
	return &Key{Public: public}, nil
}

// readKeyFile keeps the path out of its errors.
func readKeyFile(path string) ([]byte, error) {
	const mostBytes = 64 << 10
	content, err := smallfile.Read(path, mostBytes)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), errors.New("it is not a regular file"))
	}
	return bytes.TrimPrefix(content, []byte("\uFEFF")), nil
}

// Fingerprint is as `ssh-keygen -l` shows it.
func (k *Key) Fingerprint() string { return ssh.FingerprintSHA256(k.Public) }

// Sign returns an armored signature. It never asks for a passphrase.
func (k *Key) Sign(ctx context.Context, message []byte) ([]byte, error) {
	if k.private == nil {
		return k.signWithProgram(ctx, message)
	}
	signature, err := sshsig.Sign(bytes.NewReader(message), k.private, sshsig.HashSHA512, Namespace)
	if err != nil {
		return nil, err
	}
	return sshsig.Armor(signature), nil
}

// signWithProgram passes files, as Git does, since stand-ins for ssh-keygen expect that.
func (k *Key) signWithProgram(ctx context.Context, message []byte) ([]byte, error) {
	work, err := tempdir.Work.Create()
	if err != nil {
		return nil, err
	}
	defer work.Remove()
	messagePath, publicPath := filepath.Join(work.Path, "record"), filepath.Join(work.Path, "key.pub")
	err = errors.Join(os.WriteFile(messagePath, message, 0o600), os.WriteFile(publicPath, ssh.MarshalAuthorizedKey(k.Public), 0o600))
	if err != nil {
		return nil, err
	}
	var stderr strings.Builder
	program := cmp.Or(k.Program, "ssh-keygen")
	err = proc.Run(ctx, proc.Command{
		Path: program, Args: []string{"-Y", "sign", "-n", Namespace, "-f", cmp.Or(k.path, publicPath), messagePath},
		Env: git.ProjectEnv().With("SSH_ASKPASS_REQUIRE=never"), Stderr: &stderr, Detach: true,
	})
	if err != nil {
		said := strings.TrimSpace(strings.ReplaceAll(stderr.String(), cmp.Or(k.path, publicPath), "the key"))
		return nil, fmt.Errorf("%s: %s", program, cmp.Or(said, err.Error()))
	}
	armored, err := os.ReadFile(messagePath + ".sig")
	if err != nil {
		return nil, err
	}
	if signature, err := sshsig.Unarmor(armored); err != nil || Verify(message, signature) != nil {
		return nil, fmt.Errorf("%s made a signature that does not hold", program)
	}
	return armored, nil
}
