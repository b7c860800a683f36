package e2e

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// faultBuild copies src/ to dist/, and its test is red unless the two are the same.
const faultBuild = `[gate]
store_limit = "%s"

[jobs.build]
run     = "mkdir -p dist && cp -R src/. dist"
inputs  = ["src/"]
outputs = ["dist/"]

[jobs.test]
run   = "diff -r -x mine src dist"
cache = false
`

// newBuildSite has the branches v0, v1 and so on, whose builds share some files and differ in others.
func newBuildSite(t *testing.T, limit string, versions int) *faultSite {
	s := newFaultSite(t, fmt.Sprintf(faultBuild, limit))
	s.sh("repo", fmt.Sprintf(`echo dist >>.gitignore
		for n in $(seq 0 %d); do
			rm -rf src; mkdir -p src/only$n; seq 2000 >src/same; seq $n 3000 >src/changed; echo $n >src/only$n/file; ln -s same src/link
			git add -A; git commit -qm v$n; git branch v$n
		done; git switch -q v0`, versions-1))
	return s
}

// checkBuilds wants each version to come out exactly, by a restore or by a run, and nothing left lying.
func (s *faultSite) checkBuilds(versions ...string) {
	s.t.Helper()
	for _, version := range versions {
		s.sh("repo", "git switch -q "+version)
		s.expect("repo", "done", "")
		s.sh("repo", `diff -r src dist; test -z "$(git status --porcelain)"`)
	}
}

// TestFaultKillsAmongOutputs kills a capture and a restore at each of their steps.
func TestFaultKillsAmongOutputs(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]string{
		"capture": "git discern done; git switch -q v1",
		"restore": "git switch -q v1; git discern done; git switch -q v0; git discern done; git switch -q v1",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newBuildSite(t, "1GB", 2)
			s.sh("repo", prepare)
			restore := s.save()
			steps, settle := s.killAt(0, "done")
			settle()
			chosen := stepsAmongOutputs(steps)
			if t.Logf("%d kills", len(chosen)); len(chosen) < 3 {
				t.Fatalf("too few steps touch outputs: %q", steps)
			}
			for i, n := range chosen {
				t.Run(strconv.Itoa(n), func(t *testing.T) {
					restore()
					_, settle := s.on(t).killAt(n, "done")
					settle()
					// What a killed restore left is known as such, whichever build is wanted next.
					if name == "restore" && i%2 == 0 {
						s.on(t).checkBuilds("v0")
					}
					s.on(t).checkBuilds("v1", "v0", "v1")
				})
			}
		})
	}
}

// stepsAmongOutputs counts from 1. Steps in dist/ and in the store name their files from an open folder.
func stepsAmongOutputs(steps []string) (chosen []int) {
	for i, step := range steps {
		if strings.Contains(step, "outputs") || !strings.Contains(step, "/") && !strings.HasPrefix(step, "run ") {
			chosen = append(chosen, i+1)
		}
	}
	if !faultsInFull() {
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
		chosen = chosen[:min(len(chosen), 4)]
	}
	return chosen
}

// TestFaultFullDiskAmongOutputs gives a capture and a restore more room each time, until they get through.
func TestFaultFullDiskAmongOutputs(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]string{"capture": "true", "restore": "git discern done; rm -r dist"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newBuildSite(t, "1GB", 2)
			s.sh("repo", prepare)
			restore, stride, hindered := s.save(), 5, 0
			if faultsInFull() {
				stride = 1
			}
			for pages, isThrough := 2, false; !isThrough && !t.Failed(); pages += stride {
				restore()
				reply := s.onFullDisk(pages, "done")
				if reply.OK {
					s.sh("repo", "diff -r src dist")
				}
				if isThrough = reply.OK && !strings.Contains(reply.text, "no space left"); !isThrough {
					hindered++
				}
				s.checkBuilds("v0")
				s.sh("repo", "rm -r dist")
				s.checkBuilds("v0")
			}
			if t.Logf("hindered %d times", hindered); hindered == 0 {
				t.Error("the disk was never too full")
			}
		})
	}
}

// TestFaultWorktreesRestoreDuringTrims has eight worktrees go from build to build,
// with room in the store for about half of them. One holds a file of its user's.
func TestFaultWorktreesRestoreDuringTrims(t *testing.T) {
	t.Parallel()
	const worktrees, versions, limit = 8, 6, 96_000
	s, rounds := newBuildSite(t, strconv.Itoa(limit), versions), 4
	if faultsInFull() {
		rounds = 60
	}
	s.sh("repo", fmt.Sprintf(`for n in $(seq %d); do git worktree add -q --detach ../w$n; done; mkdir ../w1/dist; echo mine >../w1/dist/mine`, worktrees))
	var all sync.WaitGroup
	var mu sync.Mutex
	builds := map[string]int{}
	for n := 1; n <= worktrees; n++ {
		all.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(n))) //nolint:gosec // n is small.
			for range rounds {
				script := fmt.Sprintf("git switch -q --detach v%d && exec git discern done --json", random.IntN(versions))
				reply := s.reply(s.command(fmt.Sprint("w", n), "sh", "-c", script))
				if !reply.OK {
					t.Errorf("a build came out wrong: %s", reply.text)
					return
				}
				mu.Lock()
				builds[reply.Steps[0].Outcome]++
				mu.Unlock()
			}
		})
	}
	all.Wait()
	size, _ := strconv.Atoi(s.sh("repo", "grep -q mine ../w1/dist/mine; cat .git/discern/outputs/*/* | wc -c"))
	if t.Log(builds); size > limit || builds["replayed"] == 0 || builds["ok"] <= versions {
		t.Errorf("the store has %d bytes after the builds %v", size, builds)
	}
}
