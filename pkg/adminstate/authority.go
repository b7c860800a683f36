package adminstate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// ErrNoAuthority is returned by an Authority that Prove did not make.
var ErrNoAuthority = errors.New("write access was not proved")

// An Authority is the proof that this process could write a worktree's
// validation state. The zero value writes nothing.
type Authority struct {
	proved *Dirs
}

// Prove probes the write of every validation entry, making the state
// folder first. A denial is a *DeniedError.
func Prove(dirs Dirs) (Authority, error) {
	var targets []Target
	for _, entry := range registry {
		if !entry.validation {
			continue
		}
		folder := filepath.Dir(dirs.Path(entry))
		if err := makeStateFolder(folder); err != nil {
			return Authority{}, &DeniedError{Path: folder, Err: err, step: makeDirectory}
		}
		targets = append(targets, dirs.Target(entry))
	}
	if err := Probe(targets...); err != nil {
		return Authority{}, err
	}
	return Authority{proved: &dirs}, nil
}

// makeStateFolder does not bring back the admin directory of a worktree that is gone.
func makeStateFolder(folder string) error {
	if _, err := os.Lstat(folder); err == nil {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(folder)); err != nil {
		return err
	}
	return MakeFolder(folder)
}

// Write replaces a validation entry, atomically and durably.
func (a Authority) Write(entry Entry, data []byte) error {
	path, err := a.path(entry)
	if err != nil {
		return err
	}
	_ = atomicfile.RemoveLeftovers(path)
	return atomicfile.Write(path, data, FileMode(path))
}

// Remove deletes a validation entry. One that is absent is no error.
func (a Authority) Remove(entry Entry) error {
	path, err := a.path(entry)
	if err != nil {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (a Authority) path(entry Entry) (string, error) {
	if a.proved == nil {
		return "", ErrNoAuthority
	}
	if !entry.validation {
		return "", fmt.Errorf("%q is not validation state: %w", entry.name, ErrNoAuthority)
	}
	return a.proved.Path(entry), nil
}
