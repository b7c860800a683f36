package audit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/project/config"
)

func tableOf(job *config.Job) string {
	name := strings.TrimPrefix(job.ID.Name, job.Kind.StepName(""))
	if strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		name = text.TOMLString(name)
	}
	return fmt.Sprintf("[%s.%s]", job.Kind, name)
}

func line(key string, values []string) string { return key + " = " + text.TOMLList(values) }

// patternFor selects a path, as the table of a step's job would spell it.
func patternFor(job *config.Job, name string) string {
	literal := pattern.Literal(name)
	if dir := job.ID.Package; dir != "" && dir != "." {
		inside, isInside := strings.CutPrefix(name, dir+"/")
		if !isInside || inside == "" {
			return "/" + literal
		}
		literal = pattern.Literal(inside)
	}
	// A slash in the middle anchors a pattern as well.
	if strings.Contains(strings.Trim(literal, "/"), "/") && !strings.ContainsAny(literal[1:2], "!#") {
		return literal[1:]
	}
	return literal
}

func (s *step) definition() *config.Job {
	all, job := s.checkout.Config.Definitions(), s.node.Job
	return all[slices.IndexFunc(all, func(each *config.Job) bool { return each.ID.Name == job.ID.Name })]
}

func addLines(steps []*step) {
	lines := linesToAdd(steps)
	for _, s := range steps {
		if len(s.report.Findings) > 0 {
			s.report.Add = lines
		}
	}
}

// linesToAdd mends the steps of one definition. Without `inputs`, files go in
// `toolchain`, which adds to the default inputs and does not replace them.
func linesToAdd(steps []*step) []string {
	definition := steps[0].definition()
	inputs, toolchain, needs := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, s := range steps {
		perFolder := map[string]int{}
		for _, finding := range s.report.Findings {
			perFolder[path.Dir(finding.Path)]++
		}
		for _, finding := range s.report.Findings {
			switch {
			case finding.MadeBy != "":
				needs[finding.MadeBy] = true
			case finding.Kind == Program:
				toolchain[finding.Path] = true
			case finding.Kind == Tracked && definition.Inputs != nil:
				inputs[patternFor(s.node.Job, widen(finding, perFolder))] = true
			case finding.Kind != Checkout:
				toolchain[patternFor(s.node.Job, widen(finding, perFolder))] = true
			}
		}
	}
	lines := []string{}
	add := func(key string, had []string, more map[string]bool) {
		if len(more) > 0 {
			lines = append(lines, line(key, slices.Concat(had, sorted(more))))
		}
	}
	add("inputs", definition.Inputs, inputs)
	add("toolchain", definition.Toolchain, toolchain)
	add("needs", needsOf(definition, steps[0].node), needs)
	return lines
}

// needsOf spells out the default, which a new `needs` would otherwise drop.
func needsOf(definition *config.Job, node *graph.Node) []string {
	if definition.Needs != nil {
		return definition.Needs
	}
	names := map[string]bool{}
	for _, dep := range node.Needs {
		names[dep.Job.ID.Name] = dep != node.Producer
		if definition.Each != nil && dep.Job.Packages != nil {
			names[config.Upstream+dep.Job.ID.Name] = true
		}
	}
	return sorted(names)
}

// widen takes in a file's place the outermost folder above it in which several findings lie.
func widen(finding Finding, perFolder map[string]int) string {
	const several = 4
	widest := finding.Path
	for dir := path.Dir(finding.Path); dir != "."; dir = path.Dir(dir) {
		if perFolder[dir] >= several {
			widest = dir + "/"
		}
	}
	return widest
}
