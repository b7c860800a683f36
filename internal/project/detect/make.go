package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

var (
	makefiles = []string{"GNUmakefile", "makefile", "Makefile"}
	justfiles = []string{"justfile", "Justfile", ".justfile"}
)

// A makefile is the rules of the file that make would read. A justfile has the same shape.
// Conditions are not worked out: both of their branches count.
type makefile struct {
	name                   string
	targets                []string
	prerequisites, recipes map[string][]string
	variables              map[string]string
}

func (t Tree) readMakefile(dir string, names []string) *makefile {
	m := &makefile{prerequisites: map[string][]string{}, recipes: map[string][]string{}, variables: map[string]string{}}
	for _, name := range names {
		if m.name == "" && t.has(path.Join(dir, name)) {
			m.name = path.Join(dir, name)
			if known := t.memo.makefiles[m.name]; known != nil {
				return known
			}
			m.read(t, dir, m.name, 0)
			t.memo.makefiles[m.name] = m
		}
	}
	return m
}

func (m *makefile) read(t Tree, dir, file string, depth int) {
	const deepest = 2
	isJust := slices.Contains(justfiles, path.Base(file))
	var current []string
	for line := range strings.Lines(strings.ReplaceAll(t.text(file), "\\\n", " ")) {
		isJustRecipe := isJust && line[0] == ' '
		if isJustRecipe || line[0] == '\t' {
			for _, target := range current {
				m.recipes[target] = append(m.recipes[target], strings.TrimSpace(line))
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		left, value, isAssignment := strings.Cut(line, "=")
		names := strings.Fields(strings.TrimRight(left, ":?+! "))
		switch {
		case len(names) == 0:
		case isAmong(names[0], "include -include") && depth < deepest:
			for _, included := range names[1:min(len(names), 16)] {
				m.read(t, dir, path.Join(dir, included), depth+1)
			}
		case isAssignment && !strings.Contains(strings.Join(names, ""), ":"):
			name := names[len(names)-1]
			if strings.HasSuffix(left, "+") {
				value = m.variables[name] + " " + value
			}
			m.variables[name] = strings.TrimSpace(value)
		case !isAssignment && strings.Contains(line, ":"):
			current = m.addRule(line, isJust)
		}
	}
}

func (m *makefile) addRule(line string, isJust bool) (targets []string) {
	head, rest, _ := strings.Cut(line, ":")
	if targets = strings.Fields(head); strings.ContainsAny(head, `",`) {
		return nil
	}
	if isJust {
		targets = targets[:min(len(targets), 1)] // The other words are parameters.
	}
	prerequisites, recipe, _ := strings.Cut(strings.TrimLeft(rest, ":"), ";")
	for _, target := range targets {
		if !m.has(target) {
			m.targets, m.prerequisites[target] = append(m.targets, target), []string{}
		}
		m.prerequisites[target] = append(m.prerequisites[target], strings.Fields(prerequisites)...)
		m.recipes[target] = append(m.recipes[target], strings.TrimSpace(recipe))
	}
	return targets
}

func (m *makefile) has(target string) bool { return m.prerequisites[target] != nil }

// expand turns a line of a recipe into one for the shell. What make's functions give is left out.
func (m *makefile) expand(line string, given map[string]string, budget *int) string {
	var out strings.Builder
	for ; *budget > 0; *budget-- {
		before, rest, found := strings.Cut(line, "$")
		out.WriteString(before)
		if !found || rest == "" {
			break
		}
		var inner string
		inner, line = cutReference(rest)
		command, isShell := strings.CutPrefix(inner, "shell ")
		switch {
		case inner == "$":
			out.WriteString("$")
		case inner == "MAKE":
			out.WriteString("make")
		case isShell:
			out.WriteString("$(" + m.expand(command, given, budget) + ")")
		default:
			*budget--
			out.WriteString(m.expand(cmp.Or(given[inner], m.variables[inner]), given, budget))
		}
	}
	return out.String()
}

// cutReference takes what follows a "$".
func cutReference(text string) (inner, rest string) {
	if text[0] != '(' && text[0] != '{' {
		return text[:1], text[1:]
	}
	open := 0
	for i, c := range text {
		switch c {
		case '(', '{':
			open++
		case ')', '}':
			open--
		}
		if open == 0 {
			return text[1:i], text[i+1:]
		}
	}
	return text[1:], ""
}

// makeWork takes a command of make or just.
func (t Tree) makeWork(c command, at site) *work {
	names := makefiles
	if program(c.words) == "just" {
		names = justfiles
	}
	var goals []string
	made := map[string]bool{}
	for i := 1; i < len(c.words); i++ {
		name, value, isAssignment := strings.Cut(c.words[i], "=")
		switch {
		case name == "-C" && i+1 < len(c.words):
			i++
			at.dir = path.Join(at.dir, c.words[i])
		case name == "-o" && i+1 < len(c.words):
			i++
			made[c.words[i]] = true
		case name == "-f" && i+1 < len(c.words):
			i++
			names = c.words[i : i+1]
		case strings.HasPrefix(name, "-"), strings.Trim(name, "0123456789") == "":
		case isAssignment:
			at.env = withEnv(at.env, map[string]string{name: value})
		default:
			goals = append(goals, name)
		}
	}
	m := t.readMakefile(at.dir, names)
	first := slices.IndexFunc(m.targets, func(target string) bool { return target[0] != '.' })
	if goals == nil && first >= 0 {
		goals = m.targets[first : first+1]
	}
	if goals == nil || !isSubset(goals, m.targets) {
		return nil
	}
	// The words before the goals would have to go with each, so only a plain call comes apart.
	runner := ""
	if len(c.words) <= len(goals)+1 {
		runner = c.words[0]
	}
	all := &work{isChain: runner != ""}
	for _, goal := range goals {
		all.parts = append(all.parts, t.targetWork(m, goal, runner, at, made))
	}
	return all
}

// targetWork makes each target once, as make does.
func (t Tree) targetWork(m *makefile, target, runner string, at site, made map[string]bool) *work {
	w := &work{text: runner + " " + target, script: target, isChain: runner != ""}
	inner, isNew := at.enter(m.name + " " + target)
	if !isNew || made[target] {
		return w
	}
	made[target] = true
	for _, needed := range strings.Fields(m.expand(strings.Join(m.prerequisites[target], " "), at.env, new(1000))) {
		if m.has(needed) {
			w.parts = append(w.parts, t.targetWork(m, needed, runner, inner, made))
		}
	}
	for _, line := range m.recipes[target] {
		if !slices.Contains(justfiles, path.Base(m.name)) {
			line = m.expand(line, at.env, new(1000))
		}
		here := inner
		if strings.HasPrefix(strings.TrimLeft(line, "@+ "), "-") {
			here.condition = line
		}
		if line = strings.TrimLeft(line, "@+- "); line != "" {
			// A recipe has make's variables, so it cannot be run without make.
			w.parts, w.isChain = append(w.parts, t.scriptWork(line, here, false)), false
		}
	}
	return w
}

func makeJobs(t Tree, earlier []Job) (jobs []Job) {
	m := t.readMakefile(".", makefiles)
	offer := func(name, stage, target string) bool {
		job := Job{Name: name, Stage: stage, Run: "make " + target, origin: byName}
		if !m.has(target) {
			return false
		}
		// Tests that rewrite a file are still run where they are all the tests there are.
		why := whyUnfit(t.workOf(job))
		isNeeded := stage == Test && len(earlier) == 0
		isExcused := isNeeded && why == rewriting
		if why != "" && !isExcused {
			return false
		}
		jobs = append(jobs, job)
		return true
	}
	for _, target := range strings.Fields("lint vet typecheck fmt-check format-check check-fmt check-format") {
		offer(target, Check, target)
	}
	if !offer("test", Test, "test") {
		offer("test", Test, "check")
	} else if offer("check", Test, "check") {
		// Two makes at once would race for what both build.
		jobs[len(jobs)-1].Needs = []string{"test"}
	}
	return jobs
}
