package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
)

// An entry is a word that may follow `git discern` here.
type entry struct {
	Name      string `json:"name"`
	Group     string `json:"group"`
	Summary   string `json:"summary"`
	Installed bool   `json:"installed"`
}

type helpData struct {
	Commands []entry `json:"commands"`
}

func entries() []entry {
	var all []entry
	dirs := suite.SearchDirs()
	for _, command := range suite.Commands() {
		_, installed := suite.FindExecutable(command.Executable(), dirs)
		all = append(all, entry{command.Name, command.Group, command.Summary, installed})
	}
	for _, b := range builtIns() {
		all = append(all, entry{b.Verb, suite.DispatcherGroup, b.Summary, true})
	}
	for _, name := range toolNames(dirs) {
		path, found := suite.FindExecutable(suite.ToolPrefix+name, dirs)
		if found && !slices.ContainsFunc(all, func(e entry) bool { return e.Name == name }) {
			all = append(all, entry{name, "Other tools", path, true})
		}
	}
	return all
}

// toolNames lists each NAME for which one of dirs holds git-discern-NAME.
func toolNames(dirs []string) []string {
	var names []string
	for _, dir := range dirs {
		// PATH often names folders that are gone.
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if name, ok := strings.CutPrefix(file.Name(), suite.ToolPrefix); ok && name != "" && name == text.Line(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

func commandNames() []string {
	var names []string
	for _, e := range entries() {
		names = append(names, e.Name)
	}
	return names
}

func help(args []string) (result.Result, error) {
	if len(args) == 0 {
		return overview(), nil
	}
	if b, ok := findBuiltIn(args[0]); ok {
		return b.usage(), nil
	}
	args = append(args, "--help")
	if wantsJSON(os.Args) {
		args = append(args, jsonFlag)
	}
	return result.Result{}, become(args[0], nil, args[1:])
}

func overview() result.Result {
	var out strings.Builder
	out.WriteString("Usage: git discern COMMAND [OPTIONS]\n" + suite.Motto + "\n\n")
	all, group := entries(), ""
	for _, e := range all {
		if e.Group != group {
			group = e.Group
			fmt.Fprintf(&out, "%s:\n", group)
		}
		fmt.Fprintf(&out, "  %-11s %s", e.Name, e.Summary)
		if !e.Installed {
			out.WriteString(" (not installed)")
		}
		out.WriteString("\n")
	}
	out.WriteString("\nEvery command takes --json and -C PATH. For its options: git discern COMMAND -h")
	return result.Result{Message: out.String(), Data: helpData{all}}
}
