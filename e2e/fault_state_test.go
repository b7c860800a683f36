package e2e

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/pkg/adminstate"
)

var faultDamages = map[string]func([]byte) []byte{
	"truncated": func(content []byte) []byte { return content[:len(content)/2] },
	"zeroed":    func(content []byte) []byte { return make([]byte, len(content)) },
	// A record's facts come last, and have checksums of their own.
	"garbled": func(content []byte) []byte {
		if len(content) > 0 {
			content[len(content)*7/8] ^= 1
		}
		return content
	},
	"newer": func(content []byte) []byte {
		return bytes.ReplaceAll(content, []byte(`{"format":1,`), []byte(`{"format":2,`))
	},
}

// faultBuildAndInstall leaves the records of an install and of a build's files.
const faultBuildAndInstall = `
[repository]
ensure = "cp notes installed.log"

[jobs.build]
run     = "cat installed.log edited >built.log"
outputs = ["built.log"]
`

// damage spoils every file of the entries, in every worktree. An entry that no
// run has left is first filled from its sample.
func (s *faultSite) damage(spoil func([]byte) []byte, entries ...adminstate.Entry) {
	common := s.path("repo/.git")
	linked, err := filepath.Glob(common + "/worktrees/*")
	s.must(err)
	for _, entry := range entries {
		admins := []string{common}
		if isPerWorktree := strings.HasPrefix(adminstate.Dirs{Worktree: "own", Common: "shared"}.Path(entry), "own"); isPerWorktree {
			admins = append(admins, linked...)
		}
		for _, admin := range admins {
			path := adminstate.Dirs{Worktree: admin, Common: common}.Path(entry)
			s.sh(".", "test -n \"$(ls -A '"+path+"' 2>&-)\" || cp -R '"+sampleOf(entry)+"' '"+filepath.Dir(path)+"'")
			s.must(filepath.WalkDir(path, func(name string, file fs.DirEntry, err error) error {
				if err != nil || file.IsDir() {
					return err
				}
				content, _ := os.ReadFile(name)                  //nolint:gosec // The folder is this test's own.
				s.must(os.Remove(name))                          //nolint:gosec // It may be a hard link to a file of the worktree.
				return os.WriteFile(name, spoil(content), 0o644) //nolint:gosec // As above.
			}))
		}
	}
}

// TestFaultDamagedState spoils each entry of the registry. It then counts as
// absent, but for the two that stand for something which must not be forgotten.
func TestFaultDamagedState(t *testing.T) {
	t.Parallel()
	for name, spoil := range faultDamages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newFaultSite(t, faultConfig+faultStandard+faultBuildAndInstall)
			s.sh(s.task("landed", "echo >landed"), "echo mine >.env; git discern accept")
			faultStack(s)
			green, red := s.task("green", "echo >good"), s.task("red", "echo >bad")
			s.sh(green, "git discern done")
			s.sh(red, "! git discern done")
			restore := s.save()
			run := func(name string, check func(*faultSite), entries ...adminstate.Entry) {
				t.Run(name, func(t *testing.T) {
					restore()
					s.on(t).damage(spoil, entries...)
					check(s.on(t))
				})
			}
			dispensable := slices.DeleteFunc(adminstate.Entries(), func(entry adminstate.Entry) bool {
				return entry == adminstate.Ledger || entry == adminstate.LandingIntent && name == "newer"
			})
			run("all", func(s *faultSite) {
				// The receipts and stored results must not answer.
				reply := s.expect(green, "done", "")
				if len(reply.Steps) < 3 || strings.Contains(reply.text, `"outcome":"replayed"`) {
					s.t.Errorf("wanted every job to run: %s", reply.text)
				}
				checkGoesOn(s, green, red)
			}, dispensable...)
			run("ledger", checkLedgerIsReported, adminstate.Ledger)
			if name == "newer" {
				run("landing", func(s *faultSite) {
					s.expect(green, "accept", "damaged_state")
					s.sh("repo", `test ! -e good; grep -q '"format":2' .git/discern/landing-intent.json`)
				}, adminstate.LandingIntent)
			}
			for _, entry := range dispensable {
				if faultsInFull() {
					run(entry.Name(), func(s *faultSite) { checkGoesOn(s, green, red) }, entry)
				}
			}
		})
	}
}

// checkGoesOn wants red to stay red, green to land, and nothing left in the end.
func checkGoesOn(s *faultSite, green, red string) {
	if reply := s.expect(red, "status", ""); reply.Data.Receipt.Status == "current" {
		s.t.Errorf("a red commit has a receipt: %s", reply.text)
	}
	s.expect(red, "done", "gate_failed")
	s.expect(red, "accept", "gate_failed")
	s.sh(green, `echo more | tee -a notes >>edited; git commit -qam more
		git discern done; cat notes edited | cmp - built.log`)
	for _, command := range []string{
		"status --all", "logbook", "why test", "worktree saved", "sweep", "worktree ensure", "standards --pin", "accept",
	} {
		s.expect(green, command, "")
	}
	// Whatever is known of the stack, what the parent gave up must not land with the child.
	s.expect("repo", "accept child", "", "unclear_work")
	s.sh("repo", "test ! -e withdrawn; git discern worktree drop --force parent")
	s.expect("repo", "worktree drop --force child", "", "unknown_name")
	s.expect("repo", "worktree drop --force red", "")
	s.expect("repo", "uninstall --force", "")
	s.sh("repo", `test -e good; test ! -e bad; test -z "$(ls -A ../resources)"; test ! -e ../repo.worktrees`)
	s.checkGit()
}

func checkLedgerIsReported(s *faultSite) {
	before := s.picture()
	for _, command := range []string{"worktree drop --force green", "worktree prune", "uninstall"} {
		if reply := s.expect("repo", command, "damaged_state"); !strings.Contains(reply.Message, "/ledger/") {
			s.t.Errorf("wanted the entry named: %s", reply.text)
		}
	}
	s.expect("repo.worktrees/green", "worktree ensure", "damaged_state")
	s.checkPicture(before)
}
