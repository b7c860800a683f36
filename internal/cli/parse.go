package cli

import (
	stdflag "flag"
	"io"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/text"
)

// A tool is one executable's commands.
type tool struct {
	name     string
	commands []Command
}

// choose picks the command that args select, and removes its word. A tool with
// no command of its own name gets one that only explains the others.
func (t tool) choose(args []string) (Command, []string) {
	own := Command{Verb: t.name, Args: "COMMAND", MinArgs: 1}
	if at := slices.IndexFunc(t.commands, func(c Command) bool { return c.Verb == t.name }); at >= 0 {
		own = t.commands[at]
	}
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if isFlag(args[i]) {
			if flag, ok := findFlag(own.Flags, args[i]); ok && flag.Value != "" && !strings.Contains(args[i], "=") {
				i++
			}
			continue
		}
		for _, command := range t.commands {
			if word := command.word(t.name); word != "" && word == args[i] {
				return command, slices.Delete(slices.Clone(args), i, i+1)
			}
		}
		break
	}
	return own, args
}

// words lists the subcommands.
func (t tool) words() []string {
	var words []string
	for _, command := range t.commands {
		if word := command.word(t.name); word != "" {
			words = append(words, word)
		}
	}
	return words
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

func findFlag(flags []Flag, arg string) (Flag, bool) {
	name, _, _ := strings.Cut(arg, "=")
	at := slices.IndexFunc(flags, func(f Flag) bool { return name == "--"+f.Name || f.Short != "" && name == "-"+f.Short })
	if at < 0 {
		return Flag{}, false
	}
	return flags[at], true
}

// parse sets the flags and returns the other arguments. urfave stops reading
// flags at the first of those, so that `accept x --dry-run` would land for
// real; hence the flags are picked out first.
func parse(verb string, flags []Flag, args []string) (positional []string, err error) {
	var line []string
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			positional = append(positional, args[i+1:]...)
			break
		}
		if !isFlag(args[i]) {
			positional = append(positional, args[i])
			continue
		}
		flag, known := findFlag(flags, args[i])
		_, value, hasValue := strings.Cut(args[i], "=")
		switch {
		case !known:
			return nil, unknownFlag(verb, flags, args[i])
		case hasValue:
		case flag.Value == "":
			value = "true"
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--"):
			return nil, UsageError(verb, "--%s needs a value: --%[1]s %s", flag.Name, flag.Value)
		default:
			i++
			value = args[i]
		}
		line = append(line, "--"+flag.Name+"="+value)
	}
	// An urfave.App would link its help templates, and with them every exported
	// method of every type: 1 to 2 MB in each executable.
	set := stdflag.NewFlagSet(verb, stdflag.ContinueOnError)
	set.SetOutput(io.Discard)
	for _, flag := range flags {
		if err := flag.forParser().Apply(set); err != nil {
			return nil, err
		}
	}
	if err := set.Parse(line); err != nil {
		return nil, UsageError(verb, "%s", strings.Replace(err.Error(), " -", " --", 1))
	}
	return positional, nil
}

func unknownFlag(verb string, flags []Flag, arg string) error {
	names := make([]string, len(flags))
	for i, flag := range flags {
		names[i] = flag.Name
	}
	typed, _, _ := strings.Cut(arg, "=")
	if nearest, ok := text.Nearest(strings.TrimLeft(typed, "-"), names); ok {
		return UsageError(verb, "unknown flag %s; did you mean --%s?", text.Line(typed), nearest)
	}
	return UsageError(verb, "unknown flag %s", text.Line(typed))
}

func (t tool) checkArgs(command Command, args []string) error {
	if command.MaxArgs != Any && len(args) > command.MaxArgs {
		extra := args[command.MaxArgs]
		if nearest, ok := text.Nearest(extra, t.words()); ok && command.Verb == t.name {
			return UsageError(command.Verb, "unknown command %q; did you mean %q?", extra, nearest)
		}
		return UsageError(command.Verb, "unexpected argument %q", extra)
	}
	if command.Run == nil {
		return UsageError(command.Verb, "expected a command: %s", strings.Join(t.words(), ", "))
	}
	if len(args) < command.MinArgs {
		return UsageError(command.Verb, "expected %s", command.Args)
	}
	return nil
}
