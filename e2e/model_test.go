package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestRandomHistories drives the executables through random steps, and holds
// every receipt, replay and value of the trunk to an oracle.
func TestRandomHistories(t *testing.T) {
	play := func(t *testing.T, tr trial) tally {
		h := newHistory(t, tr)
		for range tr.steps {
			h.step()
		}
		h.checkTrunk()
		return h.tally
	}
	shows := []string{"receipts", "replays", "failures", "trunk values"}
	model{steps: 150, length: historyLength, play: play, shows: shows}.run(t)
}

// A history is one repository, and all that has happened to it.
type history struct {
	trial
	t   *testing.T
	env []string
	// dir holds main, the trunk's checkout, and witnesses, the log of what jobs saw.
	dir, main, witnesses string

	tasks []modelTask
	// at is the task that is being worked on.
	at      modelTask
	started int
	commits []string
	// flavour is a variable that the test job declares.
	flavour string
	// mood and toolVersion are what the job "world" runs with.
	mood        string
	toolVersion int

	rulings     map[string]ruling
	trunkValues int
	trunkLimit  float64
	tally       tally
	// trail is what was done, for the report of a failure.
	trail []string
}

type modelTask struct{ dir, branch string }

// A modelReply is what the oracle needs of a command's result.
type modelReply struct {
	OK             bool
	Error, Message string
	Steps          []struct{ Name, Outcome string }
	Data           struct {
		Path, Branch string
		Receipt      struct {
			Status     string
			LocalFiles []string `json:"local_files"`
		}
		Standards []struct{ Value float64 }
		Pinned    []struct{ To float64 }
		Landed    modelLanded
		Rejected  []struct{ Reason string }
	}
}

// newBlankHistory has a folder and an environment, but no repository yet.
func newBlankHistory(t *testing.T, tr trial) *history {
	h := &history{trial: tr, t: t, dir: t.TempDir(), tally: tally{}}
	env, err := isolatedEnv(h.dir)
	h.check(err)
	h.main, h.env = filepath.Join(h.dir, "app"), slices.Concat(env, tr.environment())
	return h
}

func newHistory(t *testing.T, tr trial) *history {
	h := newBlankHistory(t, tr)
	h.flavour, h.rulings, h.witnesses = "plain", map[string]ruling{}, filepath.Join(h.dir, "witnesses")
	h.check(os.WriteFile(h.witnesses, []byte("\n"), 0o644))
	files := checkout{
		"discern.toml": {text: modelConfig()}, ".gitignore": {text: "/out\n"}, "score": {text: "10\n"},
		"spec": {text: "one\n"}, "gen/copy": {text: "one\n"},
	}
	for _, folder := range modelFolders {
		files[folder+"a"], files[folder+"b"] = checkedOutFile{text: "one\n"}, checkedOutFile{text: "two\n"}
	}
	h.addWorld(files)
	h.write(h.main, files)
	h.git(h.main, "init", "--quiet")
	h.commit(h.main)
	h.discern(h.main, nil, "done")
	h.checkTrunk()
	return h
}

func (h *history) step() {
	h.tasks = slices.DeleteFunc(h.tasks, func(task modelTask) bool {
		_, err := os.Stat(task.dir)
		return err != nil
	})
	h.tally["steps"]++
	if len(h.tasks) < 2 {
		h.note("step %d: new worktree", h.tally["steps"])
		h.newWorktree()
		return
	}
	if !slices.Contains(h.tasks, h.at) || h.oneIn(5) {
		h.at = drawOne(h, h.tasks...)
	}
	var deck []modelMove
	for _, move := range modelMoves {
		deck = append(deck, slices.Repeat([]modelMove{move}, move.weight)...)
	}
	move := drawOne(h, deck...)
	h.note("step %d: %s, on %s", h.tally["steps"], move.name, h.at.branch)
	move.make(h)
}

func drawOne[T any](h *history, from ...T) T { return from[h.random.IntN(len(from))] }

func (h *history) oneIn(n int) bool { return h.random.IntN(n) == 0 }

func (h *history) note(format string, args ...any) {
	h.trail = append(h.trail, fmt.Sprintf(format, args...))
}

func (h *history) fail(format string, args ...any) {
	h.t.Fatalf("%s\n\nat step %d: %s", strings.Join(h.trail[max(len(h.trail)-60, 0):], "\n"), h.tally["steps"], fmt.Sprintf(format, args...))
}

func (h *history) disagree(format string, args ...any) {
	h.fail("the oracle disagrees: "+format, args...)
}

func (h *history) check(err error) {
	if err != nil {
		h.fail("%v", err)
	}
}

func (h *history) environment() []string {
	return append(slices.Concat(h.env, h.worldEnvironment()), "JOBS="+filepath.Join(sourceDir, "e2e", "model", "jobs.sh"), "WITNESSES="+h.witnesses, "FLAVOUR="+h.flavour)
}

func (h *history) run(dir string, env []string, program string, args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Dir, command.Env, command.Stderr = dir, append(h.environment(), env...), &stderr
	out, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %q: %w: %s", program, args, err, &stderr)
	}
	return string(out), err
}

func (h *history) git(dir string, args ...string) string {
	out, err := h.run(dir, nil, "git", args...)
	h.check(err)
	return out
}

// attempt runs a Git command in the current task that Git may well refuse.
func (h *history) attempt(args ...string) bool {
	_, err := h.run(h.at.dir, nil, "git", args...)
	h.note("  git %s: %v", strings.Join(args, " "), err == nil)
	return err == nil
}

func (h *history) head(dir string) string { return strings.TrimSpace(h.git(dir, "rev-parse", "HEAD")) }

func (h *history) commit(dir string, flags ...string) {
	h.git(dir, "add", "--all")
	h.git(dir, append([]string{"commit", "--quiet", "--allow-empty", "--message", fmt.Sprint("Step ", h.tally["steps"])}, flags...)...)
	h.commits = append(h.commits, h.head(dir))
}

// discern runs a command, which may be red or refuse, but must not break down.
func (h *history) discern(dir string, env []string, args ...string) (reply modelReply) {
	out, err := h.run(dir, env, filepath.Join(binDir, "git-discern"), append(args, "--json")...)
	if json.Unmarshal([]byte(out), &reply) != nil || reply.OK != (err == nil) {
		h.fail("%q gave %s, %v", args, out, err)
	}
	h.note("  git discern %s %s: %s %s %v", strings.Join(args, " "), strings.Join(env, " "), reply.Error, reply.Message, reply.Steps)
	if slices.Contains([]string{"internal_error", "io_error", "git_failed", "usage", "invalid_config", "damaged_state"}, reply.Error) {
		h.fail("the command broke down")
	}
	return reply
}
