// Package sandbox denies writes for real, as the sandboxes of agents do.
package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// Main is `deny PATH… -- COMMAND…`: run a command that cannot write at or
// below the paths. With Landlock, access(2) still says yes, as in an agent's
// sandbox; nothing new can then be made directly in a path's ancestors either.
func Main() {
	split := slices.Index(os.Args, "--")
	paths, command := os.Args[1:split], os.Args[split+1:]
	for i := range paths {
		paths[i], _ = filepath.Abs(paths[i])
	}
	var err error
	if abi, abiErr := landlocksys.LandlockGetABIVersion(); abiErr == nil && abi >= 2 {
		err = landlock.V3.BestEffort().RestrictPaths(append(writableBeside("/", paths), landlock.RODirs("/"))...)
	} else {
		command = append(otherSandbox(paths), command...)
	}
	if err == nil {
		var program string
		if program, err = exec.LookPath(command[0]); err == nil {
			err = syscall.Exec(program, command, os.Environ())
		}
	}
	fmt.Fprintln(os.Stderr, "deny:", err)
	os.Exit(125)
}

// writableBeside allows everything in dir but the denied paths. Landlock can
// only allow, so it names each sibling on the way down.
func writableBeside(dir string, denied []string) (rules []landlock.Rule) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case slices.Contains(denied, path) || entry.Type()&os.ModeSymlink != 0:
		case slices.ContainsFunc(denied, func(d string) bool { rel, _ := filepath.Rel(path, d); return filepath.IsLocal(rel) }):
			rules = append(rules, writableBeside(path, denied)...)
		case entry.IsDir():
			rules = append(rules, landlock.RWDirs(path).WithRefer().IgnoreIfMissing())
		case entry.Type().IsRegular():
			rules = append(rules, landlock.RWFiles(path).IgnoreIfMissing())
		}
	}
	return rules
}

func otherSandbox(paths []string) []string {
	if runtime.GOOS == "darwin" {
		profile := "(version 1)(allow default)"
		for _, path := range paths {
			profile += fmt.Sprintf("(deny file-write* (subpath %q))", path)
		}
		return []string{"sandbox-exec", "-p", profile}
	}
	prefix := []string{"bwrap", "--dev-bind", "/", "/"}
	for _, path := range paths {
		prefix = append(prefix, "--ro-bind", path, path)
	}
	return prefix
}
