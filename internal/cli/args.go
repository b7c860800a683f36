package cli

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

// A tool is one executable's commands.
type tool struct {
	name     string
	commands []Command
}

// all adds, to a tool with no command of its own name, one that only explains the others.
func (t tool) all() []Command {
	if slices.ContainsFunc(t.commands, func(c Command) bool { return c.Verb == t.name }) {
		return t.commands
	}
	return append(slices.Clone(t.commands), Command{Verb: t.name, Args: "COMMAND", MinArgs: 1})
}

func (t tool) find(word string) (Command, bool) {
	all := t.all()
	if at := slices.IndexFunc(all, func(c Command) bool { return c.word(t.name) == word }); at >= 0 {
		return all[at], true
	}
	return Command{}, false
}

// choose picks the command that args select, and removes its word.
func (t tool) choose(args []string) (Command, []string) {
	own, _ := t.find("")
	flags := slices.Concat(own.Flags, new(options).flags())
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if takesNextArg(flags, args[i]) {
			i++
		} else if command, found := t.find(args[i]); found && args[i] != "" {
			return command, slices.Delete(slices.Clone(args), i, i+1)
		} else if !isFlag(args[i]) {
			break
		}
	}
	return own, args
}

// words lists the subcommands.
func (t tool) words() []string {
	var words []string
	for _, command := range t.commands {
		if word := command.word(t.name); word != "" && !isFlag(word) {
			words = append(words, word)
		}
	}
	return words
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

func findFlag(flags []Flag, arg string) (Flag, bool) {
	at := slices.IndexFunc(flags, func(f Flag) bool { return arg == "--"+f.Name || f.Short != "" && arg == "-"+f.Short })
	if at < 0 {
		return Flag{}, false
	}
	return flags[at], true
}

// takesNextArg reports whether arg is a flag whose value is the next argument.
func takesNextArg(flags []Flag, arg string) bool {
	flag, _ := findFlag(flags, arg)
	return flag.Value != ""
}

// flagsFirst moves the other arguments behind a "--". urfave stops reading flags
// at the first of those, so that `accept x --dry-run` would land for real.
func flagsFirst(verb string, flags []Flag, args []string) (sorted []string, err error) {
	positional := []string{"--"}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return slices.Concat(sorted, positional, args[i+1:]), nil
		case !isFlag(arg):
			positional = append(positional, arg)
		case !takesNextArg(flags, arg):
			sorted = append(sorted, arg)
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--"):
			flag, _ := findFlag(flags, arg)
			return nil, UsageError(verb, "--%s needs a value: %s", flag.Name, flag.Spelling())
		default:
			i++
			sorted = append(sorted, arg+"="+args[i])
		}
	}
	return slices.Concat(sorted, positional), nil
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
