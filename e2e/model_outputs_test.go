package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Like most builds, these remove nothing. The last also skips what is already there.
const outputsConfig = `[gate]
store_limit = "300kB"

[generated.names]
run    = 'sh "$DISCERN_ROOT/jobs.sh" generate'
inputs = ["spec/"]
paths  = ["gen/"]

[jobs.build]
each    = ["lib", "web"]
run     = 'sh "$DISCERN_ROOT/jobs.sh" build'
outputs = ["dist/"]
inputs  = ["src/"]
needs   = ["generated.names"]

[jobs.bundle]
stage   = "build"
run     = 'sh "$DISCERN_ROOT/jobs.sh" bundle'
inputs  = ["bundle/"]
outputs = ["/out/"]
needs   = ["build"]

[jobs.test]
run = 'sh "$DISCERN_ROOT/jobs.sh" check'
`

var (
	outputFolders = []string{"gen", "lib/dist", "web/dist", "out"}
	sourceFolders = []string{"spec", "lib/src", "web/src", "bundle", "docs"}
)

// An outputsHistory is a few worktrees that go back and forth among commits,
// while their outputs and the store are meddled with.
type outputsHistory struct {
	*history
	// mine has the files that the user put among the outputs, by their absolute paths.
	mine map[string]bool
}

// TestRandomHistoriesWithOutputs holds the files after every green gate to those
// that the jobs make in a fresh copy of the sources.
func TestRandomHistoriesWithOutputs(t *testing.T) {
	play := func(t *testing.T, tr trial) tally {
		h := newOutputsHistory(t, tr)
		for range tr.steps {
			h.step()
		}
		return h.tally
	}
	model{steps: 40, length: historyLength, play: play, shows: []string{"restores"}}.run(t)
}

func newOutputsHistory(t *testing.T, tr trial) outputsHistory {
	h := outputsHistory{newBlankHistory(t, tr), map[string]bool{}}
	h.put(h.main, "discern.toml", outputsConfig)
	jobs, err := os.ReadFile(filepath.Join(sourceDir, "e2e", "model", "builds.sh"))
	h.check(err)
	h.put(h.main, "jobs.sh", string(jobs))
	h.put(h.main, ".gitignore", "/gen/\n/out/\ndist/\n")
	for _, folder := range sourceFolders {
		h.put(h.main, folder+"/first", "plain\n")
	}
	h.git(h.main, "init", "--quiet")
	h.commit(h.main)
	for i := range 3 {
		h.tasks = append(h.tasks, modelTask{dir: filepath.Join(h.dir, fmt.Sprint("task", i))})
		h.git(h.main, "worktree", "add", "--quiet", "--detach", h.tasks[i].dir)
	}
	return h
}

func (h outputsHistory) put(dir, name, content string) {
	path := filepath.Join(dir, name)
	h.check(os.MkdirAll(filepath.Dir(path), 0o755))
	h.check(os.RemoveAll(path))
	h.check(os.WriteFile(path, []byte(content), 0o644))
}

func (h outputsHistory) step() {
	h.tally["steps"]++
	dir := drawOne(h.history, h.tasks...).dir
	source, output := drawOne(h.history, sourceFolders...)+"/"+drawOne(h.history, "a", "b", "c"), drawOne(h.history, outputFolders...)
	move := drawOne(h.history, "edit", "edit", "edit", "delete", "switch", "switch", "switch", "clean", "tamper", "add", "tidy", "damage")
	h.note("step %d: %s in %s (%s, %s)", h.tally["steps"], move, filepath.Base(dir), source, output)
	switch move {
	case "edit":
		h.put(dir, source, drawOne(h.history, "plain", "other", "executable", "link", "folder", "where", "broken")+"\n")
		h.commit(dir)
	case "delete":
		h.check(os.RemoveAll(filepath.Join(dir, source)))
		h.commit(dir)
	case "switch":
		h.git(dir, "switch", "--quiet", "--detach", drawOne(h.history, h.commits[max(len(h.commits)-6, 0):]...))
	case "clean":
		h.check(os.RemoveAll(filepath.Join(dir, output)))
		delete(h.mine, filepath.Join(dir, output, "mine"))
	case "tamper":
		h.put(dir, drawOne(h.history, "gen/first.plain", "lib/dist/first.plain"), "wrong\n")
	case "add":
		h.put(dir, output+"/mine", "mine\n")
		h.mine[filepath.Join(dir, output, "mine")] = true
	case "tidy":
		for path := range h.mine {
			h.check(os.Remove(path))
		}
		clear(h.mine)
	case "damage":
		if stored, _ := filepath.Glob(filepath.Join(h.main, ".git/discern/outputs/[bm]*/*")); stored != nil {
			h.check(os.WriteFile(drawOne(h.history, stored...), []byte("plain\n"), 0o644))
		}
	}
	h.gate(dir, move == "tamper")
}

func (h outputsHistory) gate(dir string, wasTampered bool) {
	// With an edit among its outputs, a job finds them as they were, just as it would by hand.
	if wasTampered {
		h.discern(dir, nil, "done", "--keep-going")
	}
	before := h.outputsIn(dir)
	reply := h.discern(dir, nil, "done", "--keep-going")
	for path := range h.mine {
		if content, _ := os.ReadFile(path); string(content) != "mine\n" {
			h.disagree("the user's %s is lost", path)
		}
	}
	fresh := filepath.Join(h.dir, "fresh")
	_, red := h.run(dir, nil, "sh", "-ec", `rm -rf "$0"; mkdir "$0"; git archive HEAD | tar -xf - -C "$0"; cd "$0"; sh jobs.sh all`, fresh)
	if reply.OK != (red == nil) {
		h.disagree("the gate says %q, and a fresh copy %v", reply.Message, red)
	}
	got, want := h.outputsIn(dir), h.outputsIn(fresh)
	if reply.OK && !maps.Equal(got, want) {
		h.disagree("the outputs are\n%v\nand a real run makes\n%v", got, want)
	}
	for _, step := range reply.Steps {
		folder := map[string]string{"generated.names": "gen", "build@lib": "lib/dist", "build@web": "web/dist", "bundle": "out"}[step.Name]
		isNew := func(name string) bool { return strings.HasPrefix(name, folder+"/") && before[name] != got[name] }
		if h.tally[step.Outcome]++; step.Outcome == "replayed" && slices.ContainsFunc(slices.Collect(maps.Keys(got)), isNew) {
			h.tally["restores"]++
		}
	}
}

// outputsIn describes all but the user's files. A file that holds the worktree's own path reads the same anywhere.
func (h outputsHistory) outputsIn(dir string) map[string]string {
	found := map[string]string{}
	for _, folder := range outputFolders {
		_ = fs.WalkDir(os.DirFS(dir), folder, func(name string, entry fs.DirEntry, err error) error {
			if path := filepath.Join(dir, name); err == nil && !h.mine[path] && name != folder {
				info, _ := entry.Info()
				content, _ := os.ReadFile(path)
				target, _ := os.Readlink(path)
				found[name] = fmt.Sprint(info.Mode(), target, strings.ReplaceAll(string(content), dir+"/", "here/"))
			}
			return nil
		})
	}
	return found
}
