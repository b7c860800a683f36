package main

import (
	"fmt"
	"go/token"
	"strings"

	"github.com/git-discern/git-discern/pkg/adminstate"
)

// stateReference takes what each entry of the registry holds from its comment, and refuses one that has none.
func stateReference(s *source) string {
	comments := registryComments(s)
	var own, shared []definition
	for _, entry := range adminstate.Entries() {
		d := definition{entry.Name(), comments[entry.Name()]}
		if d.meaning == "" {
			s.fail(fmt.Errorf("the state entry %s needs a comment that says what it holds", entry.Name()))
		}
		if entry.Kind() == adminstate.Directory {
			d.term += "/"
		}
		if strings.HasPrefix(adminstate.Dirs{Worktree: "own", Common: "shared"}.Path(entry), "own") {
			own = append(own, d)
		} else {
			shared = append(shared, d)
		}
	}
	var temp []definition
	for _, group := range s.groups("internal/base/tempdir", token.CONST) {
		temp = append(temp, group.constants("Family")...)
	}
	var p page
	p.begin("Stored state", "`git discern uninstall` removes the first two groups. The sweep removes the third.")
	p.heading("Of each worktree")
	p.paragraph("In `.git/discern/` for the main checkout, and in `.git/worktrees/NAME/discern/` for any other.")
	p.definitions("Entry", own)
	p.heading("Of the repository")
	p.paragraph("In `.git/discern/`.")
	p.definitions("Entry", shared)
	p.heading("In the system's temp folder")
	p.definitions("Name begins with", temp)
	return p.String()
}

// registryComments maps each entry's name to the comment on its variable.
func registryComments(s *source) map[string]string {
	comments := map[string]string{}
	for _, group := range s.groups("pkg/adminstate", token.VAR) {
		for _, value := range group.values {
			if comment, ok := strings.CutPrefix(oneLine(value.Doc.Text()), value.Names[0].Name+" "); ok {
				comments[firstLiteral(value)] = "It " + comment
			}
		}
	}
	return comments
}
