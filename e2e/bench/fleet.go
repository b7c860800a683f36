package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
)

// busyFleetAndGit is statusAndGit on a day of landings.
func busyFleetAndGit(l *lab) (command, command) {
	main, linked := l.busyFleet()
	for _, worktree := range linked {
		l.currentReceipt(worktree)
	}
	c := l.ours(main, "status", "status", "--all")
	c.verify = replies("4 conflicts and 5 children", func(r reply) bool {
		with := func(field string) int {
			return len(slices.DeleteFunc(slices.Clone(r.Data.Worktrees), func(row json.RawMessage) bool { return !bytes.Contains(row, []byte(field)) }))
		}
		return with(`"state":"conflicts"`) == 4 && with(`"parent":"agent/`) == 5
	})
	return c, gitStatus(append(linked, main)...)
}

// busyFleet has 20 tasks, which began at four commits of the trunk. Four conflict
// with it, and nine are in stacks: one parent has moved on, and one was squashed.
func (l *lab) busyFleet() (main string, linked []string) {
	const tasks, files = 20, 200
	parents := map[int]int{2: 1, 3: 2, 7: 6, 8: 7, 12: 11, 17: tasks}
	config := idleConfigs(10)
	name := func(i int) string { return fmt.Sprint("task", i) }
	dir := l.fixture("busy-fleet", fmt.Sprint(config, parents), func(dir string) {
		main := filepath.Join(dir, "app")
		folder := func(i int) string { return filepath.Join(dir, "app.worktrees", name(i)) }
		edit := func(worktree string, i int, content string) {
			l.write(filepath.Join(worktree, "pkg0", "dir0", fmt.Sprintf("file%d.txt", i)), content+"\n")
			l.git(worktree, "add", "--all")
			l.git(worktree, "commit", "--quiet", "--message", "Edit a file")
		}
		l.empty(main)
		l.fillRepo(main, files, config)
		l.git(main, "checkout", "--quiet", "main")
		settled := []string{main}
		for step := range tasks + 1 {
			// The parent that is to be squashed comes first.
			i, from := (step+tasks)%(tasks+1), "main"
			if parent, found := parents[i]; found {
				from = name(parent)
			}
			l.git(main, "discern", "start", name(i), "--from", from)
			edit(folder(i), i, "of the task")
			if i%5 == 4 {
				edit(main, i, "of the trunk")
			}
			if i < tasks {
				settled = append(settled, folder(i))
			}
		}
		edit(folder(11), 11, "once more")
		l.git(main, "discern", "accept", name(tasks), "--squash")
		l.settle(settled...)
	})
	for i := range tasks {
		linked = append(linked, filepath.Join(dir, "app.worktrees", name(i)))
	}
	return filepath.Join(dir, "app"), linked
}
