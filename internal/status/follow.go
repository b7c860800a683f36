package status

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Follow calls check at once, and again whenever things may have changed, until
// it says that it is done or the timeout, if there is one, has passed.
//
// A commit, a gate and a landing each leave a sign in Git's admin directories,
// which is cheap to poll. An edit leaves none, so check is also called now and
// then. Both rest for a multiple of what they cost, so an idle wait stays under
// 1% of a core in a repository of any size.
func Follow(ctx context.Context, p *project.Project, timeout time.Duration, check func() (done bool, err error)) error {
	const restPerPoll, restPerCheck = 500, 250
	const shortestPoll, shortestCheck = 200 * time.Millisecond, 2 * time.Second
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	for {
		before := cpuTime()
		fleet, err := tasks.List(ctx, p)
		if err != nil {
			return err
		}
		signs := signsOf(fleet)
		seen := signs.read()
		if done, err := check(); done || err != nil {
			return err
		}
		due := time.Now().Add(max(shortestCheck, restPerCheck*(cpuTime()-before)))
		for pause, same := shortestPoll, true; same && time.Now().Before(due); {
			before = cpuTime()
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-expired:
				return context.DeadlineExceeded
			case <-time.After(pause):
			}
			same = signs.read() == seen
			pause = max(shortestPoll, (pause+restPerPoll*(cpuTime()-before))/2)
		}
	}
}

// cpuTime is what this process and the Gits that it started have used.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// signs are where a change to a task shows first. Git and the tools replace a
// file by a rename, which changes its folder too.
type signs struct {
	paths []string
	// locks were held. One that is let go changes no file.
	locks []heldLock
}

type heldLock struct {
	admin adminstate.Dirs
	entry adminstate.Entry
}

func signsOf(fleet *tasks.Fleet) (s signs) {
	repo := fleet.Project.Repo
	inCommon := func(name string) string { return filepath.Join(repo.Admin.Common, name) }
	s.paths = []string{repo.LinkedAdminParent(), inCommon("reftable"), inCommon(fleet.Trunk.Ref()), inCommon(fleet.Trunk.Upstream.Name)}
	s.add(heldLock{repo.Admin, adminstate.LandingLock})
	for _, w := range fleet.All {
		s.paths = append(s.paths, w.Path, w.Admin.Worktree, filepath.Dir(w.Admin.Path(adminstate.GateReceipt)), inCommon(git.BranchRefs+w.Branch))
		s.add(heldLock{w.Admin, adminstate.GateLock})
	}
	return s
}

func (s *signs) add(lock heldLock) {
	s.paths = append(s.paths, lock.admin.Path(lock.entry))
	if _, held := locks.HolderOf(lock.admin, lock.entry); held {
		s.locks = append(s.locks, lock)
	}
}

// read is equal for as long as nothing has changed.
func (s *signs) read() string {
	var state strings.Builder
	for _, path := range s.paths {
		if info, err := os.Lstat(path); err == nil {
			fmt.Fprint(&state, info.ModTime().UnixNano())
		}
		state.WriteByte(' ')
	}
	for _, lock := range s.locks {
		_, held := locks.HolderOf(lock.admin, lock.entry)
		fmt.Fprint(&state, held)
	}
	return state.String()
}
