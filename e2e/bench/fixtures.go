package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// filesPerFolder shapes a tree as packages of folders of files.
const filesPerFolder = 20

func jobNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("job", i)
	}
	return names
}

// idleJobs is a config of jobs that do nothing. With ownInputs, each reads one
// package of the tree, and a file that it names wherever that lies.
func idleJobs(count int, ownInputs bool) string {
	var config strings.Builder
	for i, name := range jobNames(count) {
		fmt.Fprintf(&config, "[jobs.%s]\nstage = 'check'\nrun = 'true'\n", name)
		if ownInputs {
			fmt.Fprintf(&config, "inputs = ['pkg%d/**', 'file%d.*']\n", i%100, i*37)
		}
	}
	return config.String()
}

// idleConfigs gives us and every peer the same jobs.
func idleConfigs(jobs int) map[string]string {
	configs := peerConfigs(jobNames(jobs))
	configs["discern.toml"] = idleJobs(jobs, false)
	return configs
}

func (l *lab) idleRepo(files, jobs int) string {
	return l.repo(fmt.Sprintf("idle-%d-%d", files, jobs), files, idleConfigs(jobs))
}

func (l *lab) gatedRepo(name string, files int, config string) string {
	return l.repo(name, files, map[string]string{"discern.toml": config})
}

// repo is a packed repository with the top files and so many more. It is on a
// branch that is one commit ahead of the trunk, as a task is.
func (l *lab) repo(name string, files int, top map[string]string) string {
	return l.fixture(name, fmt.Sprint(files, top), func(dir string) { l.fillRepo(dir, files, top) })
}

func (l *lab) fillRepo(dir string, files int, top map[string]string) {
	const commit = "commit refs/heads/%s\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata 0\n"
	var stream bytes.Buffer
	add := func(path, content string) {
		fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", path, len(content), content)
	}
	fmt.Fprintf(&stream, commit, "main")
	for _, path := range slices.Sorted(maps.Keys(top)) {
		add(path, top[path])
	}
	for i := range files {
		folder := i / filesPerFolder
		add(fmt.Sprintf("pkg%d/dir%d/file%d.txt", folder/25, folder%25, i), strings.Repeat(fmt.Sprintln("a line of file", i), 20))
	}
	fmt.Fprintf(&stream, commit+"from refs/heads/main\n", "task")
	add("pkg0/dir0/file0.txt", "edited\n")
	l.git(dir, "init", "--quiet")
	l.exec(dir, l.env, &stream, "git", "fast-import", "--quiet")
	l.git(dir, "checkout", "--quiet", "task")
	l.settle(dir)
}

// settle ages the checkouts' indexes. Git reads anew each file that is from the
// same second as its index, which would slow `git status` unfairly.
func (l *lab) settle(checkouts ...string) {
	time.Sleep(1100 * time.Millisecond)
	for _, dir := range checkouts {
		l.git(dir, "update-index", "--refresh", "--force-write-index")
	}
}

// worktrees is a repository with so many linked worktrees, each on a branch
// with a commit of its own.
func (l *lab) worktrees(count, files int) (main string, linked []string) {
	top := idleConfigs(10)
	paths := func(dir string) (string, []string) {
		linked := make([]string, count)
		for i := range linked {
			linked[i] = filepath.Join(dir, fmt.Sprint("task", i))
		}
		return filepath.Join(dir, "app"), linked
	}
	return paths(l.fixture(fmt.Sprintf("worktrees-%d-%d", count, files), fmt.Sprint(top), func(dir string) {
		main, linked := paths(dir)
		l.empty(main)
		l.fillRepo(main, files, top)
		l.git(main, "checkout", "--quiet", "main")
		for i, worktree := range linked {
			l.git(main, "worktree", "add", "--quiet", "-b", "agent/"+filepath.Base(worktree), worktree)
			l.write(filepath.Join(worktree, "pkg0", "dir0", fmt.Sprintf("file%d.txt", i%filesPerFolder)), fmt.Sprintln("edit", i))
			l.git(worktree, "commit", "--quiet", "--all", "--message", "Edit a file")
		}
		l.settle(append(linked, main)...)
	}))
}

// crowdedTemp is a temp directory full of names that the sweep must consider.
// They are hard links, which list like folders and need no inode each.
func (l *lab) crowdedTemp(entries int) string {
	const linksPerFile = 30_000
	return l.fixture(fmt.Sprint("temp-", entries), "links", func(dir string) {
		var first string
		for i := range entries {
			path := filepath.Join(dir, fmt.Sprintf("discern-run-%010d", i))
			if i%linksPerFile == 0 {
				first = path
				l.write(path, "")
			} else {
				l.do(func() error { return os.Link(first, path) })
			}
		}
	})
}

// wornRepo has seen a thousand runs of this very build. Each one's line in the
// logbook is written a hundred times, and the next run trims the book.
func (l *lab) wornRepo() string {
	const runs, copies = 1000, 99
	var recipe string
	l.do(func() error {
		engine, err := os.Stat(filepath.Join(l.bin, "git-discern-done"))
		if err == nil {
			recipe = engine.ModTime().String()
		}
		return err
	})
	return l.fixture("worn", recipe, func(dir string) {
		l.fillRepo(dir, 1, map[string]string{"discern.toml": idleJobs(3, false)})
		for range runs {
			l.exec(dir, l.env, nil, filepath.Join(l.bin, "git-discern-done"), "--rerun")
			l.do(func() error { return repeatLastLine(filepath.Join(dir, ".git/discern/logbook/current.jsonl"), copies) })
		}
	})
}

func repeatLastLine(path string, copies int) error {
	book, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	last := book[bytes.LastIndexByte(bytes.TrimSuffix(book, []byte("\n")), '\n')+1:]
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.Write(bytes.Repeat(last, copies))
	return err
}
