package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// faultPatience only turns a deadlock into a failure; nothing is timed by it.
const faultPatience = 8 * time.Minute

func faultsInFull() bool { return os.Getenv("E2E_FULL") == "1" }

// A faultSite is a folder with a repository in repo/, its worktrees beside it,
// and a folder in resources/ for each resource that exists.
type faultSite struct {
	t   *testing.T
	dir string
	env []string
	// bin holds the tools that it runs.
	bin string
}

// faultConfig has a job that is red if the tree holds a file named bad.
const faultConfig = `[jobs]
test = "test ! -e bad"

[worktree.resources.db]
create  = 'mkdir "$RESOURCES/@db@"'
destroy = 'rm -rf "$RESOURCES/@db@"'

[worktree.setup]
steps = ["echo ready >ready.log"]
`

const faultStandard = `
[standards.size]
direction = "up"
limit     = 1
run       = "echo DISCERN_METRIC size 5"
`

// faultHostFiles are the user's own, which have to outlast all that the tools put in them.
const faultHostFiles = `echo mine >AGENTS.md; mkdir .claude; echo '{"model": "mine", "hooks": {}}' >.claude/settings.json`

// newFaultSite fixes the dates, so that the same steps make the same commits.
func newFaultSite(t *testing.T, config string) *faultSite {
	dir := t.TempDir()
	env, err := isolatedEnv(dir)
	s := &faultSite{t: t, dir: dir, bin: binDir, env: append(env, "RESOURCES="+dir+"/resources", "CONFIG="+config, "E2E_CURRENT_GIT="+os.Getenv("E2E_CURRENT_GIT"),
		"GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z")}
	s.must(err)
	s.sh(".", `mkdir resources; git init -q --template= repo; cd repo
		test -z "$CONFIG" || printf %s "$CONFIG" >discern.toml
		printf '.env\n*.log\n' >.gitignore; echo .env >.worktreeinclude; echo secret >.env
		for name in notes edited removed; do echo $name >$name; done
		git add -A; git commit -qm first`)
	return s
}

// on returns the site for use in a subtest.
func (s faultSite) on(t *testing.T) *faultSite {
	s.t = t
	return &s
}

func (s *faultSite) must(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *faultSite) path(parts ...string) string {
	return filepath.Join(append([]string{s.dir}, parts...)...)
}

func (s *faultSite) command(dir string, argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), faultPatience)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.path(dir), s.env, time.Second
	return cmd
}

// sh runs a script that must succeed, and returns its output.
func (s *faultSite) sh(dir, script string) string {
	s.t.Helper()
	out, err := s.command(dir, "sh", "-ec", script).CombinedOutput()
	if err != nil {
		s.t.Fatalf("in %s: %s\n%v\n%s", dir, script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// task starts a worktree, commits what script does there, and returns its folder.
func (s *faultSite) task(name, script string) string {
	s.t.Helper()
	return s.commitIn(name, "", script)
}

// stack is task for one that builds on another.
func (s *faultSite) stack(name, parent, script string) {
	s.t.Helper()
	s.commitIn(name, "--from "+parent, script)
}

func (s *faultSite) commitIn(name, flags, script string) string {
	s.t.Helper()
	s.sh("repo", fmt.Sprintf(`cd "$(git discern start %s %s)"; %s; git add -A; git commit -qm %[1]s`, name, flags, script))
	return "repo.worktrees/" + name
}

// faultStack leaves the task child on a commit that its parent has amended since. Only that commit has withdrawn.
func faultStack(s *faultSite) {
	parent := s.task("parent", "echo >withdrawn")
	s.stack("child", "parent", "echo child >child")
	s.sh(parent, "git mv withdrawn parent; git commit -q --amend -m parent")
}

// A faultReply is the part of a result that these tests read.
type faultReply struct {
	OK      bool
	Error   string
	Message string
	Next    string `json:"next_action"`
	Steps   []struct{ Name, Outcome string }
	Data    struct {
		GateRan bool `json:"gate_ran"`
		Ran     bool
		Receipt struct{ Status string }
		Landed  []string
	}
	text string
}

// discern runs a command, which must end with a result. It may be called from
// any goroutine.
func (s *faultSite) discern(dir, command string) faultReply {
	s.t.Helper()
	return s.reply(s.command(dir, "sh", "-c", "exec git discern "+command+" --json"))
}

func (s *faultSite) reply(cmd *exec.Cmd) (reply faultReply) {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	reply.text = fmt.Sprintf("%s\n%s%s", cmd.Args[len(cmd.Args)-1], out, &stderr)
	if json.Unmarshal(out, &reply) != nil || reply.OK != (err == nil) || reply.Error == "internal_error" || !reply.OK && reply.Next == "" {
		s.t.Errorf("no proper result (%v): %s", err, reply.text)
	}
	return reply
}

// expect runs a command that must end in one of the error codes; "" is success.
func (s *faultSite) expect(dir, command string, codes ...string) faultReply {
	s.t.Helper()
	reply := s.discern(dir, command)
	if !slices.Contains(codes, reply.Error) {
		s.t.Errorf("wanted the error %q from %s", codes, reply.text)
	}
	return reply
}

// says is expect for one code, in repo/, and wants each of the texts in the result.
func (s *faultSite) says(command, code string, texts ...string) {
	s.t.Helper()
	reply := s.expect("repo", command, code)
	for _, text := range texts {
		if !strings.Contains(reply.text, text) {
			s.t.Errorf("wanted %s in %s", text, reply.text)
		}
	}
}

// save returns a function that puts the whole site back as it is now.
func (s *faultSite) save() (restore func()) {
	saved := s.t.TempDir()
	s.sh(".", "cp -a . '"+saved+"'")
	restore = func() { s.sh(".", "find . -mindepth 1 -delete; cp -a '"+saved+"'/. .") }
	// A copy of a file that a command made is not known as that, so the run with no fault gets copies too.
	restore()
	return restore
}

// checkGit wants a sound repository in which nothing is locked. A current Git
// checks more than an old one, so it is asked if there is one.
func (s *faultSite) checkGit() {
	s.t.Helper()
	if out := s.sh("repo", `PATH=${E2E_CURRENT_GIT:+$E2E_CURRENT_GIT:}$PATH git fsck --no-dangling --no-progress || echo failed
		find .git -name discern ! -path '*/refs/*' -prune -o \( -name '*.lock' -o -name locked \) ! -name 'discern-probe-*' -print`); out != "" {
		s.t.Errorf("the repository is not sound:\n%s", out)
	}
}
