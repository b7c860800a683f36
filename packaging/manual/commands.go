package main

import "fmt"

func (m manual) commandReference() string {
	var p page
	p.begin("Commands", markdownProse(overview))
	var rows [][]string
	for _, t := range m.topics {
		name := fmt.Sprintf("[`%s`](#%s)", t.name, anchorOf(t.commands[0].Verb))
		rows = append(rows, []string{name, markdownCell(t.summary), "`" + t.executable + "`"})
	}
	p.table([]string{"Command", "What it does", "Executable"}, rows)
	p.heading("Common options")
	p.paragraph("Every tool takes these, before or after its arguments.")
	p.definitions("Option", flagDefinitions(m.commonFlags))
	group := ""
	for _, t := range m.topics {
		if t.group != group {
			group = t.group
			p.heading(group)
		}
		for _, command := range t.commands {
			p.paragraph("### " + command.Verb)
			p.paragraph("```\n" + command.Synopsis + "\n```")
			for _, paragraph := range paragraphs(command.Summary + ".\n" + command.Description) {
				p.paragraph(markdownProse(paragraph))
			}
			p.definitions("Option", flagDefinitions(command.Flags))
		}
	}
	return p.String()
}
