package hosts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// Unread finds why a host would not read the block of AGENTS.md, though it is current.
func Unread(c *config.Config, read detect.Files) (findings []Finding) {
	for _, h := range allHosts {
		if content, _ := read(h.importer); h.isIn(c) && h.importer != "" {
			if found, _ := findBlock(prose(content)); found != nil && sameProse(found.builtIn, h.importLine) && !importsAgents(prose(content)) {
				findings = append(findings, Finding{
					Message: h.importer + " has its import of " + agentsFile + " inside a code fence, where it is skipped",
					Fix:     "Close the fence above the generated block.",
				})
			}
		}
	}
	if slices.Contains(c.Project.Agents, "codex") {
		findings = append(findings, unreadByCodex(read)...)
	}
	return findings
}

func unreadByCodex(read detect.Files) []Finding {
	const override = "AGENTS.override.md"
	name := agentsFile
	if content, _ := read(override); strings.TrimSpace(prose(content)) != "" {
		name = override
	}
	content, _ := read(name)
	settings := struct {
		Limit int `toml:"project_doc_max_bytes"`
	}{Limit: 32 << 10}
	source, _ := read(codexServer.path)
	_ = toml.Unmarshal([]byte(prose(source)), &settings)

	switch found, _ := findBlock(strings.TrimPrefix(string(content), bom)); {
	case found == nil && name == override:
		return []Finding{{
			Message: "Codex reads " + override + " in place of " + agentsFile + ", so it never sees the generated block",
			Fix:     "Move its text to " + agentsFile + " or the guidance, and delete it.", IsWarning: true,
		}}
	case found != nil && found.end > settings.Limit:
		return []Finding{{
			Message: fmt.Sprintf("Codex reads only the first %d bytes of %s, and the generated block ends at byte %d", settings.Limit, name, found.end),
			Fix:     "Move the block to the top, shorten the file, or raise project_doc_max_bytes in " + codexServer.path + ".", IsWarning: true,
		}}
	}
	return nil
}
