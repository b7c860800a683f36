package cli

import (
	"errors"
	"flag"
	"strconv"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"
)

// A Flag is an option bound to a field of the command's request.
type Flag struct {
	Name  string `json:"name"`
	Short string `json:"short,omitempty"`
	// Value is the placeholder of its value, or "" for a switch.
	Value string `json:"value,omitempty"`
	Usage string `json:"usage"`

	complete Completer
	on       *bool
	set      setter
}

// Bool is a switch.
func Bool(target *bool, name, usage string) Flag { return Flag{Name: name, Usage: usage, on: target} }

// DryRun is the switch of every command that changes files or refs.
func DryRun(target *bool) Flag {
	return Flag{Name: "dry-run", Short: "n", Usage: "Show what would happen, and write nothing", on: target}
}

// String is an option with a value.
func String(target *string, name, placeholder, usage string) Flag {
	return Flag{Name: name, Value: placeholder, Usage: usage, set: func(value string) error {
		if *target != "" {
			return errors.New("it may be given only once")
		}
		*target = value
		return nil
	}}
}

// Strings is an option that may be repeated.
func Strings(target *[]string, name, placeholder, usage string) Flag {
	return Flag{Name: name, Value: placeholder, Usage: usage, set: func(value string) error {
		*target = append(*target, value)
		return nil
	}}
}

// Count is an option whose value is a positive number.
func Count(target *int, name, usage string) Flag {
	return Flag{Name: name, Value: "N", Usage: usage, set: func(value string) (err error) {
		if *target, err = strconv.Atoi(value); err != nil || *target < 1 {
			return errors.New("expected a number from 1 up")
		}
		return nil
	}}
}

// Duration is an option whose value is seconds, or a time such as 10m.
func Duration(target *time.Duration, name, usage string) Flag {
	return Flag{Name: name, Value: "TIME", Usage: usage, set: func(value string) (err error) {
		if _, err := strconv.ParseFloat(value, 64); err == nil {
			value += "s"
		}
		if *target, err = time.ParseDuration(value); err != nil || *target <= 0 {
			return errors.New("expected seconds, or a time such as 10m, above zero")
		}
		return nil
	}}
}

// Abbreviated gives the flag a one-letter name too.
func (f Flag) Abbreviated(short string) Flag {
	f.Short = short
	return f
}

// Completing says how the flag's value is completed.
func (f Flag) Completing(complete Completer) Flag {
	f.complete = complete
	return f
}

// forParser makes the short name a flag of its own. As an alias, urfave would
// refuse it beside the long one.
func (f Flag) forParser() (flags []urfave.Flag) {
	for _, name := range strings.Fields(f.Name + " " + f.Short) {
		flags = append(flags, &spelling{f, name})
	}
	return flags
}

// A spelling is one name of a flag, as a urfave.Flag. urfave's own kinds run a regular expression each time that they
// are asked for their name, and each is asked once for every other.
type spelling struct {
	flag Flag
	name string
}

func (s *spelling) String() string  { return s.name }
func (s *spelling) Names() []string { return []string{s.name} }

// IsSet is about variables and files, which no flag is read from.
func (*spelling) IsSet() bool { return false }

func (s *spelling) Apply(set *flag.FlagSet) error {
	if s.flag.on != nil {
		set.BoolVar(s.flag.on, s.name, false, "")
	} else {
		set.Var(s.flag.set, s.name, "")
	}
	return nil
}

// setter takes a value as it was typed; urfave's own lists split at commas.
type setter func(string) error

func (s setter) Set(value string) error {
	// An unset shell variable must not quietly turn a flag off.
	if value == "" {
		return errors.New("it is empty")
	}
	return s(value)
}

func (setter) String() string { return "" }

// options are the flags that every command takes.
type options struct {
	json, withText, verbose, progress, help, version bool
	dirs                                             []string
}

func (o *options) flags() []Flag {
	directory := Strings(&o.dirs, "directory", "PATH", "Run as if started in PATH")
	directory.Short = "C"
	return []Flag{
		directory,
		Bool(&o.json, "json", "Print the result as one JSON object"),
		Bool(&o.withText, "with-text", "With --json, add the command's table or plan as `text`"),
		{Name: "verbose", Short: "v", Usage: "Show each command's output as it comes", on: &o.verbose},
		Bool(&o.progress, "progress", "With --json, print a line for each step on stderr"),
		{Name: "help", Short: "h", Usage: "Show this help", on: &o.help},
		Bool(&o.version, "version", "Show the version"),
	}
}
