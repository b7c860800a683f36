package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The job "world" reads what lies beyond the tracked files: a tool on PATH, a
// variable that its command names, an install, ignored files, and a symlink's target.

const (
	worldJob     = "world"
	worldCommand = `judge "$MOOD" world/link installed $(cat world/uses)`
	worldInstall = "cp deps.lock installed"
	worldConfig  = "repository.ensure = '" + worldInstall + "'\n\n" +
		`jobs.world = { stage = "check", needs = [], inputs = ["world/"], run = '` + worldCommand + "' }\n\n"
	// worldTool is red if a file is missing or broken, and otherwise leaves a witness.
	worldTool = "#!/bin/sh\nset -e\nmood=$1\nshift\nseen=$(cat \"$@\")\ncase $seen in *broken*) exit 1 ;; esac\n" +
		"echo world tool %d \"$mood\" $seen >>\"$WITNESSES\"\n"
)

// worldIgnored are kept out of a checkout, as the oracle knows one.
var worldIgnored = []string{"installed", ".env", "hidden", "stray.log"}

func init() {
	modelMoves = append(modelMoves,
		modelMove{"change the tool or the mood", 2, (*history).changeWorld},
		modelMove{"change the lockfile, a link or its target", 3, (*history).editWorld},
		modelMove{"write or use an ignored file", 4, (*history).editIgnored},
	)
}

func (h *history) addWorld(files checkout) {
	files[".gitignore"] = checkedOutFile{text: files[".gitignore"].text + "/" + strings.Join(worldIgnored, "\n/") + "\n"}
	maps.Copy(files, checkout{
		".worktreeinclude": {text: "/.env\n"}, ".env": {text: "one\n"}, "deps.lock": {text: "one\n"}, "world/uses": {text: ".env\n"},
		"world/link": {text: "../notes/a", isLink: true}, "notes/a": {text: "one\n"}, "notes/b": {text: "two\n"},
	})
	h.installTool()
}

func (h *history) installTool() {
	h.write(h.dir, checkout{"tools/judge": {text: fmt.Sprintf(worldTool, h.toolVersion), executable: true}})
}

func (h *history) worldEnvironment() []string {
	return []string{"MOOD=" + h.mood, "PATH=" + filepath.Join(h.dir, "tools") + ":" + binDir + ":" + os.Getenv("PATH")}
}

func (h *history) changeWorld() {
	if h.oneIn(2) {
		h.mood = drawOne(h, "calm", "cross")
	} else {
		h.toolVersion = h.random.IntN(3)
		h.installTool()
	}
	h.note("  tool %d, mood %q", h.toolVersion, h.mood)
	h.gate(nil, "done")
}

func (h *history) editWorld() {
	if h.oneIn(3) {
		target := drawOne(h, "../notes/a", "../notes/b")
		h.note("  world/link: to %s", target)
		h.write(h.at.dir, checkout{"world/link": {text: target, isLink: true}})
	} else {
		h.put(drawOne(h, "deps.lock", "deps.lock", "notes/a", "notes/b"), drawOne(h, "one", "two", "six"))
	}
	h.gate(nil, "done")
}

func (h *history) editIgnored() {
	h.put(drawOne(h, ".env", "hidden", "hidden", "stray.log"), drawOne(h, "one", "two", "six", "broken"))
	if h.oneIn(2) {
		h.put("world/uses", drawOne(h, ".env", ".env hidden", ""))
	}
	if h.oneIn(3) {
		h.accept()
	}
}

// repairWorld makes the job pass where it is, which a fresh checkout still may not.
func (h *history) repairWorld() {
	files := h.ignoredIn(h.at.dir)
	for _, name := range strings.Fields(h.onDisk(h.at.dir)["world/uses"].text) {
		if text := files[name].text; text == "" || text == "broken\n" {
			h.put(name, "one")
		}
	}
	if h.oneIn(2) {
		h.put("world/uses", ".env")
		h.put(".env", "one")
	}
}

func (h *history) ignoredIn(dir string) checkout {
	files := checkout{}
	for _, name := range []string{".env", "hidden"} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			files[name] = checkedOutFile{text: string(text)}
		}
	}
	return files
}

// ruleWorld readies a checkout that has some ignored files, and runs the job there.
func (h *history) ruleWorld(files, ignored checkout) finding {
	dir, log := filepath.Join(h.dir, "readied"), filepath.Join(h.dir, "readied-witness")
	h.check(os.RemoveAll(dir))
	h.check(os.WriteFile(log, nil, 0o644))
	needed := maps.Clone(files)
	maps.DeleteFunc(needed, func(path string, _ checkedOutFile) bool {
		return !slices.Contains([]string{"world/", "notes/", "deps.l"}, path[:min(len(path), 6)])
	})
	h.write(dir, needed)
	h.write(dir, ignored)
	job := exec.Command("sh", "-c", worldInstall+" && "+worldCommand)
	job.Dir, job.Env = dir, append(h.environment(), "WITNESSES="+log)
	passes := job.Run() == nil
	witness, err := os.ReadFile(log)
	h.check(err)
	return finding{passes: passes, witness: string(witness)}
}

// needFreshWorld holds a claim about a commit to a new worktree, which has the main checkout's .env.
func (h *history) needFreshWorld(claim string, files checkout) {
	h.needWitness(claim, worldJob, h.ruleWorld(files, h.ignoredIn(h.main)), files)
}

// checkWorld holds a run in the current task to the files that are there.
func (h *history) checkWorld(reply modelReply, files checkout) {
	hasReceipt := reply.Data.Receipt.Status == "recorded" || reply.Data.Receipt.Status == "current"
	outcome := ""
	for _, step := range reply.Steps {
		if step.Name == worldJob {
			outcome = step.Outcome
		}
	}
	switch found := h.ruleWorld(files, h.ignoredIn(h.at.dir)); {
	case outcome == "failed" && found.passes:
		h.disagree("world failed, but passes afresh on %v", files)
	case outcome == "ok" || outcome == "replayed" || hasReceipt && outcome == "" && len(reply.Steps) == 0:
		h.needWitness("world passed", worldJob, found, files)
	default:
		return
	}
	if hasReceipt && len(reply.Data.Receipt.LocalFiles) > 0 {
		h.tally["receipts that rest on local files"]++
	} else if hasReceipt {
		h.needFreshWorld("a receipt names no local file", files)
	}
}
