package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// ours is `git discern VERB`, which the executable git-discern-TOOL serves.
func (l *lab) ours(dir, tool, verb string, flags ...string) command {
	direct := []string{filepath.Join(l.bin, "git-discern-"+tool)}
	if verb != tool {
		direct = append(direct, verb)
	}
	flags = append(flags, "--json")
	return command{dir: dir, argv: slices.Concat(direct, flags), viaGit: slices.Concat([]string{"git", "discern", verb}, flags)}
}

func (l *lab) currentReceipt(dir string) command {
	c := l.ours(dir, "done", "done")
	l.exec(dir, l.env, nil, c.argv...)
	c.verify = replies("a current receipt", func(r reply) bool { return r.Data.Receipt.Status == "current" && !r.Data.GateRan })
	return c
}

func (l *lab) rerun(dir string, jobs int) command {
	c := l.ours(dir, "done", "done", "--rerun")
	c.verify = replies(fmt.Sprint(jobs, " jobs run and a receipt"), func(r reply) bool {
		return r.count("ok") == jobs && r.Data.Receipt.Status == "recorded"
	})
	return c
}

func (l *lab) ownInputs(jobs int) command {
	return l.rerun(l.gatedRepo(fmt.Sprint("inputs-", jobs), 50_000, idleJobs(jobs, true)), jobs)
}

func (l *lab) deniedWrite(main, worktree string) command {
	c := l.ours(worktree, "done", "done")
	c.denied, c.status = filepath.Join(main, ".git", "worktrees", filepath.Base(worktree)), 1
	c.verify = replies("a denial before any job", func(r reply) bool { return r.Error == "write_access" && len(r.Steps) == 0 })
	return c
}

func (l *lab) failingSmoke() command {
	c := l.ours(l.gatedRepo("smoke", 200, "[jobs]\nsmoke = 'exit 1'\ntest = 'sleep 30'\n"), "done", "done")
	c.status = 1
	c.verify = replies("a failure and a cancelled job", func(r reply) bool { return r.count("failed") == 1 && r.count("cancelled") == 1 })
	return c
}

func (l *lab) loudJob() command {
	return l.rerun(l.gatedRepo("loud", 200, "[jobs]\ntest = 'yes a line of the output of a test | head -c 500000000'\n"), 1)
}

func (l *lab) sweepPage(entries int) command {
	c := l.ours(l.idleRepo(200, 10), "sweep", "sweep", "--force")
	c.env = []string{"TMPDIR=" + l.crowdedTemp(entries)}
	c.verify = replies("a full page", func(r reply) bool { return r.Data.Inspected == 500 })
	return c
}

func (l *lab) statusOfAll(main string, linked int) command {
	c := l.ours(main, "status", "status", "--all")
	c.verify = replies("a row for each worktree", func(r reply) bool { return len(r.Data.Worktrees) >= linked })
	return c
}

func (l *lab) logbook() command {
	c := l.ours(l.wornRepo(), "status", "logbook")
	c.verify = replies("a summary of three jobs", func(r reply) bool { return len(r.Data.Jobs) == 3 })
	return c
}

func (l *lab) shimsLeft() command {
	c := l.rerun(l.wornRepo(), 3)
	c.count = func() int {
		kept, _ := os.ReadDir(filepath.Join(c.dir, ".git", "discern", "shim"))
		return len(kept)
	}
	return c
}

// gitStatus is `git status` in each of the clean checkouts in turn.
func gitStatus(checkouts ...string) command {
	c := command{dir: checkouts[0], argv: []string{"git", "status", "--porcelain"}, verify: prints("\n", 0)}
	if len(checkouts) > 1 {
		c.argv = append([]string{"sh", "-ec", `for dir; do git -C "$dir" status --porcelain; done`, "sh"}, checkouts...)
	}
	return c
}
