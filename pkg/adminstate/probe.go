package adminstate

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// ProbePrefix begins the name of every throwaway file that a probe makes,
// except in a RefDirectory.
const ProbePrefix = "." + refProbePrefix

const refProbePrefix = "discern-probe-"

// A Target is a path that is about to be written. It need not exist.
type Target struct {
	Path string
	Kind Kind
}

// Probe tries writing the targets, and leaves nothing behind. In each
// folder concerned, or its nearest ancestor that exists, it creates, writes,
// renames and deletes a throwaway file. Of an existing file it only asks for a
// writable handle. A denial is a *DeniedError.
func Probe(targets ...Target) error {
	probed := map[string]bool{}
	for _, target := range targets {
		dir := target.Path
		if target.Kind == File {
			dir = filepath.Dir(dir)
		}
		if !probed[dir] {
			probed[dir] = true
			err := probeDirectory(dir, target.Kind)
			if errors.Is(err, fs.ErrNotExist) {
				err = probeDirectory(dir, target.Kind) // Another process has just removed the folder.
			}
			if err != nil {
				return err
			}
		}
		if target.Kind == File {
			if err := probeFile(target.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

func probeFile(path string) error {
	// O_NONBLOCK keeps a named pipe from hanging the probe.
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &DeniedError{Path: path, Err: err, step: openFile}
	}
	return nil
}

func probeDirectory(wanted string, kind Kind) error {
	dir := wanted
	for isAbsent(dir) && filepath.Dir(dir) != dir {
		dir = filepath.Dir(dir)
	}
	removeAbandonedProbes(dir)
	prefix, suffix := ProbePrefix, ""
	if kind == RefDirectory {
		prefix, suffix = refProbePrefix, ".lock"
	}
	throwaway := filepath.Join(dir, fmt.Sprintf("%s%d-%x", prefix, os.Getpid(), rand.Uint64()))
	if err := probeWrite(throwaway+suffix, throwaway+"-renamed"+suffix); err != nil {
		return &DeniedError{Path: dir, Err: err, step: writeInDirectory}
	}
	if dir == wanted {
		return nil
	}
	// A sandbox can allow new files and still deny new directories.
	err := os.Mkdir(throwaway, 0o700)
	if err == nil {
		err = os.Remove(throwaway)
	}
	if err != nil {
		return &DeniedError{Path: wanted, Err: err, step: makeDirectory}
	}
	return nil
}

func probeWrite(path, renamed string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString("probe\n")
	if err = errors.Join(err, file.Close()); err == nil {
		if err = os.Rename(path, renamed); err == nil {
			path = renamed
		}
	}
	return errors.Join(err, os.Remove(path))
}

// removeAbandonedProbes clears up after a process that was killed mid-probe.
func removeAbandonedProbes(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), ProbePrefix)
		if !ok && strings.HasSuffix(entry.Name(), ".lock") {
			rest, ok = strings.CutPrefix(entry.Name(), refProbePrefix)
		}
		if !ok {
			continue
		}
		owner, _, _ := strings.Cut(rest, "-")
		if pid, err := strconv.Atoi(owner); err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
