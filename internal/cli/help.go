package cli

import (
	"strings"
	"text/template"

	urfave "github.com/urfave/cli/v2"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/cli/render"
)

// A Manual is a command's definition, for whatever documents it.
type Manual struct {
	Verb        string `json:"verb"`
	Synopsis    string `json:"synopsis"`
	Summary     string `json:"summary"`
	Description string `json:"description"`
	Flags       []Flag `json:"flags"`
}

func (c Command) manual(flags []Flag) Manual {
	return Manual{c.Verb, c.synopsis(), c.Summary, c.Description, result.List(flags)}
}

// Spelling is how a flag is written: "-n, --dry-run" or "--base REV".
func (f Flag) Spelling() string {
	spelling := strings.TrimSpace("--" + f.Name + " " + f.Value)
	if f.Short != "" {
		return "-" + f.Short + ", " + spelling
	}
	return spelling
}

// helpTemplate lays a page out. urfave aligns what follows a tab.
const helpTemplate = `Usage: {{.Synopsis}}
{{range .Paragraphs}}
{{wrap . 0}}
{{end}}{{range .Lists}}{{if .Entries}}
{{.Heading}}:
{{range .Entries}}  {{.Term}}	{{.Meaning}}
{{end}}{{end}}{{end}}`

type helpPage struct {
	Synopsis   string
	Paragraphs []string
	Lists      []helpList
}

type helpList struct {
	Heading string
	Entries []helpEntry
}

type helpEntry struct{ Term, Meaning string }

// add breaks a long meaning into lines, of which only the first has the term.
func (l *helpList) add(term, meaning string) {
	for _, line := range render.Wrap(meaning, 55) {
		l.Entries, term = append(l.Entries, helpEntry{term, line}), ""
	}
}

// help has urfave print the page of the command that was parsed.
func (t tool) help(command Command, flags []Flag, parsed *urfave.Context) Reply {
	commands, options := helpList{Heading: "Commands"}, helpList{Heading: "Options"}
	for _, other := range t.commands {
		if word, ok := strings.CutPrefix(other.Verb, command.Verb+" "); ok {
			commands.add(strings.TrimSpace(word+" "+other.Args), other.Summary)
		}
	}
	for _, flag := range flags {
		options.add(flag.Spelling(), flag.Usage)
	}
	prose := strings.TrimPrefix(command.Summary+".\n", ".\n") + command.Description
	page := helpPage{parsed.Command.UsageText, strings.FieldsFunc(prose, func(r rune) bool { return r == '\n' }), []helpList{commands, options}}
	return Reply{Result: result.Result{Message: command.synopsis(), Data: command.manual(flags)}, Bare: true, Body: func(*render.Page) {
		urfave.HelpPrinterCustom(parsed.App.Writer, helpTemplate, page, template.FuncMap{"wrapAt": func() int { return 79 }})
	}}
}
