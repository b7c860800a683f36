package detect

import (
	"slices"
	"strings"
)

var makefiles = []string{"GNUmakefile", "makefile", "Makefile"}

// A makefile is the rules of the file that make would read.
type makefile struct {
	name    string
	targets []string
	// calls has each target's prerequisites, and the targets that its recipe makes.
	calls   map[string][]string
	recipes map[string]string
}

func readMakefile(files Files) makefile {
	m := makefile{calls: map[string][]string{}, recipes: map[string]string{}}
	if at := slices.IndexFunc(makefiles, func(name string) bool { return files.has(name) }); at >= 0 {
		m.name = makefiles[at]
	} else {
		return m
	}
	var current []string
	for line := range strings.Lines(strings.ReplaceAll(files.text(m.name), "\\\n", " ")) {
		recipe, isRecipe := strings.CutPrefix(line, "\t")
		head, rest, isRule := strings.Cut(line, ":")
		if !isRecipe {
			rest, _, _ = strings.Cut(rest, "#")
			if rest, recipe, _ = strings.Cut(strings.TrimLeft(rest, ":"), ";"); !isRule || strings.ContainsAny(head, `#=",`) || strings.Contains(rest, "=") {
				continue
			}
			current = strings.Fields(head)
		}
		for _, target := range current {
			if !slices.Contains(m.targets, target) {
				m.targets = append(m.targets, target)
			}
			if !isRecipe {
				m.calls[target] = append(m.calls[target], strings.Fields(rest)...)
			}
			if words := shellWords(recipe); hasAny(words, "MAKE make @make") && !hasAny(words, "-C cd") {
				m.calls[target] = append(m.calls[target], words...)
			}
			if line := strings.TrimLeft(strings.TrimSpace(recipe), "@"); !strings.HasPrefix(line, "$(info ") {
				m.recipes[target] += line + "\n"
			}
		}
	}
	return m
}

// reach lists the targets that making these makes.
func (m makefile) reach(targets ...string) []string {
	return reach(targets, func(target string) []string { return m.calls[target] })
}

// text is all the recipes that making the targets runs.
func (m makefile) text(targets ...string) string {
	var all strings.Builder
	for _, target := range m.reach(targets...) {
		all.WriteString(m.recipes[target])
	}
	return all.String()
}

// reach lists start, and all that can be reached from it.
func reach(start []string, next func(string) []string) []string {
	reached, seen := slices.Clone(start), map[string]bool{}
	for i := 0; i < len(reached); i++ {
		if name := reached[i]; !seen[name] {
			seen[name], reached = true, append(reached, next(name)...)
		}
	}
	slices.Sort(reached)
	return slices.Compact(reached)
}

func makeJobs(t Tree, earlier []Job) (jobs []Job) {
	m := readMakefile(t.Files)
	var chosen []string
	// A target is not offered if the jobs so far run all that it does.
	addsNothing := func(target string) bool {
		if len(earlier)+len(jobs) == 0 {
			return false
		}
		known := simpleCommands(m.text(chosen...))
		for _, job := range earlier {
			known = append(known, simpleCommands(job.Run)...)
		}
		commands := simpleCommands(m.text(target))
		return len(commands) > 0 && !slices.ContainsFunc(commands, func(words []string) bool {
			return !slices.ContainsFunc(known, func(other []string) bool { return isSameCommand(words, other) })
		})
	}
	offer := func(name, stage, target string) {
		// Tests that rewrite a file are still run where they are all the tests there are.
		isNeeded := stage == Test && len(earlier) == 0
		if slices.Contains(m.targets, target) && !addsNothing(target) && (isNeeded || !Rewrites(m.text(target))) {
			chosen, jobs = append(chosen, target), append(jobs, Job{Name: name, Stage: stage, Run: "make " + target})
		}
	}
	for _, target := range []string{"lint", "vet", "typecheck", "fmt-check", "format-check", "check-fmt", "check-format"} {
		offer(target, Check, target)
	}
	offer("test", Test, "test")
	if !slices.Contains(chosen, "test") {
		offer("test", Test, "check")
	} else if offer("check", Test, "check"); slices.Contains(chosen, "check") {
		// Two makes at once would race for what both build.
		jobs[len(jobs)-1].Needs = []string{"test"}
	}
	return jobs
}
