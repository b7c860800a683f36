package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/cli"
)

// A manual is all that the executables say of themselves.
type manual struct {
	topics      []topic
	commonFlags []cli.Flag
}

// A topic is one word after `git discern`: its command, then any subcommands.
type topic struct {
	name, group, summary, executable string
	commands                         []cli.Manual
}

func readManual(ctx context.Context, executables []string) (m manual, err error) {
	var builtIn []topic
	for _, command := range suite.Commands() {
		m.topics = append(m.topics, topic{command.Name, command.Group, command.Summary, command.Executable(), nil})
	}
	for _, path := range executables {
		described, err := describe(ctx, path)
		if err != nil {
			return m, fmt.Errorf("%s __describe: %w", path, err)
		}
		executable := filepath.Base(path)
		if executable != suite.Dispatcher {
			if err := m.add(executable, described); err != nil {
				return m, err
			}
			continue
		}
		for _, command := range described.Commands {
			builtIn = append(builtIn, topic{command.Verb, suite.DispatcherGroup, command.Summary, executable, []cli.Manual{command}})
		}
	}
	m.topics = append(slices.DeleteFunc(m.topics, func(t topic) bool { return t.commands == nil }), builtIn...)
	return m, nil
}

func describe(ctx context.Context, path string) (described cli.ToolManual, err error) {
	var out bytes.Buffer
	if err := proc.Run(ctx, proc.Command{Path: path, Args: []string{"__describe"}, Env: os.Environ(), Stdout: &out}); err != nil {
		return described, err
	}
	return described, json.Unmarshal(out.Bytes(), &described)
}

func (m *manual) add(executable string, described cli.ToolManual) error {
	m.commonFlags = described.CommonFlags
	for _, command := range described.Commands {
		name, _, _ := strings.Cut(command.Verb, " ")
		at := slices.IndexFunc(m.topics, func(t topic) bool { return t.name == name && t.executable == executable })
		if at < 0 {
			return fmt.Errorf("%s serves %q, but internal/catalog does not send that command to it", executable, name)
		}
		m.topics[at].commands = append(m.topics[at].commands, command)
	}
	return nil
}

const overview = "git discern runs a project's gate, the jobs in `discern.toml`, and records a receipt for the commit that passed. " +
	"Each command is served by an executable of its own, which is looked for beside `git-discern` and then on PATH. " +
	"Any executable named `git-discern-NAME` there becomes `git discern NAME`."

// A definition is a term and what it means.
type definition struct{ term, meaning string }

func flagDefinitions(flags []cli.Flag) []definition {
	var all []definition
	for _, flag := range flags {
		all = append(all, definition{flag.Spelling(), flag.Usage})
	}
	return all
}

func exitStatuses() []definition {
	status := func(code result.Code) string { return fmt.Sprint(code.ExitStatus()) }
	return []definition{
		{status(""), "Success"},
		{status(result.GateFailed), "A check is red, or the command refused"},
		{status(result.Usage), "The command line makes no sense"},
		{status(result.Internal), "An internal error"},
		{"128+N", "Interrupted by signal N"},
	}
}

// mapProse rewrites the text outside backquotes with plain, and inside with code.
func mapProse(prose string, plain, code func(string) string) string {
	parts := strings.Split(prose, "`")
	for i, part := range parts {
		if i%2 == 1 {
			parts[i] = code(part)
		} else {
			parts[i] = plain(part)
		}
	}
	return strings.Join(parts, "")
}

func paragraphs(description string) []string {
	return strings.FieldsFunc(description, func(r rune) bool { return r == '\n' })
}
