package cli

import (
	"fmt"
	"strings"

	"github.com/git-discern/git-discern/internal/render"
	"github.com/git-discern/git-discern/internal/result"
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

func (t tool) help(command Command, flags []Flag) Reply {
	body := func(page *render.Page) {
		page.Line(render.Bold.Of("Usage: "), render.Span{Text: command.synopsis()})
		for paragraph := range strings.Lines(strings.TrimPrefix(command.Summary+".\n", ".\n") + command.Description) {
			page.Printf("\n%s", strings.Join(render.Wrap(paragraph, 79), "\n"))
		}
		heading := "Commands:"
		for _, other := range t.commands {
			if word, ok := strings.CutPrefix(other.Verb, command.Verb+" "); ok {
				helpEntry(page, &heading, strings.TrimSpace(word+" "+other.Args), other.Summary)
			}
		}
		heading = "Flags:"
		for _, flag := range flags {
			helpEntry(page, &heading, flag.Spelling(), flag.Usage)
		}
	}
	return Reply{Result: result.Result{Message: command.synopsis(), Data: command.manual(flags)}, Body: body, Bare: true}
}

// helpEntry prints the heading before the first entry that falls under it.
func helpEntry(page *render.Page, heading *string, term, meaning string) {
	if *heading != "" {
		page.Blank()
		page.Line(render.Bold.Of("%s", *heading))
		*heading = ""
	}
	for _, line := range render.Wrap(meaning, 55) {
		page.Line(render.Span{Text: fmt.Sprintf("  %-21s %s", term, line)})
		term = ""
	}
}
