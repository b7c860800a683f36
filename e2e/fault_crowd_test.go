package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const crowdConfig = `
[gate]
concurrent_test_runs = 2

[repository]
ensure = "cp notes installed.log"

[jobs.build]
run     = "cat installed.log edited >built.log"
outputs = ["built.log"]
`

// TestFaultCrowd has many worktrees start, gate, look, sweep and land at once.
// Every command must succeed, and every branch land once, with its note and with its ignored file saved.
// The build is the same for all, so they claim it, wait for it, and restore each other's files.
func TestFaultCrowd(t *testing.T) {
	t.Parallel()
	s, crowd := newFaultSite(t, faultConfig+crowdConfig), 4
	if faultsInFull() {
		crowd = 32
		racing := filepath.Join(suiteDir, "bin-race")
		s.must(edition{sourceDir, racing}.build("BUILDFLAGS=-race", "CGO=1"))
		// A race ends the tool with a status that no result goes with.
		s.env = append(s.env, strings.Replace(s.env[0], binDir, racing, 1), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	}
	together := func(do func(i int, name string)) {
		var all sync.WaitGroup
		for i := range crowd {
			all.Go(func() { do(i, fmt.Sprint("task", i)) })
		}
		all.Wait()
	}
	together(func(_ int, name string) { s.expect("repo", "start "+name, "") })
	s.sh("repo.worktrees", `for name in *; do
		(cd $name; echo $name | tee .env >$name; git add $name; git commit -qm $name)
	done`)
	together(func(i int, name string) {
		commands := []string{"done", "status", "why build", "worktree saved", "sweep --force"}
		rand.New(rand.NewPCG(1, uint64(i))).Shuffle(len(commands), func(a, b int) { commands[a], commands[b] = commands[b], commands[a] }) //nolint:gosec // i is small.
		for _, command := range commands {
			s.expect("repo.worktrees/"+name, command, "")
		}
		s.sh("repo.worktrees/"+name, "cat notes edited | cmp - built.log")
		var both sync.WaitGroup
		defer both.Wait()
		both.Go(func() { s.expect("repo", []string{"status --all", "worktree prune", "sweep --force"}[i%3], "") })
		if reply := s.expect("repo.worktrees/"+name, "accept", ""); !slices.Equal(reply.Data.Landed, []string{"agent/" + name}) {
			t.Errorf("wanted just its own branch landed: %s", reply.text)
		}
	})
	s.checkGit()
	if saved := s.sh("repo", "sort -u .git/discern/saved/*/.env | wc -l"); saved != strconv.Itoa(crowd) {
		t.Errorf("the ignored files of %s tasks were saved, want %d", saved, crowd)
	}
	got := s.sh("repo", `echo $(git ls-tree --name-only main | grep -c ^task) $(ls | grep -c ^task) $(git notes --ref discern list | wc -l) $(git rev-list --count --first-parent main^)
		git status --porcelain; git branch --list 'agent/*'; ls -A ../resources; ls -dA ../repo.worktrees/* .git/worktrees/* 2>&- || true`)
	if want := fmt.Sprint(crowd, crowd, crowd, crowd); got != want {
		t.Errorf("the counts of files on the trunk, files in its checkout, notes and landings, then what is left:\n%s\nwant %s", got, want)
	}
}
