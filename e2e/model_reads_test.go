package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// In these histories no job has inputs. Each is a script of random reads, and reports a checksum of all that it saw:
// the build in its output, and a standard as its value. The oracle runs the same script by hand.

const readsConfig = `[jobs.build]
run     = "mkdir -p out; sh probes/build >out/built"
outputs = ["out/"]
`

const readsStandard = `
[standards.%[1]s]
direction = "up"
limit     = 0
run       = "echo DISCERN_METRIC %[1]s $(sh probes/%[1]s)"
`

var (
	readers = []string{"one", "two", "three"}
	// Git ignores local/ and .env.
	insideFiles    = []string{"src/a", "src/b", "src/sub/c", "docs/d", "src/link", "local/a", "local/sub/b", ".env"}
	insideFolders  = []string{"src", "src/sub", "docs", "local", "local/sub"}
	outsideFiles   = []string{"$HOME/.toolrc", "$HOME/tool.d/x", "../sibling/y"}
	outsideFolders = []string{"$HOME/tool.d", "../sibling"}

	fileProbes   = []string{"cat %s", "test -e %s", "test -x %s", "test -s %s", "readlink %s", "wc -c <%s"}
	folderProbes = []string{"ls %s", "echo %s/*", "test -d %s", "find %s -type f | sort"}
	// Reading a script as a shell does not tell that it reads TOOL_LEVEL, or starts helper through another shell.
	machineProbes = []string{
		`echo "$MOOD"`, `awk 'BEGIN { print ENVIRON["TOOL_LEVEL"] }'`, "echo helper | sh", "command -v optional >/dev/null",
	}
	otherProbes = append([]string{
		"helper", "git log -1 --format=%s", "git ls-files src", "git status --porcelain", "git rev-parse --abbrev-ref HEAD",
	}, machineProbes...)
)

// A readsHistory is a repository with two worktrees, and the machine around it.
type readsHistory struct {
	*history
	worktrees []string
	variables map[string]string
}

// TestRandomReads holds what each job reports to a run of it by hand.
func TestRandomReads(t *testing.T) {
	play := func(t *testing.T, tr trial) tally {
		h := newReadsHistory(t, tr)
		for range tr.steps {
			h.step()
		}
		return h.tally
	}
	model{steps: historyLength, length: historyLength, play: play, shows: []string{"replayed", "ok"}}.run(t)
}

func newReadsHistory(t *testing.T, tr trial) *readsHistory {
	h := &readsHistory{history: newBlankHistory(t, tr), variables: map[string]string{}}
	h.worktrees, h.at.dir = []string{h.main, filepath.Join(h.dir, "task")}, h.main
	config := readsConfig
	for _, name := range readers {
		config += fmt.Sprintf(readsStandard, name)
	}
	h.write(h.main, checkout{"discern.toml": {text: config}, ".gitignore": {text: "/out/\n/local/\n/.env\n"}})
	// By chance alone, few histories would read a program or a variable just while it changes.
	for i, name := range append([]string{"build"}, readers...) {
		h.writeProbes(name, machineProbes[i])
	}
	h.put("src/a", "one")
	h.git(h.main, "init", "--quiet")
	h.commit(h.main)
	h.git(h.main, "worktree", "add", "--quiet", "-b", "task", h.worktrees[1])
	return h
}

// Outside files are a stated limit of jobs that are not watched.
func (h *readsHistory) anyOf(inside, outside []string) string {
	if h.isWatched && h.oneIn(4) {
		return drawOne(h.history, outside...)
	}
	return drawOne(h.history, inside...)
}

func (h *readsHistory) writeProbes(name string, probes ...string) {
	for range 1 + h.random.IntN(3) {
		file := fmt.Sprintf(drawOne(h.history, fileProbes...), h.anyOf(insideFiles, outsideFiles))
		folder := fmt.Sprintf(drawOne(h.history, folderProbes...), h.anyOf(insideFolders, outsideFolders))
		probes = append(probes, drawOne(h.history, file, file, folder, drawOne(h.history, otherProbes...)))
	}
	if name != "build" && h.oneIn(3) {
		probes = append(probes, "cat out/built")
	}
	script := "{ " + strings.Join(probes, "; echo $?; ") + "; echo $?; } 2>/dev/null | cksum | cut -d' ' -f1"
	h.note("  probes/%s: %s", name, strings.Join(probes, "; "))
	h.write(h.at.dir, checkout{"probes/" + name: {text: script + "\n"}})
}

// shell runs a line in the current worktree. A change that the files do not allow is no change.
func (h *readsHistory) shell(format string, args ...any) {
	h.note("  "+format, args...)
	_, _ = h.run(h.at.dir, nil, "sh", "-c", fmt.Sprintf(format, args...))
}

func (h *readsHistory) change() {
	file, folder := h.anyOf(insideFiles, outsideFiles), h.anyOf(insideFolders, outsideFolders)
	word := drawOne(h.history, "one", "two", "")
	program := filepath.Join(h.dir, drawOne(h.history, "first/helper", "tools/helper", "tools/optional"))
	write := func() { h.shell(`mkdir -p "$(dirname %s)"; printf '%s' >%[1]s`, file, word) }
	drawOne(h.history,
		write, write, write,
		func() { h.shell("rm -f %s", file) },
		func() { h.shell("chmod %s %s", drawOne(h.history, "+x", "-x"), file) },
		func() { h.shell("mv %s %s", file, drawOne(h.history, insideFiles...)) },
		func() {
			h.shell("ln -sfn %s src/link", drawOne(h.history, "a", "sub/c", "../local/a", "../.env", "nowhere"))
		},
		func() { h.shell("%s %s", drawOne(h.history, "mkdir -p", "rm -rf"), folder) },
		func() { h.shell("rm -rf out") },
		func() {
			h.shell(`mkdir -p "$(dirname %s)"; printf '#!/bin/sh\necho %s' >%[1]s; chmod +x %[1]s`, program, word)
		},
		func() { h.shell("rm -f %s", program) },
		func() { h.variables[drawOne(h.history, "MOOD", "TOOL_LEVEL", "UNRELATED")] = word },
		func() { h.shell("git add -A") },
		func() { h.shell("git add -A; git commit -q --allow-empty -m 'Step %s'", word) },
		func() { h.shell("git reset -q --hard %s", drawOne(h.history, "main", "task", "HEAD")) },
		func() { h.writeProbes(drawOne(h.history, append([]string{"build"}, readers...)...)) },
		func() { h.at.dir = drawOne(h.history, h.worktrees...) },
	)()
}

func (h *readsHistory) surroundings() []string {
	path := []string{filepath.Join(h.dir, "first"), filepath.Join(h.dir, "tools"), binDir, os.Getenv("PATH")}
	env := []string{"PATH=" + strings.Join(path, ":")}
	for name, value := range h.variables {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (h *readsHistory) step() {
	h.tally["steps"]++
	h.note("step %d, in %s, with %v", h.tally["steps"], filepath.Base(h.at.dir), h.variables)
	h.change()
	if !h.isWatched {
		// Such a job's pass is true of the commit, which has no empty folder, so a new one does not end it.
		h.shell("find src docs local -depth -type d -empty -delete")
	}
	if h.oneIn(3) {
		return
	}
	h.measure()
	if h.oneIn(8) && h.measure() > 0 {
		h.disagree("a job ran again, though nothing had changed")
	}
}

// measure holds each job's checksum to a run by hand, and returns how many jobs ran.
func (h *readsHistory) measure() (ran int) {
	out, err := h.run(h.at.dir, h.surroundings(), filepath.Join(binDir, "git-discern"), "standards", "--json")
	var reply struct {
		Steps []struct{ Name, Outcome string }
		Data  struct {
			Standards []struct {
				Name  string
				Value int64
			}
		}
	}
	if err != nil || json.Unmarshal([]byte(out), &reply) != nil {
		h.fail("standards gave %s, %v", out, err)
	}
	h.note("  %v", reply.Steps)
	for _, step := range reply.Steps {
		if h.tally[step.Outcome]++; step.Outcome == "ok" {
			ran++
		}
	}
	built, _ := os.ReadFile(filepath.Join(h.at.dir, "out/built"))
	h.needAsByHand("build", string(built))
	if len(reply.Data.Standards) != len(readers) {
		h.fail("some standard has no value: %s", out)
	}
	for _, standard := range reply.Data.Standards {
		h.needAsByHand(standard.Name, fmt.Sprintln(standard.Value))
	}
	return ran
}

func (h *readsHistory) needAsByHand(name, reported string) {
	byHand, err := h.run(h.at.dir, h.surroundings(), "sh", "probes/"+name)
	if h.check(err); byHand != reported {
		script, _ := os.ReadFile(filepath.Join(h.at.dir, "probes", name))
		h.disagree("%s reported %q, and by hand gives %q: %s", name, reported, byHand, script)
	}
}
