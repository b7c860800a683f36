package e2e

import (
	"bufio"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// TestSigningAsksOnTheTerminal has each command that makes a commit sign it
// with a key that needs a passphrase.
func TestSigningAsksOnTheTerminal(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		lacking(t, "ssh-keygen")
	}
	s := newFaultSite(t, `jobs.test = "true"
		standards.size = { direction = "down", limit = 9, run = "echo DISCERN_METRIC size 1" }`)
	one, two := s.task("one", "echo 1 >one"), s.task("two", "echo 2 >two")
	s.sh("repo", `git commit -q --allow-empty -m later; ssh-keygen -q -a 1 -t ed25519 -N sesame -f ../key
		git config gpg.format ssh; git config user.signingKey "$PWD/../key"; git config commit.gpgSign true`)
	for _, each := range []struct{ dir, command, commit string }{
		{one, "accept --keep", "main"}, {two, "update", "agent/two"}, {"repo", "standards --pin", "main"},
	} {
		cmd := s.command(each.dir, "sh", "-c", "git discern "+each.command)
		terminal, err := pty.Start(cmd)
		s.must(err)
		// The prompt ends in no newline.
		screen := bufio.NewReader(terminal)
		for said := ""; !strings.Contains(said, "passphrase"); s.must(err) {
			said, err = screen.ReadString(':')
		}
		fmt.Fprintln(terminal, "sesame")
		awaitExit(t, cmd, follow(t, screen), 0)
		s.must(terminal.Close())
		s.sh("repo", "git cat-file commit "+each.commit+" | grep -q 'SSH SIGNATURE'")
	}
}
