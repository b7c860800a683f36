package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/e2e/internal/killat"
)

func init() { programs["kill-at"] = killat.Main }

// TestFaultKills kills each command at each of its steps. Afterwards nothing
// may be lost, locked or running, and a second run must end exactly where a
// single run with no fault does.
func TestFaultKills(t *testing.T) {
	t.Parallel()
	for _, c := range faultCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := c.site(t)
			restore := s.save()
			steps, settle := s.killAt(0, c.command)
			settle()
			want, kills := s.picture(), 0
			if strings.HasPrefix(c.command, "done") && !slices.Contains(steps, killat.WatchedJob) {
				t.Errorf("no job was watched: %q", steps)
			}
			for _, n := range stepsToKillAt(steps) {
				t.Run(strconv.Itoa(n), func(t *testing.T) {
					restore()
					if c.survive(s.on(t), n, want) {
						kills++
					}
				})
			}
			if t.Logf("%d kills", kills); kills == 0 {
				t.Error("the command was never killed")
			}
		})
	}
}

var (
	// killSame are steps that leave nothing which the step before did not: the
	// rest of a write probe, and the opening of a lock's file.
	killSame = regexp.MustCompile(`-renamed|/discern/.*\.lock$|^remove .*discern-probe-`)
	// killAlike are steps of which one of a kind will do: a probe of one folder,
	// one file of a folder that is being deleted, and advisory state.
	killAlike = regexp.MustCompile(`discern-probe-|^remove [^/]*$|/\.tmp/|` +
		`/discern/\.?(results|digests|shim|logbook|job-history|sweep)`)
	killRandom = regexp.MustCompile(`[0-9a-f-]{6,}|/[0-9a-f]{2}\b`)
)

// stepsToKillAt counts from 1.
func stepsToKillAt(steps []string) (chosen []int) {
	seen := map[string]bool{}
	for i, step := range steps {
		kind := killRandom.ReplaceAllString(step, "")
		if !killSame.MatchString(step) && (!seen[kind] || !killAlike.MatchString(step)) {
			chosen, seen[kind] = append(chosen, i+1), true
		}
	}
	if faultsInFull() {
		return chosen
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	return chosen[:min(len(chosen), 2)]
}

func (c faultCase) survive(s *faultSite, n int, want []string) (killed bool) {
	steps, settle := s.killAt(n, c.command)
	defer func() {
		if s.t.Failed() {
			s.t.Log("killed after:", steps[len(steps)-1])
		}
	}()
	// A process that has only just started is still at work during a prompt second run.
	if !strings.HasPrefix(steps[len(steps)-1], "run ") {
		settle()
		c.checkSafe(s)
	}
	s.expect("repo", c.command, c.ends...)
	settle()
	c.checkEnd(s, want)
	return len(steps) == n
}

// killAt returns the steps that were taken, once the tool is gone. settle waits
// for the processes that it left, which have to end by themselves.
func (s *faultSite) killAt(n int, command string) (steps []string, settle func()) {
	cmd := s.command("repo", slices.Concat([]string{"kill-at", fmt.Sprint(n), filepath.Join(s.bin, "git-discern")}, strings.Fields(command))...)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan() && lines.Text() != killat.Ended; {
		steps = append(steps, lines.Text())
	}
	if len(steps) == 0 {
		s.t.Fatalf("%s took no step: %v", command, cmd.Wait())
	}
	return steps, func() {
		if cmd.ProcessState == nil && cmd.Wait() != nil {
			s.t.Errorf("a process of the killed command did not end: %v", cmd.ProcessState)
		}
	}
}
