package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/catalog"
	"github.com/git-discern/git-discern/internal/engine"
	"github.com/git-discern/git-discern/internal/result"
)

// builtIn are the commands that the dispatcher serves itself.
var builtIn = []catalog.Command{
	{Name: "help", Summary: "Show this list, or one command's flags"},
	{Name: "version", Summary: "Show the version"},
}

func isBuiltIn(name string) bool {
	return slices.ContainsFunc(builtIn, func(c catalog.Command) bool { return c.Name == name })
}

func commandNames() []string {
	var names []string
	for _, command := range slices.Concat(catalog.Commands(), builtIn) {
		names = append(names, command.Name)
	}
	return names
}

func help() result.Result {
	var out strings.Builder
	out.WriteString("Usage: git discern COMMAND [FLAGS]\n\n\"Done\" means that this exact commit passed the project's own checks.\n")
	group := ""
	for _, command := range slices.Concat(catalog.Commands(), builtIn) {
		if command.Group != group && command.Group != "" {
			group = command.Group
			fmt.Fprintf(&out, "\n%s:\n", group)
		}
		fmt.Fprintf(&out, "  %-11s %s", command.Name, command.Summary)
		if _, err := engine.Locate(command.Executable()); err != nil && command.Tool != "" {
			out.WriteString(" (not installed)")
		}
		out.WriteString("\n")
	}
	out.WriteString("\nEvery command takes --json. For its flags: git discern COMMAND -h")
	return result.Result{Message: out.String()}
}

type versionData struct {
	Version string `json:"version"`
}

func version() result.Result {
	return result.Result{Message: catalog.Dispatcher + " " + engine.Version(), Data: versionData{engine.Version()}}
}
