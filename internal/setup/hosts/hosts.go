// Package hosts compiles a project's guidance into the files that coding
// agents' hosts read, and takes it out again. It works on bytes: what it finds
// in a file beside its own entries stays as it is, and it writes nothing itself.
package hosts

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A host is a program that runs coding agents. Every host reads AGENTS.md, by
// itself or through its importer.
type host struct {
	name                 string
	importer, importLine string
	// hookFiles may hold hooks. The first gets the SessionStart hook.
	hookFiles []string
	server    *serverFormat
	profiles  *profileFormat
}

var allHosts = []host{
	{
		name: "claude_code", importer: "CLAUDE.md", importLine: "@AGENTS.md",
		hookFiles: []string{".claude/settings.json", ".claude/settings.local.json"},
		server:    &claudeServer, profiles: &claudeProfiles,
	},
	{name: "codex", hookFiles: []string{".codex/hooks.json"}, server: &codexServer, profiles: &codexProfiles},
	{name: "gemini", importer: "GEMINI.md", importLine: "@./AGENTS.md"},
	{name: "cursor"},
	{name: "copilot"},
}

// None stands for an empty list of hosts.
const None = "none"

// Default lists the hosts that setup writes for unless it is told otherwise.
func Default() []string { return []string{"claude_code", "codex"} }

// Names lists what project.agents may hold.
func Names() []string {
	names := make([]string, len(allHosts))
	for i, h := range allHosts {
		names[i] = h.name
	}
	return names
}

// Misnamed explains the first name that is no host's, or returns "".
func Misnamed(names []string) string {
	for _, name := range names {
		if name == None || slices.Contains(Names(), name) {
			continue
		}
		problem := `unknown agent host "` + text.Line(name) + `"; `
		if nearest, ok := text.Nearest(name, Names()); ok {
			return problem + `did you mean "` + nearest + `"?`
		}
		return problem + "expected " + strings.Join(Names(), ", ") + " or " + None
	}
	return ""
}

// Any reports whether the project has files written for some host.
func Any(c *config.Config) bool {
	return slices.ContainsFunc(allHosts, func(h host) bool { return h.isIn(c) })
}

// HaveRoles reports whether some host gets the single writer's profiles.
func HaveRoles(c *config.Config) bool {
	return slices.ContainsFunc(allHosts, func(h host) bool { return h.hasRoles(c) })
}

func (h host) isIn(c *config.Config) bool { return slices.Contains(c.Project.Agents, h.name) }

func (h host) hasRoles(c *config.Config) bool {
	return h.isIn(c) && h.profiles != nil && c.Project.SingleWriter
}
