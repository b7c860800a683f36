package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The fixer replaces each file whole. The check notes the blob of each text that it accepts.
const commitConfig = `[gate]
stage_fixes = %t
[jobs.format]
files = "*.txt"
run = 'for f in {files}; do sed s/ugly/nice/ "$f" >"$PIPES/fixed$$" && mv "$PIPES/fixed$$" "$f"; done'
%[2]s
[jobs.lint]
files = "*.txt"
run = '! grep -e BAD -e ugly {files} && git hash-object {files} >>"$PIPES/judged"'
%[2]s
`

var trialFiles = []string{"a.txt", "b.txt", "dir/c.txt"}

// A commitTrial is a worktree with random hunks staged, others not, and untracked files.
type commitTrial struct {
	*liveRepo
	random *rand.Rand
	edits  int
	// staged and working have the lines of each file, in the index and on disk.
	staged, working map[string][]string
	// args are those of git commit: none, -a, or a path.
	args []string
}

// Whenever the hook is killed, a commit holds exactly what was offered and judged, and no edit is lost.
func TestCommitsHoldWhatWasJudgedWhateverIsKilled(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			stagesFixes, perFile := seed&1 == 1, []string{"", "per_file = true\ninputs = []"}[seed>>1&1]
			c := &commitTrial{liveRepo: newLiveRepo(t, fmt.Sprintf(commitConfig, stagesFixes, perFile)), random: rand.New(rand.NewPCG(seed, 0))}
			c.sh(`mkdir dir; for f in a.txt b.txt dir/c.txt; do seq 12 >$f; done; git add .; git commit -qm Files; git tag start`)
			c.sh(`git discern setup hooks pre-commit; : >"$PIPES/judged"`)
			usual := 200 * time.Millisecond
			for round := range 12 {
				c.args = [][]string{nil, {"-a"}, {trialFiles[c.random.IntN(len(trialFiles))]}}[round%3]
				c.scatter()
				isMade := c.commit(time.Duration(c.random.Int64N(int64(usual))))
				if c.check(isMade); isMade {
					continue
				}
				// What a kill has left must not change what the next try does.
				offered, began := c.offeredNow(), time.Now()
				isMade, usual = c.commit(time.Hour), time.Since(began)
				if isDue := !strings.Contains(offered, "BAD") && (stagesFixes || !strings.Contains(offered, "ugly")); isMade != isDue {
					t.Fatalf("that commit %v was made is %v, of %q", c.args, isMade, offered)
				}
				c.check(isMade)
			}
		})
	}
}

func (c *commitTrial) scatter() {
	c.sh(`git reset -q --hard start; git clean -fdq`)
	c.staged, c.working = map[string][]string{}, map[string][]string{}
	for _, name := range trialFiles {
		c.staged[name] = c.edit(strings.Fields("1 2 3 4 5 6 7 8 9 10 11 12"), 1, 12)
		c.write(name, c.staged[name])
	}
	c.sh(`git add .`)
	isTidy := c.random.IntN(3) == 0
	for _, name := range slices.Concat(trialFiles, []string{"dir/untracked.txt"}) {
		lines := slices.Clone(c.staged[name])
		if !isTidy {
			lines = c.edit(append([]string{"new"}[:max(1-len(lines), 0)], lines...), 0, 3)
		}
		if lines != nil {
			c.working[name] = lines
			c.write(name, lines)
		}
	}
}

// edit rewrites a few lines, each with text that occurs nowhere else. One in so many is bad.
func (c *commitTrial) edit(lines []string, least, oneIn int) []string {
	for range least + c.random.IntN(2) {
		kind := []string{"plain", "plain", "plain", "ugly"}[c.random.IntN(4)]
		if c.edits++; c.random.IntN(oneIn) == 0 {
			kind = "BAD"
		}
		lines[c.random.IntN(len(lines))] = fmt.Sprint(kind, c.edits)
	}
	return lines
}

func (c *commitTrial) write(name string, lines []string) {
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

// commit kills the hook after so long. It returns once all that the hook started has ended.
func (c *commitTrial) commit(killAfter time.Duration) (isMade bool) {
	c.sh(`mkdir -p ../hooks; printf '#!/bin/sh\necho $$ >&9\nexec .git/hooks/pre-commit\n' >../hooks/pre-commit; chmod +x ../hooks/pre-commit`)
	reader, writer, err := os.Pipe()
	if err != nil {
		c.t.Fatal(err)
	}
	defer reader.Close()
	cmd := exec.Command("git", "-c", "core.hooksPath=../hooks", "commit", "-qm", "Try")
	cmd.Args = append(cmd.Args, c.args...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = c.dir, c.env, append(make([]*os.File, 6), writer)
	if err = cmd.Start(); err != nil {
		c.t.Fatal(err)
	}
	_ = writer.Close()
	var pid int
	if _, err := fmt.Fscanln(reader, &pid); err != nil {
		c.t.Fatal(err)
	}
	hook, _ := os.FindProcess(pid)
	killer := time.AfterFunc(killAfter, func() { _ = hook.Signal(syscall.SIGKILL) })
	err = cmd.Wait()
	killer.Stop()
	follow(c.t, reader).toTheEnd()
	return err == nil
}

// offered is what the commit is to hold of a file, or nil if it leaves the file out.
func (c *commitTrial) offered(name string) []string {
	switch {
	case c.args == nil:
		return c.staged[name]
	case c.args[0] == name, c.args[0] == "-a" && c.staged[name] != nil:
		return c.working[name]
	}
	return nil
}

// offeredNow is the text of the next try. With -a or a path, it has the fixes that the last try left on disk.
func (c *commitTrial) offeredNow() string {
	if c.args == nil {
		return fmt.Sprint(c.staged)
	}
	return c.sh("cat " + strings.Join(slices.DeleteFunc(slices.Clone(trialFiles), func(name string) bool { return c.offered(name) == nil }), " "))
}

func withFixes(text string) string { return strings.ReplaceAll(text, "ugly", "nice") }

func (c *commitTrial) check(isMade bool) {
	c.t.Helper()
	for _, name := range trialFiles {
		staged, offered := strings.Join(c.staged[name], "\n")+"\n", strings.Join(c.offered(name), "\n")+"\n"
		inIndex := c.sh("git show :" + name)
		if isMade && c.offered(name) != nil {
			if committed := c.sh("git show HEAD:" + name); committed != withFixes(offered) || inIndex != committed {
				c.t.Fatalf("commit %v was offered %s as %q, made it %q, and left %q staged", c.args, name, offered, committed, inIndex)
			}
			c.sh(`grep "$(git rev-parse HEAD:` + name + `)" "$PIPES/judged"`)
			continue
		}
		// Only a plain commit's hook can stage a fix that outlasts it.
		if inIndex != staged && (c.args != nil || inIndex != withFixes(staged)) {
			c.t.Fatalf("%s was staged as %q, and after commit %v is %q", name, staged, c.args, inIndex)
		}
		c.sh("git diff --exit-code start HEAD -- " + name)
	}
	for name, lines := range c.working {
		now := strings.Fields(c.sh("cat " + name))
		for i, line := range lines {
			// Only a line that is in the commit may have been fixed.
			isOffered := c.offered(name) != nil && c.offered(name)[i] == line
			if len(now) != len(lines) || now[i] != line && (!isOffered || now[i] != withFixes(line)) {
				c.t.Fatalf("%s was %q, and after commit %v is %q", name, lines, c.args, now)
			}
		}
	}
	if left := c.sh(`git stash list; find .git -maxdepth 1 -name '*.lock'; git ls-tree -r HEAD | grep untracked || true`); left != "" {
		c.t.Fatalf("commit %v left what should not be there: %s", c.args, left)
	}
}
