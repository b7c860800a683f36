package detect

import (
	"slices"
	"strings"
)

// These functions take a part out of a job's command.

// skipPrerequisites has make take for done those of a target that other jobs make.
func (t Tree) skipPrerequisites(job *candidate, isDone func(*call) bool) {
	goal, isMake := strings.CutPrefix(job.Run, "make ")
	if !isMake || job.work.core().script != goal {
		return
	}
	var options []string
	isLeft := func(c *call) bool { return !isDone(c) }
	for _, part := range job.work.core().parts {
		isMade := len(part.checks()) > 0 && !slices.ContainsFunc(part.checks(), isLeft)
		if isMade && part.script != "" {
			options = append(options, "-o", part.script)
		}
	}
	if options != nil {
		t.rerun(job, "make "+strings.Join(options, " ")+" "+goal)
	}
}

// skipHooks has npm leave out a pre script, if the others do all that it does and nothing else is lost by that.
func (t Tree) skipHooks(job *candidate, isDone func(*call) bool) bool {
	words := strings.Fields(strings.TrimPrefix(job.Run, inCI))
	if job.Script == "" || !slices.Equal(slices.DeleteFunc(words, isRunWord), []string{"npm", job.Script}) {
		return false
	}
	bare := job.Job
	bare.Run += " --ignore-scripts"
	left := t.workOf(bare)
	// The option would also reach the scripts that the job calls.
	callsScripts := false
	left.walk(func(part *work) {
		if part.script != "" && part.script != job.Script {
			callsScripts = true
		}
	})
	if callsScripts || slices.ContainsFunc(left.checks(), isDone) {
		return false
	}
	for _, c := range job.work.calls() {
		// A build's own plumbing goes with the build.
		isOwn := c.role != plumbing || strings.HasSuffix(c.origin, job.Script)
		if isLost := c.isInHook && isOwn; isLost && !isDone(c) {
			return false
		}
	}
	t.rerun(job, bare.Run)
	job.Script = bare.Script
	return true
}

func isRunWord(word string) bool { return word == "run" }

// without lists the parts of w that are left once the checks that are done elsewhere are taken out.
// It is false if w does not come apart there.
func (w *work) without(isDone func(*call) bool) (rest []*work, ok bool) {
	checks := w.checks()
	done := len(checks) - len(slices.DeleteFunc(slices.Clone(checks), isDone))
	switch {
	case done == 0:
		return []*work{w}, true
	case done == len(checks):
		return nil, true
	case !w.isChain:
		return nil, false
	}
	for _, part := range w.parts {
		left, ok := part.without(isDone)
		if !ok {
			return nil, false
		}
		// What comes before a build may be what readies or clears its files.
		isTrimmed := len(left) != 1 || left[0] != part
		losesBuild := isTrimmed && slices.ContainsFunc(part.checks(), (*call).mayMake)
		if losesBuild && slices.ContainsFunc(rest, func(w *work) bool { return w.has(plumbing) }) {
			return nil, false
		}
		rest = append(rest, left...)
	}
	return rest, true
}

// takesVariables reports whether an assignment before the work's text would reach a check.
func (w *work) takesVariables() bool { return w.isChain && len(w.checks()) > 0 }

// spell joins parts into one command.
func (t Tree) spell(parts []*work, job Job) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.text
		if part.core().script == "" && t.has(packageJSON) {
			texts[i] = t.installed(part.text)
		}
		if strings.HasPrefix(job.Run, inCI) && part.takesVariables() {
			texts[i] = inCI + texts[i]
		}
	}
	return strings.Join(texts, " && ")
}
