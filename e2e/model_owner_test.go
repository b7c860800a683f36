package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// These are the owner's moves, and the trunk's rules that landings are held to.

func init() {
	modelLines = append(modelLines, modelRules...)
	modelLines = append(modelLines, []string{`checkpoints.six = { adds_matching = "^six$" }`})
	modelMoves = append(modelMoves,
		modelMove{"stack a task", 3, (*history).stack},
		modelMove{"update --rebase", 2, (*history).rebase},
		modelMove{"change the trunk's rules", 1, (*history).changeRules},
		modelMove{"approve", 2, (*history).approve},
		modelMove{"undo", 2, (*history).undo},
	)
}

var modelRules = [][]string{
	{`landing.approval = "flagged"`, `landing.approval = "never"`, `landing.approval = "always"`},
	{`landing.strategy = "merge"`, `landing.strategy = "squash"`, `landing.strategy = "rebase"`},
}

// modelGuarded are the config's lines that no branch changes without a flag.
var modelGuarded = regexp.MustCompile(`(?m)^(jobs|generated|landing|checkpoints|scopes\.web)\b.*`)

// stack builds on the current task, and often lands the two, or one of them.
func (h *history) stack() {
	parent := h.at
	h.edit()
	h.repair()
	if len(h.tasks) > 3 {
		others := slices.DeleteFunc(slices.Clone(h.tasks), func(task modelTask) bool { return task == parent })
		h.discern(h.main, nil, "worktree", "drop", "--force", others[0].branch)
		h.tasks = slices.DeleteFunc(h.tasks, func(task modelTask) bool { return task == others[0] })
	}
	h.started++
	started := h.discern(h.main, nil, "start", fmt.Sprint("task", h.started), "--from", parent.branch)
	if !started.OK {
		h.fail("start failed")
	}
	child := modelTask{started.Data.Path, started.Data.Branch}
	h.at, h.tasks = child, append(h.tasks, child)
	h.edit()
	h.repair()
	h.tally["stacks"]++
	if names := drawOne(h, nil, []string{parent.branch}, []string{child.branch}, []string{child.branch, parent.branch}); names != nil {
		h.land(h.main, names...)
	}
}

func (h *history) rebase() {
	if h.oneIn(2) {
		h.commit(h.at.dir)
	}
	before := h.onDisk(h.at.dir)
	reply := h.discern(h.at.dir, nil, "update", "--rebase")
	if reply.Error == "conflict" {
		h.git(h.at.dir, "rebase", "--abort")
	}
	if after := h.onDisk(h.at.dir); !reply.OK && !maps.Equal(after, before) {
		h.disagree("update --rebase failed, and changed %v to %v", before, after)
	} else if strings.HasPrefix(reply.Message, "Rebased") {
		h.tally["rebases"]++
	}
}

func (h *history) changeRules() {
	h.startOver()
	line := drawOne(h, drawOne(h, modelRules...)...)
	h.editConfig(regexp.MustCompile(strings.Fields(line)[0]+" = .*"), line)
	h.repair()
	h.acceptByRules(h.main, nil, []string{h.at.branch + "@" + h.head(h.at.dir)})
	h.checkTrunk()
}

// approve lands a commit that was reviewed, unless the branch has moved on.
func (h *history) approve() {
	h.repair()
	h.discern(h.main, nil, "review", h.at.branch, "--diff")
	approval, trunk := h.at.branch+"@"+h.head(h.at.dir), h.head(h.main)
	if !h.oneIn(3) {
		h.land(h.main, approval)
		return
	}
	h.commit(h.at.dir)
	if reply := h.discern(h.main, nil, "accept", approval); reply.Error != "branch_moved" || h.head(h.main) != trunk {
		h.disagree("the branch had moved since its review, but accept said: %s", reply.Message)
	}
	h.tally["approvals of a branch that had moved"]++
}

// acceptByRules runs accept with some strategy, and holds what it did to the trunk's rules.
func (h *history) acceptByRules(dir string, env, args []string) modelReply {
	before := h.head(h.main)
	was := h.inCommit(before)
	rule := func(key string) string {
		return regexp.MustCompile(`landing.` + key + ` = "(\w+)"`).FindStringSubmatch(was["discern.toml"].text)[1]
	}
	strategy := rule("strategy")
	if slices.Contains(args, "--squash") {
		strategy = "squash"
	} else if h.oneIn(3) {
		strategy = drawOne(h, "merge", "rebase")
		args = append(args, "--strategy", strategy)
	}
	reply := h.discern(dir, env, append([]string{"accept"}, args...)...)
	after := h.head(h.main)
	if reply.Error == "approval_needed" {
		h.tally["landings refused for want of approval"]++
	}
	if after == before {
		return reply
	}
	h.tally["landings by "+strategy]++
	h.git(h.main, "merge-base", "--is-ancestor", before, after)
	if merges := h.git(h.main, "rev-list", "--merges", before+".."+after); merges != "" && strategy != "merge" {
		h.disagree("a %s put the merges %s on the trunk", strategy, merges)
	}
	switch now := h.inCommit(after); {
	case strings.Contains(strings.Join(args, " "), "@"):
		h.tally["landings with approval"]++
	case rule("approval") == "always", rule("approval") == "flagged" && deservesAFlag(was, now):
		h.disagree("with no approval, the trunk went from %v to %v", was, now)
	}
	if h.oneIn(8) {
		h.undoAtOnce(was)
	}
	return reply
}

func deservesAFlag(was, now checkout) bool {
	sixes := func(files checkout) (count int) {
		for _, file := range files {
			if file.text == "six\n" {
				count++
			}
		}
		return count
	}
	guarded := func(files checkout) []string { return modelGuarded.FindAllString(files["discern.toml"].text, -1) }
	return sixes(now) > sixes(was) || !slices.Equal(guarded(was), guarded(now))
}

// undoAtOnce takes the last landing back, which must restore what the trunk held.
func (h *history) undoAtOnce(was checkout) {
	if h.tryUndo() && !maps.Equal(h.inCommit("main"), was) {
		h.disagree("undo left %v, not %v", h.inCommit("main"), was)
	}
}

func (h *history) undo() {
	if h.oneIn(2) {
		h.tryUndo()
	} else {
		h.tryUndo(fmt.Sprint("task", h.started-h.random.IntN(6)))
	}
}

func (h *history) tryUndo(args ...string) bool {
	before := h.head(h.main)
	reply := h.discern(h.main, h.sometimesMeddling(h.onDisk(h.main)), append([]string{"undo"}, args...)...)
	h.checkTrunk()
	added := strings.Fields(h.git(h.main, "rev-list", "--left-right", before+"...main"))
	if reply.OK && (len(added) != 1 || added[0][0] != '>') || !reply.OK && len(added) != 0 {
		h.disagree("undo said %q, and the trunk differs by %v", reply.Message, added)
	}
	if reply.OK {
		h.tally["undos"]++
	}
	return reply.OK
}

// modelLanded is the branches that accept landed. Under status, `landed` is a switch.
type modelLanded []string

func (l *modelLanded) UnmarshalJSON(encoded []byte) error {
	if string(encoded) == "true" {
		return nil
	}
	return json.Unmarshal(encoded, (*[]string)(l))
}
