package main

import "strings"

// A row is one line of the table.
type row struct {
	name, work string
	// against names what ours is divided by. Without it the bounds are in unit.
	against string
	unit    unit
	// must and goal are upper bounds. Zero is none.
	must, goal float64
	// asTyped holds `git discern` to them. Else they are for the tool alone, as the peers are called.
	asTyped bool
	// huge rows are measured only on request.
	huge    bool
	prepare preparer
}

// A preparer builds a row's fixtures, and returns the commands to compare.
type preparer func(*lab) (ours, theirs command)

const (
	turbo       = "turbo's cache hit"
	porcelain   = "`git status --porcelain`"
	lefthook    = "lefthook"
	ownReceipt  = "our current receipt"
	listing     = "`ls -f`"
	inTurn      = "`git status` in each"
	fixerAndAdd = "the fixer and `git add`"
)

func rows() []row {
	return []row{
		{name: "receipt", work: "Current receipt, 200 files", against: turbo,
			asTyped: true, must: 0.8, goal: 0.5, prepare: receiptAndTurbo(200)},
		{name: "receipt-large", work: "Current receipt, 50,000 files", against: porcelain,
			asTyped: true, must: 0.85, goal: 0.75, prepare: receiptAndStatus(50_000)},
		{name: "receipt-packages", work: "Current receipt, 1,000 installed packages", against: "the same with none", must: 1.15, prepare: packagesAndNone(1000)},
		{name: "jobs", work: "10 no-op jobs, 200 files", against: lefthook,
			asTyped: true, must: 1.3, goal: 0.9, prepare: rerunAnd((*lab).lefthook, 200, 10)},
		{name: "jobs-prek", work: "10 no-op jobs, 200 files", against: "prek", prepare: rerunAnd((*lab).prek, 200, 10)},
		{name: "jobs-large", work: "10 no-op jobs, 50,000 files", against: lefthook,
			asTyped: true, must: 1.35, goal: 1, prepare: rerunAnd((*lab).lefthook, 50_000, 10)},
		{name: "fixers", work: "20 fixers that change nothing, 10,000 files", against: "20 such checks", must: 1.5, prepare: fixersAndChecks(10_000, 20)},
		{name: "hook", work: "pre-commit, one staged file of 200", against: lefthook, must: 1, prepare: hookAndLefthook(200)},
		{name: "hook-large", work: "pre-commit, one staged file of 50,000", against: porcelain, must: 1.25, prepare: hookAndStatus("hook", 50_000, perFileJob)},
		{name: "hook-whole", work: "The same, with no `per_file`", against: porcelain, prepare: hookAndStatus("hook-whole", 50_000, wholeJob)},
		{name: "hook-copy", work: "The same, in a copy of the index", against: porcelain,
			asTyped: true, must: 3, goal: 1.5, prepare: hookInCopy(50_000)},
		{name: "fixes", work: "Staging fixes to 2,000 files", against: fixerAndAdd,
			asTyped: true, must: 3, prepare: stagedFixesAndFixer(2000)},
		{name: "one-edit", work: "`done` hands `per_file` one edit of 50,000 files", against: porcelain, prepare: oneEditAndStatus(50_000)},
		{name: "names", work: "`done` hands a job 10,000 names", prepare: manyNames(10_000)},
		{name: "denied", work: "Denied write, 200 files", against: ownReceipt, must: 1.5, goal: 1, prepare: denialAndReceipt(200)},
		{name: "sweep", work: "Sweep page, 400,000 entries", against: listing, must: 1, goal: 0.7, prepare: sweepAndListing(400_000)},
		{name: "status", work: "`status --all`, 20 worktrees", against: inTurn, must: 1.5, prepare: statusAndGit(20)},
		{name: "status-busy", work: "`status --all`, 20 worktrees with stacks and conflicts", against: inTurn, must: 1.5, prepare: busyFleetAndGit},
		{name: "accept", work: "Git processes, `accept` of one green task", unit: pieces, must: 25,
			prepare: alone((*lab).acceptOne)},
		{name: "stack-review", work: "Git processes, `review` of a stack of 32", against: "one of 16", unit: pieces,
			must: 2.2, prepare: stackAndHalf(32, (*lab).reviewStack)},
		{name: "stack-accept", work: "Git processes, `accept` of a stack of 32", against: "one of 16", unit: pieces,
			must: 2.2, prepare: stackAndHalf(32, (*lab).acceptStack)},
		{name: "inputs", work: "100 jobs with their own inputs, 50,000 files", against: "1 such job", prepare: manyInputsAndOne(100)},
		{name: "smoke", work: "A failing smoke ends a 30 s job", must: 250, prepare: alone((*lab).failingSmoke)},
		{name: "logbook", work: "`logbook` after 100,000 runs", prepare: alone((*lab).logbook)},
		{name: "shims", work: "Shims left by 1,000 runs", unit: pieces, must: 1, prepare: alone((*lab).shimsLeft)},
		{name: "memory-sweep", work: "Peak memory, sweep page, 400,000 entries", unit: megabytes, must: 20, prepare: sweepAlone(400_000)},
		{name: "memory-output", work: "Peak memory, a job prints 500 MB", unit: megabytes, must: 40, prepare: alone((*lab).loudJob)},
		{
			name: "memory-report", work: "Peak memory, a JUnit report of 6 MB",
			unit: megabytes, must: 100, prepare: largeReport(6),
		},
		{
			name: "memory-report-large", work: "Peak memory, a JUnit report of 60 MB",
			unit: megabytes, must: 100, prepare: largeReport(60),
		},
		{name: "share-lookup", work: "200 shared passes from a cache 50 ms away", must: 1000, prepare: alone((*lab).sharedFromCache)},
		{name: "share-remote", work: "200 shared passes from a Git remote on this disk", must: 1000, prepare: alone((*lab).sharedFromRemote)},
		{name: "share-silent", work: "A gate of one no-op job, with a silent cache", must: 2000, prepare: alone((*lab).silentCache)},
		{name: "share-pushes", work: "KiB fetched after 10,000 pushes by 2 signers", unit: pieces, must: 1024, huge: true, prepare: alone((*lab).afterManyPushes)},

		{name: "affected", work: "Jobs run over 12 edits, 12 packages", against: "turbo", unit: pieces, must: 1, prepare: jobsOverEdits(12, 12)},
		{name: "restore", work: "Restore 2,400 files, 12 packages", against: turbo,
			asTyped: true, must: 1, goal: 0.5, prepare: restoreAndTurbo(12, manyFiles, outputsPerPackage)},
		{name: "restore-many", work: "Restore 24,000 files, 120 packages", against: turbo, prepare: restoreAndTurbo(120, manyFiles, outputsPerPackage)},
		{name: "restore-large", work: "Restore a file of 1 GB", against: turbo, huge: true, prepare: restoreAndTurbo(1, oneGigabyte, 1)},
		{name: "memory-restore-many", work: "Peak memory, restore 24,000 files", unit: megabytes, must: 100, prepare: restoreAlone(120, manyFiles, outputsPerPackage)},
		{name: "memory-restore-large", work: "Peak memory, restore 1 GB", unit: megabytes, must: 100, huge: true, prepare: restoreAlone(1, oneGigabyte, 1)},
		{name: "memory-capture-large", work: "Peak memory, capture 1 GB", unit: megabytes, must: 100, huge: true, prepare: alone((*lab).captureGigabyte)},

		{name: "x10-receipt", work: "Current receipt, 2,000 files", against: turbo, prepare: receiptAndTurbo(2000)},
		{name: "x10-receipt-large", work: "Current receipt, 500,000 files", against: porcelain, huge: true, prepare: receiptAndStatus(500_000)},
		{name: "x10-files", work: "10 no-op jobs, 2,000 files", against: lefthook, prepare: rerunAnd((*lab).lefthook, 2000, 10)},
		{name: "x10-jobs", work: "100 no-op jobs, 200 files", against: lefthook, prepare: rerunAnd((*lab).lefthook, 200, 100)},
		{name: "x10-jobs-large", work: "10 no-op jobs, 500,000 files", against: lefthook, huge: true, prepare: rerunAnd((*lab).lefthook, 500_000, 10)},
		{name: "x10-fixes", work: "Staging fixes to 20,000 files", against: fixerAndAdd,
			asTyped: true, must: 3, huge: true, prepare: stagedFixesAndFixer(20_000)},
		{name: "x10-denied", work: "Denied write, 2,000 files", against: ownReceipt, prepare: denialAndReceipt(2000)},
		{name: "x10-sweep", work: "Sweep page, 4,000,000 entries", against: listing, huge: true, prepare: sweepAndListing(4_000_000)},
		{name: "x10-status", work: "`status --all`, 200 worktrees", against: inTurn, prepare: statusAndGit(200)},
		{name: "x10-inputs", work: "1,000 jobs with their own inputs, 50,000 files", against: "1 such job", prepare: manyInputsAndOne(1000)},
	}
}

func alone(ours func(*lab) command) preparer {
	return func(l *lab) (command, command) { return ours(l), command{} }
}

func sweepAlone(entries int) preparer {
	return alone(func(l *lab) command { return l.sweepPage(entries) })
}

func receiptAndTurbo(files int) preparer {
	return func(l *lab) (command, command) {
		dir := l.idleRepo(files, 10)
		return l.currentReceipt(dir), l.turboHit(dir, 10)
	}
}

func receiptAndStatus(files int) preparer {
	return func(l *lab) (command, command) {
		dir := l.idleRepo(files, 10)
		return l.currentReceipt(dir), gitStatus(dir)
	}
}

func rerunAnd(peer func(l *lab, dir string, jobs int) command, files, jobs int) preparer {
	return func(l *lab) (command, command) {
		dir := l.idleRepo(files, jobs)
		return l.rerun(dir, jobs), peer(l, dir, jobs)
	}
}

func denialAndReceipt(files int) preparer {
	return func(l *lab) (command, command) {
		main, linked := l.worktrees(2, files)
		return l.deniedWrite(main, linked[0]), l.currentReceipt(linked[1])
	}
}

func sweepAndListing(entries int) preparer {
	return func(l *lab) (command, command) {
		// Its output is thrown away, so that writing it is not counted.
		return l.sweepPage(entries), command{dir: l.crowdedTemp(entries), argv: []string{"ls", "-f"}}
	}
}

func statusAndGit(count int) preparer {
	return func(l *lab) (command, command) {
		main, linked := l.worktrees(count, 200)
		for _, worktree := range linked {
			l.currentReceipt(worktree)
		}
		return l.statusOfAll(main, count), gitStatus(append(linked, main)...)
	}
}

func manyInputsAndOne(jobs int) preparer {
	return func(l *lab) (command, command) {
		return l.ownInputs(jobs), l.ownInputs(1)
	}
}

func fixersAndChecks(files, jobs int) preparer {
	return func(l *lab) (command, command) {
		checks := idleJobs(jobs, false)
		fixers := strings.ReplaceAll(checks, "'check'", "'fix'")
		return l.rerun(l.gatedRepo("fixers", files, fixers), jobs), l.rerun(l.gatedRepo("checks", files, checks), jobs)
	}
}
