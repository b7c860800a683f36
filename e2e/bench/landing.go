package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// stack makes a new repository with green tasks s1 to sHEIGHT, each started from the one before.
func (l *lab) stack(height int) (main string) {
	dir := filepath.Join(l.dir, fmt.Sprint("stack-", height))
	main = filepath.Join(dir, "app")
	l.empty(dir)
	l.empty(main)
	l.fillRepo(main, 20, idleConfigs(1))
	l.git(main, "checkout", "--quiet", "main")
	for i, from := 1, "main"; i <= height; i++ {
		name := fmt.Sprint("s", i)
		task := filepath.Join(dir, "app.worktrees", name)
		l.git(main, "discern", "start", name, "--from", from)
		l.write(filepath.Join(task, name), "new\n")
		l.git(task, "add", "--all")
		l.git(task, "commit", "--quiet", "--message", "Add a file")
		l.git(task, "discern", "done")
		from = name
	}
	return main
}

// countingGit has the command's figure be the Git processes that it starts. renew comes before each run.
func (l *lab) countingGit(c command, renew func()) command {
	trace := filepath.Join(l.dir, "git-trace")
	c.env = []string{"GIT_TRACE=" + trace}
	c.before = func() {
		renew()
		l.write(trace, "")
	}
	c.count = func() int {
		lines, _ := os.ReadFile(trace)
		return bytes.Count(lines, []byte("trace: built-in: git "))
	}
	return c
}

func (l *lab) acceptOne() command {
	c := l.ours(l.stack(1), "accept", "accept", "s1")
	c.verify = replies("a landing with no run", func(r reply) bool {
		return string(r.Data.Landed) == `["agent/s1"]` && !r.Data.GateRan
	})
	return l.countingGit(c, func() { l.stack(1) })
}

// acceptStack squashes each task, onto a trunk that has moved on.
func (l *lab) acceptStack(height int) command {
	main := filepath.Join(l.dir, fmt.Sprint("stack-", height), "app")
	c := l.ours(main, "accept", "accept", "--all", "--squash")
	c.verify = replies("that all land", func(r reply) bool {
		return bytes.Count(r.Data.Landed, []byte("agent/")) == height
	})
	return l.countingGit(c, func() { l.moveOn(l.stack(height)) })
}

func (l *lab) reviewStack(height int) command {
	main := l.stack(height)
	l.moveOn(main)
	c := l.ours(main, "status", "review", fmt.Sprint("s", height))
	c.argv[1] = "--review" // The tool itself would take the verb for a task's name.
	c.verify = replies("a commit of each task", func(r reply) bool { return len(r.Data.Commits) == height })
	return l.countingGit(c, func() {})
}

func (l *lab) moveOn(main string) {
	l.write(filepath.Join(main, "moved"), "new\n")
	l.git(main, "add", "--all")
	l.git(main, "commit", "--quiet", "--message", "Move on")
}

func stackAndHalf(height int, work func(*lab, int) command) preparer {
	return func(l *lab) (command, command) { return work(l, height), work(l, height/2) }
}
