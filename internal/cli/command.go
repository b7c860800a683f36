// Package cli turns a list of commands into an executable: flags in, one call,
// one result out. It alone handles signals and picks the exit status.
package cli

import (
	"context"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/cli/render"
)

// Any as MaxArgs lifts the limit.
const Any = -1

// A Command is defined once. Its help, man page and completions come from this.
type Command struct {
	// Verb is what follows `git discern`, such as "worktree drop".
	Verb    string
	Summary string
	// Description is paragraphs of prose, a line each.
	Description string
	// Args is the synopsis of the arguments, such as "[NAME…]".
	Args             string
	MinArgs, MaxArgs int
	CompleteArgs     Completer
	Flags            []Flag
	// PrintsValue keeps stdout for Reply.Value, and sends the rest to stderr.
	PrintsValue bool
	Run         func(context.Context, Call) (Reply, error)
}

// A Completer lists what may be typed next.
type Completer func(context.Context) []string

// A Call is what a command gets beside its flags.
type Call struct {
	Args []string
	// AfterDashes counts the last Args, which followed a "--".
	AfterDashes int
	Progress    result.Progress
	// Verbose says that commands' output is shown.
	Verbose bool
	// Redraw shows a reply while the command goes on. The reply has a Body.
	// It reports whether anyone still reads.
	Redraw func(Reply) bool
	// Show prints a whole result below the last, for a command that has one after another.
	Show func(Reply, error)
}

// A Reply is a result, and how to show it as text. With an error, the steps,
// hints and data of the result are still reported.
type Reply struct {
	result.Result
	// Body prints what comes before the closing lines.
	Body func(*render.Page)
	// Bare leaves out the closing lines of a success, so Body is all there is.
	Bare bool
	// Advises keeps the hints and the next action of a reply that is Bare.
	Advises bool
	// IsEndless says that an interrupt is how the command ends, so the text tells of no error.
	IsEndless bool
	// Value is all of stdout, for a command that PrintsValue.
	Value string
	// Then takes the place of this process, once a success has been shown.
	Then *proc.Command
}

// word is the argument that selects the command within tool, or "" for the
// tool's own command.
func (c Command) word(tool string) string {
	if c.Verb == tool {
		return ""
	}
	if known, found := suite.Find(c.Verb); found && known.Tool == tool {
		return known.Args()[0]
	}
	return strings.TrimPrefix(c.Verb, tool+" ")
}

func (c Command) synopsis() string {
	return strings.TrimSpace("git discern " + c.Verb + " [OPTIONS] " + c.Args)
}

// UsageError reports a command line that makes no sense.
func UsageError(verb, format string, args ...any) error {
	return result.Fail(result.Usage, format, args...).Next("See: git discern %s -h", verb)
}
