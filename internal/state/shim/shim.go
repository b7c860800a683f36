// Package shim makes `discern` and `git discern` reach, from inside a project's
// command, the very install that started it.
package shim

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// A Shim is a folder to put first on PATH.
type Shim struct {
	Dir string
	// Temp is set when the folder had to go in OS temp.
	Temp *tempdir.Folder
}

// Ensure publishes the shim in the worktree's admin directory, or repairs it.
// If admin is nil or of no use, the shim goes in a new temp folder.
func Ensure(admin *adminstate.Dirs) (Shim, error) {
	script, err := script()
	if err != nil {
		return Shim{}, err
	}
	if admin != nil {
		if dir := home(*admin, script); publish(dir, script) == nil {
			return Shim{Dir: dir}, nil
		}
	}
	folder, err := tempdir.Self.Create()
	if err != nil {
		return Shim{}, err
	}
	if err := publish(folder.Path, script); err != nil {
		folder.Remove()
		return Shim{}, err
	}
	return Shim{Dir: folder.Path, Temp: folder}, nil
}

// Home returns where Ensure would try first.
func Home(admin adminstate.Dirs) (string, error) {
	script, err := script()
	return home(admin, script), err
}

// Lead returns env with the shim first on its PATH.
func (s Shim) Lead(env proc.Env) proc.Env {
	path := env.Get("PATH")
	if path == "" {
		path = "/usr/local/bin:/usr/bin:/bin"
	}
	return env.With("PATH=" + s.Dir + ":" + path)
}

func home(admin adminstate.Dirs, script string) string {
	return filepath.Join(admin.Path(adminstate.Shims), fmt.Sprintf("%.8x", sha256.Sum256([]byte(script))))
}

// script runs the dispatcher, or does its routing where a tool stands alone.
func script() (string, error) {
	dir, err := suite.Dir()
	var routes strings.Builder
	for _, command := range suite.Commands() {
		if command.Name != command.Tool {
			fmt.Fprintf(&routes, "%s) exec \"$dir/%s\" \"$@\" ;;\n", command.Name, command.Executable())
		}
	}
	return fmt.Sprintf(`#!/bin/sh
# git discern %s
dir=%s
[ -x "$dir/git-discern" ] && exec "$dir/git-discern" "$@"
case ${1:?name a command} in
%sesac
tool=$1
shift
exec "$dir/git-discern-$tool" "$@"
`, text.Line(suite.Version()), text.ShellQuote(dir), routes.String()), err
}

func publish(dir, script string) error {
	if strings.Contains(dir, ":") {
		return fmt.Errorf("%s has a colon, so it cannot go on PATH: %w", dir, unix.EINVAL)
	}
	for _, name := range []string{"discern", suite.Dispatcher} {
		path := filepath.Join(dir, name)
		if !isIntact(path, script) {
			if err := adminstate.MakeFolder(dir); err != nil {
				return err
			}
			if err := atomicfile.WriteUnsynced(path, []byte(script), modeOf(path)); err != nil {
				return err
			}
		}
		// This fails on a noexec mount.
		if err := unix.Access(path, unix.X_OK); err != nil {
			return &os.PathError{Op: "run", Path: path, Err: err}
		}
	}
	return nil
}

// modeOf lets whoever may read the script run it.
func modeOf(path string) os.FileMode {
	mode := adminstate.FileMode(path)
	return mode | mode&0o444>>2
}

func isIntact(path, script string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 || info.Size() != int64(len(script)) {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && string(content) == script
}
