package signers_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/git-discern/git-discern/internal/share/sharetest"
	"github.com/git-discern/git-discern/internal/share/signers"
)

const message = "a claim\n"

func keygen(t *testing.T, args ...string) error {
	t.Helper()
	if _, err := exec.LookPath("ssh-keygen"); err != nil && os.Getenv("E2E_REQUIRE_TOOLS") == "" {
		t.Skip("ssh-keygen is missing")
	}
	command := exec.Command("ssh-keygen", args...)
	command.Stdin = strings.NewReader(message)
	return command.Run()
}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	sharetest.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// holdToOpenSSH compares our verdict on each signers file with ssh-keygen's.
func holdToOpenSSH(t *testing.T, signer *signers.Key, listed ssh.PublicKey, files map[string]bool) {
	signature, err := signer.Sign(t.Context(), []byte(message))
	sharetest.Must(t, err)
	signaturePath := write(t, string(signature))
	for file, want := range files {
		file = strings.ReplaceAll(file, "KEY", strings.TrimSpace(string(ssh.MarshalAuthorizedKey(listed)))) + "\n"
		_, ours := sharetest.List(file).Admit(signer.Public, time.Now())
		theirs := keygen(t, "-Y", "verify", "-n", signers.Namespace, "-I", "dev@example.com", "-f", write(t, file), "-s", signaturePath)
		if (ours == nil) != want || (theirs == nil) != want {
			t.Errorf("%q should admit: %v; we say %v, and ssh-keygen %v", file, want, ours, theirs)
		}
	}
}

func TestEntriesMeanWhatTheyDoToOpenSSH(t *testing.T) {
	key, _ := sharetest.NewKey(t)
	holdToOpenSSH(t, key, key.Public, map[string]bool{
		signers.Line("dev@example.com", key.Public):                           true,
		"dev@example.com KEY a comment\r":                                     true,
		"  \"dev@example.com,Some Body\"\tKEY":                                true,
		"nonsense\n\n# a comment\n*@example.com KEY":                          true,
		`dev@example.com NAMESPACES="file,git-*" KEY`:                         true,
		`dev@example.com valid-after="20200101",valid-before="29990101Z" KEY`: true,
		"dev@example.com valid-before=\"20200101\" KEY\ndev@example.com KEY":  true,
		`dev@example.com valid-before="29990101utc" KEY`:                      true,
		"# dev@example.com KEY":                                               false,
		"KEY":                                                                 false,
		"KEY dev@example.com":                                                 false,
		`dev@example.com namespaces="git" KEY`:                                false,
		`dev@example.com namespaces="*,!git-discern-?hare" KEY`:               false,
		`dev@example.com namespaces="" KEY`:                                   false,
		`dev@example.com namespaces=git-discern-share KEY`:                    false,
		`dev@example.com valid-before="202001011200" KEY`:                     false,
		`dev@example.com valid-after="29990101120000" KEY`:                    false,
		`dev@example.com valid-before="2999-01-01" KEY`:                       false,
		`dev@example.com no-such-option KEY`:                                  false,
		`dev@example.com cert-authority KEY`:                                  false,
	})
}

func TestCertificates(t *testing.T) {
	authority, authorityPath := sharetest.NewKey(t)
	for validity, isValid := range map[string]bool{"-1h:+1h": true, "-2h:-1h": false} {
		user, path := sharetest.NewKey(t)
		sharetest.Must(t, os.WriteFile(path+".pub", ssh.MarshalAuthorizedKey(user.Public), 0o600))
		sharetest.Must(t, keygen(t, "-s", authorityPath, "-I", "id", "-n", "dev@example.com", "-V", validity, path+".pub"))
		certified, err := signers.ReadKey(path + "-cert.pub")
		sharetest.Must(t, err)
		holdToOpenSSH(t, certified, authority.Public, map[string]bool{
			"*@example.com cert-authority KEY": isValid, "*@example.org cert-authority KEY": false, "*@example.com KEY": false,
		})
		admitted, _ := sharetest.List("* cert-authority "+string(ssh.MarshalAuthorizedKey(authority.Public))).Admit(certified.Public, time.Now())
		if v := admitted.Voucher; isValid && (v.Signer != "dev@example.com" || v.Until.IsZero() || time.Until(v.Until) > time.Hour) {
			t.Errorf("the voucher is %+v", v)
		}
	}
}

func TestAFileFromWindowsReadsLikeAnyOther(t *testing.T) {
	key, path := sharetest.NewKey(t)
	list := sharetest.List("\uFEFF" + signers.Line("Some Body", key.Public) + " \r\n\r\nnonsense\r\n")
	admitted, err := list.Admit(key.Public, time.Now())
	if err != nil || admitted.Voucher.Signer != "Some Body" || len(list.Problems) != 1 || !strings.HasPrefix(list.Problems[0], "line 3 ") {
		t.Error(admitted.Voucher, list.Problems, err)
	}
	// A secret that was pasted into a form often comes back so.
	content, _ := os.ReadFile(path)
	pasted, err := signers.ReadKey(write(t, "\uFEFF"+strings.TrimSpace(strings.ReplaceAll(string(content), "\n", "\r\n"))))
	if err != nil || pasted.Fingerprint() != key.Fingerprint() {
		t.Error(err)
	}
}

func TestEveryKindOfKeySigns(t *testing.T) {
	for _, kind := range []string{"ed25519", "ecdsa", "rsa"} {
		path := filepath.Join(t.TempDir(), kind)
		sharetest.Must(t, keygen(t, "-q", "-t", kind, "-N", "", "-f", path))
		for _, file := range []string{path, path + ".pub"} {
			key, err := signers.ReadKey(file)
			sharetest.Must(t, err)
			armored, err := key.Sign(t.Context(), []byte(message))
			sharetest.Must(t, err)
			signature, err := sshsig.Unarmor(armored)
			sharetest.Must(t, err)
			sharetest.Must(t, sshsig.Verify(bytes.NewReader([]byte(message)), signature, key.Public, sshsig.HashSHA512, signers.Namespace))
		}
	}
}

func TestALockedKeyFailsWithoutAsking(t *testing.T) {
	t.Setenv("SSH_AUTH_SOCK", "")
	path := filepath.Join(t.TempDir(), "locked")
	sharetest.Must(t, keygen(t, "-q", "-t", "ed25519", "-a", "1", "-N", "a passphrase", "-f", path))
	key, err := signers.ReadKey(path)
	sharetest.Must(t, err)
	if _, err := key.Sign(t.Context(), []byte(message)); err == nil || !strings.Contains(err.Error(), "passphrase") {
		t.Error(err)
	}
}

func FuzzSigners(f *testing.F) {
	key, _ := sharetest.NewKey(f)
	stranger, _ := sharetest.NewKey(f)
	f.Add(strings.Replace(signers.Line("a,!b*", key.Public), " ", ` cert-authority,valid-after="20200101Z",`, 1))
	f.Fuzz(func(t *testing.T, file string) {
		list := sharetest.List(file)
		_, _ = list.Admit(key.Public, time.Now())
		if _, err := list.Admit(stranger.Public, time.Now()); err == nil {
			t.Error("a key that is not listed was admitted")
		}
	})
}
