package share

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/share/signers"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A keySource says where a key was named, to complete "the key …".
type keySource string

const (
	fromFlag     keySource = "that --key names"
	fromVariable keySource = "that " + proc.ShareKeyVariable + " names"
	remembered   keySource = "that `share init` was given"
	gitsOwn      keySource = "in Git's user.signingKey"
)

// A signer is the key that this clone signs with.
type signer struct {
	*signers.Key
	source keySource
}

// chosenKey is what `share init` remembers.
type chosenKey struct {
	// Path is empty for Git's own signing key.
	Path string `json:"path,omitempty"`
}

// findSigner gives the source also with an error.
func findSigner(ctx context.Context, repo *git.Repo) (signer, error) {
	if path := os.Getenv(proc.ShareKeyVariable); path != "" {
		return readSigner(path, fromVariable)
	}
	chosen, err := record.Read[chosenKey](repo.Admin.Path(adminstate.ShareKey))
	if chosen.Path != "" {
		return readSigner(chosen.Path, remembered)
	}
	found, gitErr := gitsSigner(ctx, repo)
	if !errors.Is(err, fs.ErrNotExist) {
		found.source = remembered
	}
	return found, gitErr
}

func gitsSigner(ctx context.Context, repo *git.Repo) (found signer, err error) {
	found.source = gitsOwn
	settings, err := repo.Settings(ctx)
	if err != nil {
		return found, err
	}
	named := settings.Get("user.signingkey")
	if named == "" || settings.Get("gpg.format") != "ssh" {
		return found, result.Fail(result.NoKey, "there is no SSH key to sign with").
			Next("To sign passes, run `git discern share init --key FILE`, or in CI set %s. `ssh-keygen` makes a key.", proc.ShareKeyVariable)
	}
	if key, notAKey := signers.ParseKey(strings.TrimPrefix(named, "key::")); notAKey == nil {
		found.Key = key
	} else if found, err = readSigner(fromRoot(repo, named), gitsOwn); err != nil {
		return found, err
	}
	found.Program = settings.Get("gpg.ssh.program")
	return found, nil
}

// fromRoot reads a path in Git's settings as Git does.
func fromRoot(repo *git.Repo, path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "~/") {
		return path
	}
	return filepath.Join(repo.Dir(), path)
}

// absolute also expands ~/, which no shell does in --key=~/… or in a CI file.
func absolute(path string) (string, error) {
	if rest, isInHome := strings.CutPrefix(path, "~/"); isInHome {
		path = filepath.Join(os.Getenv("HOME"), rest)
	}
	return filepath.Abs(path)
}

func readSigner(path string, source keySource) (found signer, err error) {
	found.source = source
	if path, err = absolute(path); err == nil {
		found.Key, err = signers.ReadKey(path)
	}
	if err != nil {
		return found, result.Fail(result.NoKey, "the key %s cannot be read: %v", source, err).
			Next("Give the path of an SSH key's file, such as ~/.ssh/id_ed25519, to `git discern share init --key` or in %s.", proc.ShareKeyVariable)
	}
	return found, nil
}
