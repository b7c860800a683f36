package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A modelMove is one kind of step, and how often it is drawn.
type modelMove struct {
	name   string
	weight int
	make   func(*history)
}

var modelMoves = []modelMove{
	{"edit", 14, (*history).edit},
	{"edit the score, the spec or the generated file", 5, (*history).editSpecial},
	{"change a mode", 3, (*history).chmod},
	{"rename or delete", 3, (*history).rename},
	{"set an index flag and edit", 2, (*history).hideEdit},
	{"change the config", 3, (*history).reconfigure},
	{"change a variable", 1, func(h *history) { h.flavour = drawOne(h, "plain", "spicy") }},
	{"commit", 8, func(h *history) { h.commit(h.at.dir) }},
	{"amend", 2, (*history).amend},
	{"stash", 3, (*history).stash},
	{"discard", 2, (*history).discard},
	{"repair", 4, (*history).repair},
	{"new worktree", 2, (*history).newWorktree},
	{"update", 2, (*history).update},
	{"done", 18, func(h *history) { h.gate(nil, "done") }},
	{"a part of the gate", 6, (*history).partOfTheGate},
	{"edit during a job", 7, (*history).meddledDone},
	{"done --rev", 4, (*history).doneRev},
	{"status", 3, (*history).status},
	{"pin", 3, (*history).pin},
	{"accept", 3, (*history).accept},
	{"accept a batch", 3, (*history).acceptBatch},
}

var modelFolders = []string{"src/", "lib/", "web/", "docs/"}

// modelLines are the config's lines, each with the forms that it can take. Every
// `inputs` is true to what its job reads.
var modelLines = [][]string{
	{`jobs.format = { run = '@format' }`, `jobs.format = { inputs = ["src/", "web/"], run = '@format' }`},
	{`jobs.build = { inputs = ["lib/"], artifacts = ["/out"], run = '@build' }`, `jobs.build = { run = '@build' }`},
	{
		`jobs.lint = { inputs = ["src/", "docs/"], needs = [], run = '@lint ugly' }`, `jobs.lint = { run = '@lint ugly' }`,
		`jobs.lint = { inputs = ["src/", "docs/"], needs = [], run = '@lint broken' }`, `jobs.lint = { cache = false, run = '@lint ugly' }`,
	},
	{`jobs.test = { inputs = ["src/", "score"], environment = ["FLAVOUR"], run = '@suite' }`, `jobs.test = { environment = ["FLAVOUR"], run = '@suite' }`},
	{`generated.copy = { paths = ["gen/"], inputs = ["spec"], run = '@generate' }`, `generated.copy = { paths = ["gen/"], run = '@generate' }`},
	{
		`scopes.web = { paths = ["web/"], inputs = ["spec"], gate = '@web broken' }`, `scopes.web = { paths = ["web/"], gate = '@web broken' }`,
		`scopes.web = { paths = ["web/"], gate = '@web ugly' }`,
	},
	{`scopes.docs = { paths = ["docs/"], neutral = true }`, `scopes.docs = { paths = ["docs/"] }`},
}

func spellModelLine(line string) string { return strings.Replace(line, "@", `. "$JOBS"; `, 1) }

// modelConfig keeps its lines apart, so that Git can merge changes to them.
func modelConfig() string {
	config := worldConfig
	for _, forms := range modelLines {
		config += spellModelLine(forms[0]) + "\n\n"
	}
	return config + `standards.score = { direction = "up", limit = 5, producer = "test", inputs = ["score"] }` + "\n"
}

func (h *history) put(path, line string) {
	h.note("  %s: %.60q", path, line)
	h.check(os.MkdirAll(filepath.Dir(filepath.Join(h.at.dir, path)), 0o755))
	h.check(os.WriteFile(filepath.Join(h.at.dir, path), []byte(line+"\n"), 0o644))
}

func (h *history) anyName() string { return drawOne(h, modelFolders...) + drawOne(h, "a", "b", "é c") }

// anyFile draws a file that is there, and can be renamed or deleted at will.
func (h *history) anyFile() string {
	name := h.anyName()
	if _, err := os.Stat(filepath.Join(h.at.dir, name)); err != nil {
		h.put(name, "one")
	}
	return name
}

// There are few lines, so that histories often come back to earlier content.
func (h *history) anyLine() string {
	return drawOne(h, "one", "one", "two", "two", "six", "six", "left", "right", "broken", "ugly", "untidy")
}

func (h *history) edit() { h.put(h.anyName(), h.anyLine()) }

func (h *history) editSpecial() {
	if h.oneIn(2) {
		h.put("score", fmt.Sprint(h.limitIn(h.onDisk(h.at.dir))+drawOne(h, -1., 0, 1, 2, 3)))
	} else {
		h.put(drawOne(h, "spec", "gen/copy"), drawOne(h, "one", "two"))
	}
}

func (h *history) chmod() {
	name := h.anyFile()
	file := h.onDisk(h.at.dir)[name]
	file.executable = !file.executable
	h.note("  %s: executable %v", name, file.executable)
	h.write(h.at.dir, checkout{name: file})
}

func (h *history) rename() {
	from, to := h.anyFile(), h.anyName()
	if h.oneIn(3) {
		h.note("  %s: deleted", from)
		h.check(os.Remove(filepath.Join(h.at.dir, from)))
	} else {
		h.attempt("mv", "--force", from, to)
	}
}

func (h *history) hideEdit() {
	name := h.anyFile()
	h.attempt("update-index", drawOne(h, "--assume-unchanged", "--skip-worktree"), name)
	h.put(name, h.anyLine())
}

func (h *history) editConfig(old *regexp.Regexp, replacement string) {
	config := h.onDisk(h.at.dir)["discern.toml"].text
	h.note("  config: %s", replacement)
	h.write(h.at.dir, checkout{"discern.toml": {text: old.ReplaceAllLiteralString(config, replacement)}})
}

func (h *history) setLimit(limit float64) { h.editConfig(modelLimit, fmt.Sprint("limit = ", limit)) }

func (h *history) reconfigure() {
	if h.oneIn(4) {
		h.setLimit(max(h.limitIn(h.onDisk(h.at.dir))+drawOne(h, -1., 1), 0))
		return
	}
	line := spellModelLine(drawOne(h, drawOne(h, modelLines...)...))
	h.editConfig(regexp.MustCompile(regexp.QuoteMeta(strings.Fields(line)[0])+" = .*"), line)
}

// amend leaves the trunk's own commits alone, as people do.
func (h *history) amend() {
	if h.attempt("merge-base", "--is-ancestor", "HEAD", "main") {
		h.commit(h.at.dir)
	} else {
		h.commit(h.at.dir, "--amend")
	}
}

func (h *history) stash() {
	if h.oneIn(2) {
		h.attempt("stash", "push", "--include-untracked")
	} else if !h.attempt("stash", "pop") && h.attempt("stash", "drop") {
		h.discard()
	}
}

func (h *history) clearIndexFlags() {
	paths := strings.FieldsFunc(h.git(h.at.dir, "ls-files", "-z"), func(r rune) bool { return r == 0 })
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		_, _ = h.run(h.at.dir, nil, "git", append([]string{"update-index", flag}, paths...)...) // It fails on a path in conflict.
	}
}

func (h *history) discard() {
	h.git(h.at.dir, "reset", "--quiet")
	h.clearIndexFlags()
	h.git(h.at.dir, "reset", "--quiet", "--hard")
	h.git(h.at.dir, "clean", "--force", "-d")
}

// repair commits a green state, without which few histories would get to land.
func (h *history) repair() {
	h.clearIndexFlags()
	h.repairWorld()
	files, refused := h.onDisk(h.at.dir), []string{"broken\n", "ugly\n", "untidy\n"}
	if !h.rule(files).jobs["test"].passes {
		refused = append(refused, drawOne(h, "left\n", "right\n"))
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if slices.Contains(refused, files[path].text) {
			h.put(path, "one")
		}
	}
	h.put("gen/copy", strings.TrimSpace(files["spec"].text))
	if limit := h.limitIn(files); h.rule(files).score < limit {
		h.put("score", fmt.Sprint(limit+1))
	}
	h.commit(h.at.dir)
}

func (h *history) newWorktree() {
	const mostTasks = 4
	if len(h.tasks) == mostTasks {
		h.discern(h.main, nil, "worktree", "drop", "--force", h.tasks[0].branch)
	}
	h.started++
	name := fmt.Sprint("task", h.started)
	if h.oneIn(2) {
		started := h.discern(h.main, nil, "start", name)
		if !started.OK {
			h.fail("start failed")
		}
		h.at = modelTask{started.Data.Path, started.Data.Branch}
	} else {
		h.at = modelTask{filepath.Join(h.dir, name), name}
		h.git(h.main, "worktree", "add", "-b", name, h.at.dir, drawOne(h, "main", "main", h.recentCommit()))
	}
	h.tasks = append(h.tasks, h.at)
}

func (h *history) recentCommit() string { return drawOne(h, h.commits[max(len(h.commits)-8, 0):]...) }

func (h *history) update() {
	before := h.onDisk(h.at.dir)
	if reply := h.discern(h.at.dir, nil, "update"); reply.Error == "conflict" {
		h.startOver()
	} else if !reply.OK && !maps.Equal(h.onDisk(h.at.dir), before) {
		h.disagree("update refused, but changed %v to %v", before, h.onDisk(h.at.dir))
	}
}

func (h *history) startOver() {
	h.discard()
	h.git(h.at.dir, "reset", "--hard", "main")
}
