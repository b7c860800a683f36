package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// step makes one move, and reports whether it was possible.
func (y *yard) step() bool {
	living := y.living()
	hasRoom := len(living) < 5 && y.random.IntN(6) == 0
	if len(living) < 2 || hasRoom {
		return y.start(living)
	}
	moves := []func(*yardTask) bool{
		y.commit, y.commit, y.commit, y.takeBack, y.amend, y.amend, y.reset, y.update, y.update, y.update,
		y.mergeSibling, y.rename, y.drop, y.accept, y.accept, y.accept, y.accept, y.forgeSquash, y.undo, y.undo,
		y.commitToTrunk, y.askIfLanded,
	}
	return moves[y.random.IntN(len(moves))](living[y.random.IntN(len(living))])
}

func (y *yard) start(living []*yardTask) bool {
	task := &yardTask{name: fmt.Sprint("t", len(y.tasks)), at: map[string]changes{}}
	task.branch = "agent/" + task.name
	command := "start " + task.name
	if len(living) > 0 && y.random.IntN(3) > 0 {
		task.parent = living[y.random.IntN(len(living))]
		task.learn(task.parent)
		command += " --from " + task.parent.name
	}
	y.note("%s", command)
	y.expect("repo", command, "")
	y.tasks = append(y.tasks, task)
	return y.commit(task)
}

func (task *yardTask) learn(other *yardTask) {
	task.knows = slices.Concat(task.knows, other.knows, []*yardTask{other})
}

// edit commits what leads to a new set of wanted changes.
func (y *yard) edit(task *yardTask, wants changes, flags string) {
	y.note("%s: commit %s to %v", task.name, flags, wants.sorted())
	message := fmt.Sprintf(" -m 'Step %d'", len(y.steps))
	y.sh(task.dir(), scriptFrom(task.wants, wants)+"git add -A; git commit -q --allow-empty "+flags+message)
	task.wants = wants
	task.at[y.tip(task)] = wants
}

func (y *yard) commit(task *yardTask) bool {
	task.before = append(task.before, task.wants)
	y.edit(task, task.wants.moved(nil, y.newChange()), "")
	return true
}

func (y *yard) oneOf(s changes) changes { return changes{s.sorted()[y.random.IntN(len(s))]: true} }

func (y *yard) takeBack(task *yardTask) bool {
	if len(task.wants) == 0 {
		return false
	}
	task.before = append(task.before, task.wants)
	y.edit(task, task.wants.moved(y.oneOf(task.wants), nil), "")
	return true
}

func (y *yard) amend(task *yardTask) bool {
	if len(task.wants) == 0 || len(task.before) == 0 {
		return false
	}
	y.edit(task, task.wants.moved(y.oneOf(task.wants), y.newChange()), "--amend")
	return true
}

func (y *yard) reset(task *yardTask) bool {
	last := len(task.before) - 1
	if last < 1 {
		return false
	}
	y.note("%s: reset", task.name)
	y.sh(task.dir(), "git reset -q --hard HEAD^")
	task.wants, task.before, task.hasReset = task.before[last], task.before[:last], true
	return true
}

// mayBeUnclear reports whether the tools may rightly say that they do not know a task's own work.
func (task *yardTask) mayBeUnclear() bool {
	isDoubtful := func(each *yardTask) bool { return each.hasReset || each.hasUnrecorded }
	return slices.ContainsFunc(append(slices.Clone(task.knows), task), isDoubtful) || task.hasMergedByHand()
}

func (task *yardTask) hasMergedByHand() bool {
	if task.parent == nil {
		return len(task.knows) > 0
	}
	return len(task.knows) > len(task.parent.knows)+1 || task.parent.hasMergedByHand()
}

func (y *yard) update(task *yardTask) bool {
	command := []string{"update", "update --rebase"}[y.random.IntN(2)]
	wasUnclear := strings.Contains(y.status(task), "it is not clear")
	y.note("%s: %s", task.name, command)
	if reply := y.expect(task.dir(), command, "", "unclear_work"); !reply.OK {
		if !strings.Contains(reply.Message, "a rebase would copy") {
			y.t.Errorf("it should have been updated: %s", reply.text)
		}
		return true
	}
	// What has landed, and was not clearly taken back, is the task's again.
	has := y.changesIn(task.dir(), "git grep -h change HEAD")
	for c := range task.landed {
		if has[c] && wasUnclear {
			task.wantAgain(c)
		}
	}
	if task.parent != nil {
		task.learn(task.parent)
	}
	task.at[y.tip(task)], task.before = task.wants, nil
	y.checkTask(task)
	return true
}

// wantAgain also holds for the task's earlier commits, which a child may yet carry.
func (task *yardTask) wantAgain(c change) {
	if task.wants[c] {
		return
	}
	task.wants = task.wants.moved(nil, changes{c: true})
	for commit, wanted := range task.at {
		task.at[commit] = wanted.moved(nil, changes{c: true})
	}
}

// mergeSibling merges another task by hand, if both stand alone and have landed nothing.
func (y *yard) mergeSibling(task *yardTask) bool {
	living := y.living()
	other := living[y.random.IntN(len(living))]
	isNew := func(each *yardTask) bool { return len(each.knows) == 0 && each.landedAt == "" }
	isKnown := func(each *yardTask) bool { return slices.Contains(each.knows, task) }
	if other == task || !isNew(task) {
		return false
	}
	if !isNew(other) || slices.ContainsFunc(y.tasks, isKnown) {
		return false
	}
	y.note("%s: git merge %s", task.name, other.name)
	y.sh(task.dir(), "git merge -q --no-edit "+other.branch)
	task.learn(other)
	task.at[y.tip(task)], task.before = task.wants, nil
	return true
}

func (y *yard) rename(task *yardTask) bool {
	task.branch = fmt.Sprintf("renamed/%s-%d", task.name, len(y.steps))
	y.note("%s: rename to %s", task.name, task.branch)
	y.sh(task.dir(), "git branch -m "+task.branch)
	return true
}

func (y *yard) drop(task *yardTask) bool {
	y.note("drop %s", task.name)
	y.expect("repo", "worktree drop --force "+task.name, "")
	task.isGone = true
	return true
}

func (y *yard) commitToTrunk(*yardTask) bool {
	y.note("commit to the trunk")
	y.putOnTrunk(nil, y.newChange())
	return true
}

func (y *yard) putOnTrunk(from, to changes) {
	y.sh("repo", scriptFrom(from, to)+fmt.Sprintf("git add -A; git commit -qm 'Step %d'", len(y.steps)))
	y.trunk = y.trunk.moved(from, to)
	maps.Copy(y.published, to)
}

// forgeSquash gives the trunk a task's changes in a commit that has no record.
func (y *yard) forgeSquash(task *yardTask) bool {
	if len(task.knows) > 0 || maps.Equal(task.landed, task.wants) {
		return false
	}
	// A forge would have its own idea of the changes of a branch that was rewritten after it had landed.
	if task.landedAt != "" && y.sh("repo", "git rev-list "+task.landedAt+" --not "+task.branch) != "" {
		return false
	}
	if task.undoneAt != "" {
		return false
	}
	y.note("%s: squashed by a forge", task.name)
	y.putOnTrunk(task.landed, task.wants)
	task.landed, task.landedAt, task.hasUnrecorded, y.landings = task.wants, y.tip(task), true, nil
	return true
}

// askIfLanded wants no task to be called landed while the trunk lacks its changes.
func (y *yard) askIfLanded(task *yardTask) bool {
	y.note("status %s", task.name)
	if strings.Contains(y.status(task), `"state":"landed"`) && !maps.Equal(task.landed, task.wants) {
		y.t.Errorf("%s is called landed with %v, and wants %v", task.name, task.landed.sorted(), task.wants.sorted())
	}
	return true
}

func (y *yard) status(task *yardTask) string { return y.sh(task.dir(), "git discern status --json") }

// versionsIn has, for each other task, what that wanted at the last of its present commits which task holds.
func (y *yard) versionsIn(task *yardTask) (versions map[string]changes, whole []*yardTask) {
	versions = map[string]changes{}
	for _, other := range y.living() {
		if other == task {
			continue
		}
		tip := y.tip(other)
		for commit := range strings.FieldsSeq(y.sh("repo", "git merge-base --all "+task.branch+" "+other.branch)) {
			if version, found := other.at[commit]; found {
				versions[other.branch] = version
			}
			isNewToTheTrunk := other.landedAt == "" && commit == tip
			if isNewToTheTrunk && task.reaches(other) {
				whole = append(whole, other)
			}
		}
	}
	return versions, whole
}

// reaches is false for a task whose commits lie below those of one that was dropped. They are left out with those.
func (task *yardTask) reaches(other *yardTask) bool {
	isInTheWay := func(between *yardTask) bool { return between.isGone && slices.Contains(between.knows, other) }
	return slices.Contains(task.knows, other) && !slices.ContainsFunc(task.knows, isInTheWay)
}

func (y *yard) accept(task *yardTask) bool {
	strategy := []string{"merge", "squash", "rebase"}[y.random.IntN(3)]
	command := []string{"git-discern-accept", task.name, "--json", "--strategy", strategy}
	keeps := y.random.IntN(2) == 0
	if keeps {
		command = append(command, "--keep")
	}
	tip, trunk := y.tip(task), y.sh("repo", "git rev-parse main")
	versions, whole := y.versionsIn(task)
	history := y.historyOf(task)
	reply := y.run(command, y.random.IntN(3) == 0)
	y.tally["accept: "+cmp.Or(reply.Error, "ok")]++
	switch {
	case reply.Error == "unclear_work" && task.mayBeUnclear():
	case reply.Error == "unclear_work" && maps.Equal(task.wants, task.landed):
	case reply.Error == "undone" && task.undoneAt == tip:
	case !reply.OK && !strings.Contains(reply.text, "made to fail"):
		y.t.Errorf("it should have landed: %s", reply.text)
	}
	if !reply.OK {
		y.sh("repo", "test $(git rev-parse main) = "+trunk+"; test ! -e .git/discern/landing-intent.json")
		return true
	}
	var told struct{ Data struct{ Carried []string } }
	_, result, _ := strings.Cut(reply.text, "\n")
	y.must(json.NewDecoder(strings.NewReader(result)).Decode(&told))
	landing := yardLanding{task: {task.landed, task.wants}}
	for _, other := range y.living() {
		version, isHeld := versions[other.branch]
		switch isCarried := slices.Contains(told.Data.Carried, other.branch); {
		case isCarried && isHeld:
			landing[other] = [2]changes{other.landed, version}
			y.tally["carried"]++
		case isCarried:
			y.t.Errorf("%s came along, though none of its commits is held: %s", other.name, reply.text)
		case slices.Contains(whole, other) && !maps.Equal(other.wants, other.landed):
			y.t.Errorf("%s should have come along: %s", other.name, reply.text)
		}
	}
	for each, move := range landing {
		y.trunk, each.landed, each.landedAt = y.trunk.moved(move[0], move[1]), move[1], tip
		maps.Copy(y.published, history[each])
		maps.Copy(y.published, move[1])
	}
	if y.sh("repo", "git rev-parse main") != trunk {
		y.landings = append(y.landings, landing)
	}
	if task.undoneAt = ""; !keeps {
		y.finishRemoval(task)
	}
	return true
}

// historyOf has what each task has wanted in the commits that it still has, and that may so land with task.
func (y *yard) historyOf(task *yardTask) map[*yardTask]changes {
	history := map[*yardTask]changes{}
	for _, each := range append(slices.Clone(task.knows), task) {
		if each.isGone {
			continue
		}
		shown := y.changesIn("repo", "git log -m -p --format= "+each.branch)
		history[each] = changes{}
		for _, once := range each.at {
			for c := range once {
				history[each][c] = shown[c]
			}
		}
		maps.DeleteFunc(history[each], func(_ change, isShown bool) bool { return !isShown })
	}
	return history
}

// finishRemoval clears away a task that stayed because Git failed after its landing.
func (y *yard) finishRemoval(task *yardTask) {
	if _, err := os.Stat(y.path(task.dir())); err == nil {
		y.expect("repo", "worktree drop "+task.name, "")
	}
	y.sh("repo", "git branch -q -D "+task.branch+" 2>/dev/null || true")
	task.isGone = true
}

// run may have one call of Git fail.
func (y *yard) run(command []string, fails bool) faultReply {
	cmd := y.command("repo", append([]string{"env"}, command...)...)
	note := strings.Join(command, " ")
	if fails {
		at, when := fmt.Sprint(1+y.random.IntN(45)), []string{"before", "after"}[y.random.IntN(2)]
		path := "PATH=" + y.path("failing") + ":" + y.bin + ":" + os.Getenv("PATH")
		cmd.Env = append(slices.Clone(cmd.Env), path, "CALLS="+y.t.TempDir(), "FAIL_AT="+at, "FAIL_WHEN="+when)
		note += ", and Git fails " + when + " call " + at
	}
	reply := y.reply(cmd)
	y.note("%s: %s", note, reply.Error)
	return reply
}

func (y *yard) undo(*yardTask) bool {
	last := len(y.landings) - 1
	if last < 0 {
		return false
	}
	reply := y.run([]string{"git-discern-accept", "--undo", "--json"}, y.random.IntN(4) == 0)
	y.tally["undo: "+cmp.Or(reply.Error, "ok")]++
	switch {
	case reply.Error == "nothing_to_undo":
		y.landings = nil
		return true
	case !reply.OK && !strings.Contains(reply.text, "made to fail"):
		y.t.Errorf("it should have been undone: %s", reply.text)
	}
	if !reply.OK {
		return true
	}
	for each, move := range y.landings[last] {
		y.trunk, each.landed, each.undoneAt = y.trunk.moved(move[1], move[0]), move[0], each.landedAt
	}
	y.landings = y.landings[:last]
	return true
}
