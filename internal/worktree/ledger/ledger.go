// Package ledger records how to destroy each resource, before it is created.
// The record is the only copy that counts: it outlives the worktree and the
// config that it came from.
package ledger

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// An Entry is one resource that exists, or may.
type Entry struct {
	Name     string `json:"name"`
	Worktree string `json:"worktree"`
	// Token is that of the worktree's identity.
	Token string    `json:"token"`
	At    time.Time `json:"at"`
	// Created is false until the create command has succeeded.
	Created bool `json:"created"`
	// Destroy is fully expanded, and runs with Env.
	Destroy []string      `json:"destroy"`
	Env     []string      `json:"env"`
	Timeout result.Millis `json:"timeout_ms"`
	Retries int           `json:"retries"`
	GC      bool          `json:"gc"`
}

// Path is the file that holds the entry.
func (e Entry) Path(admin adminstate.Dirs) string {
	return filepath.Join(admin.Path(adminstate.Ledger), fmt.Sprintf("%s-%.6x.json", e.Token, sha256.Sum256([]byte(e.Name))))
}

// Write stores the entry durably.
func (e Entry) Write(admin adminstate.Dirs) error { return record.Write(e.Path(admin), e) }

// Remove forgets a resource that has been destroyed.
func (e Entry) Remove(admin adminstate.Dirs) error { return record.Remove(e.Path(admin)) }

// RemoveLeftovers deletes what killed writes left for the worktree with token.
func RemoveLeftovers(admin adminstate.Dirs, token string) (err error) {
	dir := admin.Path(adminstate.Ledger)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), "."+token+"-") {
			err = errors.Join(err, os.Remove(filepath.Join(dir, file.Name())))
		}
	}
	return err
}

// Read returns every entry, oldest first. One that cannot be read may stand for
// a live resource, so it is an error; the others are returned with it.
func Read(admin adminstate.Dirs) ([]Entry, error) { return read(admin, "") }

// Of is Read for the worktree whose identity has token.
func Of(admin adminstate.Dirs, token string) ([]Entry, error) { return read(admin, token+"-") }

func read(admin adminstate.Dirs, prefix string) (entries []Entry, firstErr error) {
	dir := admin.Path(adminstate.Ledger)
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), prefix) || strings.HasPrefix(file.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, file.Name())
		if entry, err := record.Read[Entry](path); err == nil {
			entries = append(entries, entry)
		} else if !errors.Is(err, fs.ErrNotExist) {
			firstErr = cmp.Or(firstErr, unreadable(path, err))
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return entries, firstErr
}

func unreadable(path string, err error) error {
	failure := result.Fail(result.DamagedState, "the resource ledger's entry %s cannot be read: %v", path, err)
	if errors.Is(err, record.ErrNewer) {
		return failure.Next("Upgrade git discern, then run the command again.")
	}
	return failure.Next("Destroy by hand the resource whose name ends in %.8s, then delete that file.", filepath.Base(path))
}
