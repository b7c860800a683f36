package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"testing"
)

// confined runs a script in dir, under bwrap with the given options.
func (s *faultSite) confined(dir, script string, options ...string) faultReply {
	s.t.Helper()
	if exec.Command("bwrap", "--dev-bind", "/", "/", "true").Run() != nil {
		lacking(s.t, "a bwrap that can mount")
	}
	return s.reply(s.command(dir, slices.Concat([]string{"bwrap", "--dev-bind", "/", "/"}, options, []string{"sh", "-ec", script})...))
}

// onFullDisk moves the site to a disk with that many free pages, runs the
// command there, and moves back what became of it.
func (s *faultSite) onFullDisk(pages int, command string) faultReply {
	s.t.Helper()
	outside := s.t.TempDir()
	return s.confined(".", fmt.Sprintf(`cp -a "$OUTSIDE/." .
		cat /dev/zero >filler 2>/dev/null || truncate -s -%d filler
		(cd repo; exec git discern %s --json) || status=$?
		rm filler; find "$OUTSIDE" -mindepth 1 -delete; cp -a . "$OUTSIDE"; exit ${status:-0}`, pages*4096, command),
		"--bind", s.dir, outside, "--size", strconv.Itoa(4<<20), "--tmpfs", s.dir, "--setenv", "OUTSIDE", outside)
}

// TestFaultFullDisk gives each command one page more each time, until it gets
// through. Once there is room, a second run must finish what the first could not.
func TestFaultFullDisk(t *testing.T) {
	t.Parallel()
	for _, c := range faultCases {
		// On a full disk Git can neither finish a rebase nor abort it, so a second run is not enough.
		if !faultsInFull() && c.name != "accept" && c.name != "start" || c.name == "update_rebase" {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := c.site(t)
			restore := s.save()
			roomy := s.onFullDisk(512, c.command)
			want, stride, stopped := s.picture(), 7, 0
			if faultsInFull() {
				stride = 1
			}
			for pages, through := 0, false; !through && !t.Failed(); pages += stride {
				restore()
				first := s.onFullDisk(pages, c.command)
				c.checkSafe(s)
				if through = first.Error == c.ends[0] && slices.Equal(first.Data.Landed, roomy.Data.Landed); !through {
					stopped++
					s.expect("repo", c.command, c.ends...)
					// What is advisory may be missing from a run that only just got through, so only this one is compared.
					c.checkEnd(s, want)
				}
				if t.Failed() {
					t.Logf("with %d pages free: %s", pages, first.text)
				}
			}
			if t.Logf("stopped %d times", stopped); stopped == 0 && c.name != "uninstall" {
				t.Error("a full disk never stopped the command")
			}
		})
	}
}

func TestFaultDiskFillsDuringTheGate(t *testing.T) {
	t.Parallel()
	s := newFaultSite(t, "[jobs]\ntest = 'if test -e ../filler; then cat /dev/zero >>../filler 2>&- || true; fi'\n")
	if reply := s.onFullDisk(0, "done"); reply.Error != "write_access" || reply.Data.GateRan {
		t.Errorf("a disk that is full should stop the gate before any job: %s", reply.text)
	}
	checkUnrecorded(s, s.onFullDisk(64, "done"))
}

func checkUnrecorded(s *faultSite, reply faultReply) {
	s.t.Helper()
	if !reply.OK || reply.Data.Receipt.Status != "record_failed" {
		s.t.Errorf("wanted green with record_failed: %s", reply.text)
	}
	if after := s.expect("repo", "status", ""); after.Data.Receipt.Status != "missing" {
		s.t.Errorf("wanted no receipt: %s", after.text)
	}
}

func TestFaultReadOnlyMount(t *testing.T) {
	t.Parallel()
	for _, c := range faultCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := c.site(t)
			before := s.picture()
			expected := map[string]string{c.command: "write_access", "status": ""}
			if c.name == "pin" {
				expected["done"], expected["test"], expected["done --dry-run"] = "write_access", "", ""
			}
			for command, code := range expected {
				reply := s.confined("repo", "git discern "+command+" --json", "--ro-bind", s.dir, s.dir, "--bind", s.path(".tmp"), s.path(".tmp"))
				if reply.Error != code {
					t.Errorf("wanted the error %q from %s", code, reply.text)
				}
			}
			s.checkPicture(before)
		})
	}
}

// TestFaultPermissionsChange has a job take the right to write away, after the
// probe has found it. Without capabilities, that binds root too.
func TestFaultPermissionsChange(t *testing.T) {
	t.Parallel()
	const config = "[jobs]\ntest = 'test -z \"$DENY\" || chmod a-w \"$DENY\"'\n"
	denying := func(s *faultSite, folder, command string) faultReply {
		defer s.sh(".", "chmod -R u+w .")
		return s.confined("repo", "git discern "+command+" --json", "--cap-drop", "ALL", "--setenv", "DENY", s.path(folder))
	}
	t.Run("done", func(t *testing.T) {
		s := newFaultSite(t, config)
		checkUnrecorded(s, denying(s, "repo/.git/discern", "done"))
	})
	for _, folder := range []string{"repo", "repo/.git", "repo/.git/discern", "repo/.git/refs/heads", "repo/.git/worktrees/discern_scratch_0/discern"} {
		t.Run("accept/"+folder, func(t *testing.T) {
			t.Parallel()
			s := newFaultSite(t, config)
			s.task("one", faultChange)
			before := s.sh("repo", "git rev-parse main")
			if reply := denying(s, folder, "accept one"); reply.OK || s.sh("repo", "git rev-parse main; git status --porcelain") != before {
				t.Errorf("the trunk or its checkout changed: %s", reply.text)
			}
			s.expect("repo", "accept one", "")
			s.sh("repo", `test -f sub/one; test -z "$(git status --porcelain)"; test ! -e ../repo.worktrees`)
			s.checkGit()
		})
	}
}
