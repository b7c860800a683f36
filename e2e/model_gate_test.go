package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// These are the moves that make a claim, which the oracle then checks.

// gate runs a gate command in the current task. With meddling, the fixers must
// have nothing to do.
func (h *history) gate(meddling []string, args ...string) {
	files := h.onDisk(h.at.dir)
	reply := h.discern(h.at.dir, meddling, args...)
	if meddling == nil {
		files = h.onDisk(h.at.dir) // As the fixers left them.
	}
	h.checkSteps(reply, files, meddling)
	h.checkWorld(reply, files)
	switch status := reply.Data.Receipt.Status; {
	case args[0] != "done":
	case status == "recorded" || status == "current":
		h.checkReceipt(h.at.dir)
	case status == "withheld" && meddling != nil:
		h.tally["receipts withheld after an edit during a job"]++
	}
}

func (h *history) partOfTheGate() {
	h.gate(nil, strings.Fields(drawOne(h, "test", "prepare", "standards", "done --only lint", "done --rerun", "done --keep-going"))...)
}

// meddling has a file changed just before one job reads it, and maybe put back just after.
func (h *history) meddling(files checkout) []string {
	var suspects, others []string
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasPrefix(path, "src/") && !strings.HasPrefix(path, "lib/") {
			continue
		}
		if others = append(others, path); files[path].text == "broken\n" {
			suspects = append(suspects, path)
		}
	}
	if suspects == nil {
		suspects = slices.Concat(others, []string{"spec"})
	}
	path, job := drawOne(h, suspects...), drawOne(h, "test", "test", "lint")
	if strings.HasPrefix(path, "lib/") {
		job = "build"
	}
	edit := fmt.Sprintf("read -r was <'%[1]s' && echo ten >'%[1]s'", path)
	putBack := fmt.Sprintf(`[ -z "$was" ] || echo "$was" >'%s'`, path)
	around := drawOne(h, [2]string{edit, ""}, [2]string{edit, putBack}, [2]string{edit, putBack}, [2]string{edit, "git commit -qam Meanwhile"})
	return []string{"MEDDLE_IN=" + job, "MEDDLE_BEFORE=" + around[0], "MEDDLE_AFTER=" + around[1], "MEDDLE_WITH=" + path}
}

// asBuildSaw returns the files from which a build that has just run made what the tests read.
func asBuildSaw(files checkout, meddling []string) checkout {
	if !slices.Contains(meddling, "MEDDLE_IN=build") {
		return files
	}
	seen := maps.Clone(files)
	for path, file := range files {
		if slices.Contains(meddling, "MEDDLE_WITH="+path) {
			file.text = "ten\n"
			seen[path] = file
		}
	}
	return seen
}

func (h *history) meddledDone() {
	if h.oneIn(2) {
		h.put(drawOne(h, "src/a", "lib/a"), h.anyLine())
		h.commit(h.at.dir)
	}
	for _, fixer := range modelFixers {
		if !h.rule(h.onDisk(h.at.dir)).jobs[fixer].passes {
			h.gate(nil, "prepare")
		}
	}
	h.gate(h.meddling(h.onDisk(h.at.dir)), "done")
	// Another job's failure may end the meddler's own Git just as that takes a lock.
	branch := strings.TrimSpace(h.git(h.at.dir, "rev-parse", "--symbolic-full-name", "HEAD"))
	locked := h.git(h.at.dir, "rev-parse", "--path-format=absolute", "--git-path", "index", "--git-path", "HEAD", "--git-path", branch)
	for path := range strings.Lines(locked) {
		_ = os.Remove(strings.TrimSuffix(path, "\n") + ".lock")
	}
}

// sometimesMeddling reaches a job wherever it runs, in a scratch worktree too.
func (h *history) sometimesMeddling(files checkout) []string {
	if h.oneIn(4) {
		return h.meddling(files)
	}
	return nil
}

func (h *history) doneRev() {
	commit := h.recentCommit()
	files := h.inCommit(commit)
	meddling := h.sometimesMeddling(files)
	reply := h.discern(h.at.dir, meddling, "done", "--rev", commit)
	// A fixer that has work to do changes what the later steps are about.
	if !slices.ContainsFunc(modelFixers, func(name string) bool { return !h.rule(files).jobs[name].passes }) {
		h.checkSteps(reply, files, meddling)
	}
	if reply.OK {
		h.needFreshWorld("--rev passed", h.needGreen("--rev passed", commit))
		h.tally["commits passed by --rev"]++
	}
}

func (h *history) status() {
	dir := drawOne(h, h.at.dir, h.at.dir, h.main)
	if h.discern(dir, nil, "status").Data.Receipt.Status == "current" {
		h.checkReceipt(dir)
	}
}

func (h *history) pin() {
	if h.oneIn(2) {
		h.repair()
	}
	before := h.onDisk(h.at.dir)
	reply, want := h.discern(h.at.dir, nil, "standards", "--pin"), maps.Clone(before)
	h.checkSteps(reply, before, nil)
	if len(reply.Data.Pinned) > 0 {
		h.needPass("a limit was pinned", modelStandard, before)
		pinned := modelLimit.ReplaceAllString(before["discern.toml"].text, fmt.Sprint("limit = ", h.rule(before).score))
		want["discern.toml"] = checkedOutFile{text: pinned}
		if committed := h.inCommit(h.head(h.at.dir)); !maps.Equal(committed, want) {
			h.disagree("the pin committed %v, not %v", committed, want)
		}
		h.tally["pins"]++
	}
	if after := h.onDisk(h.at.dir); !maps.Equal(after, want) {
		h.disagree("the pin left %v, not %v", after, want)
	}
}

func (h *history) accept() {
	if h.oneIn(2) {
		h.commit(h.at.dir)
		h.update()
	}
	if !h.oneIn(3) {
		h.repair()
	}
	if h.oneIn(2) {
		h.gate(nil, "done")
	}
	h.land(h.at.dir)
}

func (h *history) acceptBatch() {
	var names []string
	for i, task := range h.tasks {
		// Small branches from the trunk, each with a file of its own, merge cleanly.
		if h.at = task; !h.oneIn(3) {
			h.startOver()
			h.put(fmt.Sprint("src/own", i), drawOne(h, "one", "two", "six", "left", "right", "left", "right"))
		}
		if h.oneIn(5) {
			h.commit(h.at.dir)
		} else {
			h.repair()
			h.gate(nil, "done")
		}
		names = append(names, h.at.branch)
	}
	h.land(h.main, drawOne(h, names, []string{"--all"})...)
}

func (h *history) land(dir string, args ...string) {
	for _, flag := range []string{"--squash", "--keep"} {
		if h.oneIn(4) {
			args = append(args, flag)
		}
	}
	reply := h.acceptByRules(dir, h.sometimesMeddling(h.onDisk(h.at.dir)), args)
	h.tally["branches landed"] += len(reply.Data.Landed)
	for _, rejected := range reply.Data.Rejected {
		h.tally["branches rejected: "+rejected.Reason]++
	}
	h.checkTrunk()
}
