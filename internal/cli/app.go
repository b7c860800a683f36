package cli

import (
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
)

// An action serves a command whose flags have been parsed.
type action func(command Command, parsed *urfave.Context) error

// app is the tool as urfave/cli runs it: each command goes by its whole verb.
// Help and the version are flags like any other, since they also come as JSON.
func (t tool) app(common *options, serve action) *urfave.App {
	urfave.HelpFlag = nil
	app := &urfave.App{
		Name: suite.ToolPrefix + t.name, HideHelp: true, HideVersion: true, UseShortOptionHandling: true,
		ExitErrHandler: func(*urfave.Context, error) {}, // Main picks the exit status.
	}
	for _, command := range t.all() {
		flags := slices.Concat(command.Flags, common.flags())
		defined := &urfave.Command{
			Name: command.Verb, Usage: command.Summary, UsageText: command.synopsis(), HideHelp: true,
			Action:       func(parsed *urfave.Context) error { return serve(command, parsed) },
			OnUsageError: func(_ *urfave.Context, err error, _ bool) error { return flagError(command.Verb, flags, err) },
		}
		for _, flag := range flags {
			defined.Flags = append(defined.Flags, flag.forParser()...)
		}
		app.Commands = append(app.Commands, defined)
	}
	return app
}

// flagError adds the likely name to the parser's complaint of an unknown flag.
func flagError(verb string, flags []Flag, err error) error {
	typed, isUnknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !isUnknown {
		return UsageError(verb, "%s", text.Line(err.Error()))
	}
	names := make([]string, len(flags))
	for i, flag := range flags {
		names[i] = flag.Name
	}
	spelled := "--" + text.Line(typed)
	if len(typed) == 1 {
		spelled = spelled[1:]
	}
	if nearest, ok := text.Nearest(typed, names); ok {
		return UsageError(verb, "unknown option %s; did you mean --%s?", spelled, nearest)
	}
	return UsageError(verb, "unknown option %s", spelled)
}
