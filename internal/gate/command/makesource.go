package command

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// inContext is a line of a Makefile with the conditions that it stands under, and without its layout.
func (m *makefile) inContext(line string) string {
	return strings.Join(append(slices.Concat(m.conditions...), strings.Join(strings.Fields(line), " ")), " / ")
}

// noteDirective follows the conditionals, and keeps what is exported to every recipe.
func (m *makefile) noteDirective(words []string) {
	if len(words) == 0 {
		return
	}
	line, last := strings.Join(words, " "), len(m.conditions)-1
	switch directive, _, _ := strings.Cut(words[0], "("); directive {
	case "ifeq", "ifneq", "ifdef", "ifndef":
		m.conditions = append(m.conditions, []string{line})
	case "else":
		if last >= 0 {
			m.conditions[last] = append(m.conditions[last], line)
		}
	case "endif":
		m.conditions = m.conditions[:max(last, 0)]
	case "export", "unexport":
		m.settings = append(m.settings, m.inContext(line))
	}
}

// recipesOf has, for each goal that has a rule, the lines of its rules and of the variables
// that those use. The first also has what bears on every rule, such as SHELL and .IGNORE.
func (m *makefile) recipesOf(goals []string) (recipes []Recipe) {
	shared := slices.Concat(m.settings, []string{"$(SHELL) $(.SHELLFLAGS) $(MAKEFLAGS) $(.DEFAULT_GOAL)"})
	for _, r := range m.rules {
		isSpecial := len(r.targets) > 0 && strings.HasPrefix(r.targets[0], ".")
		if isPattern := strings.Contains(strings.Join(r.targets, ""), "%"); isPattern || isSpecial {
			if r.targets[0] != ".PHONY" {
				shared = append(shared, r.source...)
			}
		}
	}
	for _, goal := range goals {
		recipe := Recipe{Name: goal}
		var lines []string
		for _, r := range m.rules {
			if slices.Contains(r.targets, goal) {
				recipe.File, lines = r.file, append(lines, r.source...)
			} else if slices.Equal(r.targets, []string{".PHONY"}) && slices.Contains(r.prerequisites, goal) {
				lines = append(lines, ".PHONY")
			}
		}
		if recipe.File != "" {
			recipe.Text = strings.Join(m.withVariables(append(lines, shared...)), "\n")
			recipes, shared = append(recipes, recipe), nil
		}
	}
	return recipes
}

var makeWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w.-]+`) })

// withVariables adds the lines that set each variable which the lines name, however they use it.
func (m *makefile) withVariables(lines []string) []string {
	added := map[string]bool{}
	for i := 0; i < len(lines); i++ {
		for _, word := range makeWord().FindAllString(lines[i], -1) {
			if !added[word] {
				added[word], lines = true, append(lines, m.sources[word]...)
			}
		}
	}
	return lines
}
