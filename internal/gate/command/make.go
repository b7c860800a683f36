package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A makefile is the rules and variables of one, and of those that it includes.
// Conditions are not worked out: both of their branches count.
type makefile struct {
	variables map[string]string
	rules     []*rule
	// sources has the lines that set each variable. settings are those that bear on every rule.
	sources  map[string][]string
	settings []string
	// conditions are the lines of the conditionals that are open.
	conditions [][]string
}

type rule struct {
	targets, prerequisites, recipe []string
	// source has its lines as they stand in file.
	file   string
	source []string
}

// make follows the recipes of the targets that are named, and of all that they
// need. Only make itself knows all that it will run, so the reading is opaque.
func (s *shell) make(args []string) {
	s.reading.Opaque = true
	files, m := []string{"GNUmakefile", "makefile", "Makefile"}, &makefile{variables: map[string]string{"MAKE": "make"}}
	m.sources = map[string][]string{}
	var goals []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-C" && i+1 < len(args):
			i++
			s.changeDir(args[i : i+1])
		case arg == "-f" && i+1 < len(args):
			i++
			files = args[i : i+1]
		case strings.Contains(arg, "="):
			s.env = s.env.With(arg)
		case !strings.HasPrefix(arg, "-"):
			goals = append(goals, arg)
		}
	}
	m.variables["CURDIR"] = s.dir
	if !s.once(fmt.Sprint("make", files, goals)) {
		return
	}
	for _, file := range files {
		if s.readMakefile(m, file, 0) {
			break
		}
	}
	for _, r := range m.rules {
		if len(goals) == 0 && len(r.targets) > 0 && !strings.HasPrefix(r.targets[0], ".") {
			goals = slices.Clone(r.targets[:1])
		}
	}
	for i := 0; i < len(goals); i++ {
		for _, r := range m.rules {
			if !slices.ContainsFunc(r.targets, func(target string) bool { return target == goals[i] || strings.Contains(target, "%") }) {
				continue
			}
			s.notePaths(r.prerequisites)
			for _, needed := range r.prerequisites {
				if !slices.Contains(goals, needed) {
					goals = append(goals, needed)
				}
			}
			for _, line := range r.recipe {
				inner := *s
				inner.inline(strings.TrimLeft(s.expandMake(m, line, 0), "@-+ \t"))
			}
			r.recipe = nil
		}
	}
	s.reading.Recipes = append(s.reading.Recipes, m.recipesOf(goals)...)
}

func (s *shell) readMakefile(m *makefile, file string, depth int) bool {
	const deepest = 8
	if sought, isInside := s.inside(s.absolute(file)); isInside {
		s.reading.Sought = append(s.reading.Sought, sought)
	}
	name, tracked := s.inTree(s.absolute(file))
	if !tracked || depth > deepest {
		return false
	}
	s.reading.Scripts = append(s.reading.Scripts, name)
	current, defining := &rule{}, ""
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(string(s.Head(name, maxScriptBytes)))) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "define" {
			defining = words[1]
			continue
		} else if defining != "" {
			if strings.HasPrefix(line, "endef") {
				defining = ""
			} else {
				m.sources[defining] = append(m.sources[defining], m.inContext(line))
				m.variables[defining] += strings.TrimLeft(line, "@-+ \t")
			}
			continue
		}
		if strings.HasPrefix(line, "\t") {
			current.recipe = append(current.recipe, strings.TrimSpace(line))
			current.source = append(current.source, m.inContext(line))
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		left, value, isAssignment := strings.Cut(line, "=")
		names := strings.Fields(strings.TrimRight(left, ":?+! "))
		m.noteDirective(words)
		switch {
		case len(words) == 0:
		case strings.HasSuffix(words[0], "include"):
			for _, included := range strings.Fields(s.expandMake(m, strings.Join(words[1:], " "), 0)) {
				s.readMakefile(m, included, depth+1)
			}
		case words[0] == "ifdef" || words[0] == "ifndef":
			s.noteVariable(words[len(words)-1])
		case strings.HasPrefix(words[0], "ifeq") || strings.HasPrefix(words[0], "ifneq"):
			s.expandMake(m, line, 0)
		case isAssignment && len(names) > 0 && !strings.Contains(strings.Join(names, ""), ":"):
			variable := names[len(names)-1]
			if strings.HasSuffix(left, "+") {
				value = m.variables[variable] + " " + value
			}
			m.variables[variable] = strings.TrimSpace(value)
			m.sources[variable] = append(m.sources[variable], m.inContext(line))
		case strings.Contains(line, ":"):
			head, recipe, _ := strings.Cut(line, ";")
			targets, prerequisites, _ := strings.Cut(s.expandMake(m, head, 0), ":")
			current = &rule{targets: strings.Fields(targets), prerequisites: strings.Fields(prerequisites), recipe: []string{recipe}}
			current.file, current.source = name, []string{m.inContext(line)}
			m.rules = append(m.rules, current)
		}
	}
	return true
}

// expandMake turns a line of a Makefile into one for the shell.
func (s *shell) expandMake(m *makefile, line string, depth int) string {
	const deepest = 6
	var out strings.Builder
	for depth < deepest && out.Len() < maxScriptBytes {
		before, rest, found := strings.Cut(line, "$")
		if out.WriteString(before); !found || rest == "" {
			break
		}
		inner, end := makeReference(rest)
		line = rest[end:]
		command, isShell := strings.CutPrefix(inner, "shell ")
		switch {
		case inner == "$":
			out.WriteString("$")
		case isShell:
			out.WriteString("$(" + s.expandMake(m, command, depth+1) + ")")
		case strings.HasPrefix(inner, "call "):
			name, _, _ := strings.Cut(inner[len("call "):], ",")
			out.WriteString(s.expandMake(m, m.variables[strings.TrimSpace(name)], depth+1))
		case syntax.ValidName(inner):
			s.noteVariable(inner)
			out.WriteString(cmp.Or(s.env.Get(inner), s.expandMake(m, m.variables[inner], depth+1)))
		default:
			s.expandMake(m, inner, depth+1)
			out.WriteString(unknownOutput)
		}
	}
	return out.String()
}

// makeReference takes what follows a "$", and returns the name and where it ends.
func makeReference(rest string) (inner string, end int) {
	open := 0
	for i, c := range rest {
		switch c {
		case '(', '{':
			open++
		case ')', '}':
			open--
		}
		if open <= 0 && i == 0 {
			return rest[:1], 1
		} else if open <= 0 {
			return rest[1:i], i + 1
		}
	}
	return rest[1:], len(rest)
}
