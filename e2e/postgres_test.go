package e2e

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["postgres"] = startPostgres }

// startPostgres is `postgres`: serve a new cluster on a socket in a folder of
// its own, until the script ends, and point the script's clients at it.
func startPostgres(ts *testscript.TestScript, _ bool, _ []string) {
	bin := postgresBin()
	if bin == "" {
		lacking(scriptT(ts), "PostgreSQL")
	}
	// A socket's path is short, so this lies above the script's own folder.
	dir, err := os.MkdirTemp(suiteDir, "pg")
	ts.Check(err)
	owner := unprivileged(ts, dir)
	run := func(program string, args ...string) {
		command := exec.Command(filepath.Join(bin, program), append([]string{"-D", dir}, args...)...)
		command.Dir, command.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		if out, err := command.CombinedOutput(); err != nil {
			ts.Fatalf("%s: %v\n%s", program, err, out)
		}
	}
	run("initdb", "--no-sync", "--auth=trust", "--username=test", "--locale=C")
	run("pg_ctl", "start", "--wait", "--log", filepath.Join(dir, "log"), "-o", "-F -c listen_addresses= -p 5432 -k "+dir)
	ts.Defer(func() { run("pg_ctl", "stop", "--mode=immediate") })
	ts.Setenv("PGHOST", dir)
	ts.Setenv("PGUSER", "test")
	ts.Setenv("PATH", bin+":"+ts.Getenv("PATH"))
}

func postgresBin() string {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(debian) > 0 {
		return filepath.Dir(debian[len(debian)-1])
	}
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb)
	}
	return ""
}

// unprivileged hands dir to another user if this is root, whom the server refuses.
func unprivileged(ts *testscript.TestScript, dir string) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	ts.Check(err)
	uid, err := strconv.ParseUint(nobody.Uid, 10, 32)
	ts.Check(err)
	ts.Check(os.Chmod(suiteDir, 0o711))
	ts.Check(os.Chown(dir, int(uid), int(uid)))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}
}
