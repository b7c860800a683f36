package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// wholeJob may read any file. perFileJob is the same, but says that it does not.
	wholeJob   = "[jobs.lint]\nfiles = '*.txt'\nrun = 'true {files}'\n"
	perFileJob = wholeJob + "per_file = true\ninputs = []\n"
)

func (l *lab) hookRepo(name string, files int, job string) string {
	return l.repo(fmt.Sprint(name, "-", files), files, map[string]string{
		"discern.toml": job, "lefthook.yml": "pre-commit:\n  commands:\n    lint: {glob: '*.txt', run: 'true {staged_files}'}\n",
	})
}

// stageAnEdit gives one file a text that has never passed.
func (l *lab) stageAnEdit(dir string) {
	l.write(filepath.Join(dir, "pkg0", "dir0", "file0.txt"), fmt.Sprintln(time.Now().UnixNano()))
	l.git(dir, "add", "pkg0/dir0/file0.txt")
}

func handedOne(r reply) bool {
	return r.count("ok") == 1 && strings.HasPrefix(r.Steps[0].Detail+",", "1 file,")
}

// hook is what the pre-commit hook runs.
func (l *lab) hook(dir string) command {
	c := l.ours(dir, "done", "prepare", "--staged")
	c.before, c.verify = func() { l.stageAnEdit(dir) }, replies("a job that ran on one file", handedOne)
	return c
}

func hookAndLefthook(files int) preparer {
	return func(l *lab) (command, command) {
		ours := l.hook(l.hookRepo("hook", files, perFileJob))
		return ours, command{
			dir: ours.dir, argv: []string{l.peer("lefthook-*/bin/lefthook"), "run", "pre-commit", "--no-auto-install"},
			before: ours.before, verify: prints("✓ lint", 1),
		}
	}
}

func hookAndStatus(name string, files int, job string) preparer {
	return func(l *lab) (command, command) {
		ours := l.hook(l.hookRepo(name, files, job))
		status := gitStatus(ours.dir)
		status.before, status.verify = ours.before, prints("M  pkg0", 1)
		return ours, status
	}
}

// hookInCopy has an untracked file, so the job runs in a copy of the index. That is kept between runs.
func hookInCopy(files int) preparer {
	return func(l *lab) (command, command) {
		ours, status := hookAndStatus("hook-copy", files, wholeJob)(l)
		l.write(filepath.Join(ours.dir, "notes"), "untracked\n")
		l.do(func() error { return os.MkdirAll(ours.dir+".tmp", 0o755) })
		ours.env = []string{"TMPDIR=" + ours.dir + ".tmp"}
		return ours, status
	}
}

func oneEditAndStatus(files int) preparer {
	return func(l *lab) (command, command) {
		dir := l.hookRepo("one-edit", files, perFileJob)
		c := l.ours(dir, "done", "done")
		l.exec(dir, l.env, nil, c.argv...)
		c.before = func() {
			l.stageAnEdit(dir)
			l.git(dir, "commit", "--quiet", "--amend", "--message", "Edit a file")
		}
		c.verify = replies("one file handed over, and a receipt", func(r reply) bool { return handedOne(r) && r.Data.Receipt.Status == "recorded" })
		return c, gitStatus(dir)
	}
}

func manyNames(files int) preparer {
	return alone(func(l *lab) command {
		c := l.ours(l.hookRepo("names", files, strings.Replace(wholeJob, "true", "env true", 1)), "done", "done", "--rerun")
		c.verify = replies("all the files handed over", func(r reply) bool { return r.count("ok") == 1 && r.Steps[0].Detail == fmt.Sprint(files, " files") })
		return c
	})
}

// stagedFixesAndFixer has a fixer change every one of many staged files.
func stagedFixesAndFixer(files int) preparer {
	const fixer = "sed -i s/bad/good/"
	const config = "[gate]\nstage_fixes = true\n[jobs.format]\nfiles = '*.txt'\nrun = '" + fixer + " {files}'\n"
	return func(l *lab) (command, command) {
		dir := l.gatedRepo(fmt.Sprint("fixes-", files), files, config)
		c := l.ours(dir, "done", "prepare", "--staged")
		c.before = func() {
			spoil := fmt.Sprintf("git ls-files -z '*.txt' | xargs -0 sed -i '1s/.*/bad %d/'", time.Now().UnixNano())
			l.exec(dir, l.env, nil, "sh", "-ec", spoil+"; git add --all")
		}
		c.verify = prints(`"staged_fixes":true`, 1)
		byHand := "git ls-files -z '*.txt' | xargs -0 " + fixer + "; git add --all"
		return c, command{dir: dir, argv: []string{"sh", "-ec", byHand}, before: c.before}
	}
}
