package hosts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/git-discern/git-discern/internal/base/text"
)

// generatedNote makes a profile the tools' own. One without it is never touched.
const generatedNote = "# Written by `git discern refresh`, which overwrites any edit."

// A profileFormat is how a host spells a role.
type profileFormat struct {
	dir, extension string
	// enforcement is what the host makes of the profiles.
	enforcement string
	render      func(role) string
	// canWrite judges a profile as it stands on disk. In doubt, it can.
	canWrite func(profile string) bool
}

func (p *profileFormat) path(r role) string { return p.dir + r.name + p.extension }

// among returns the paths that are named as this host's generated profiles are.
func (p *profileFormat) among(paths []string) []string {
	return slices.DeleteFunc(filesIn(p.dir, paths), func(name string) bool {
		return !strings.HasPrefix(name, p.dir+rolePrefix) || !strings.HasSuffix(name, p.extension)
	})
}

const claudeReadTools = "Read, Grep, Glob"

var claudeProfiles = profileFormat{
	dir: ".claude/agents/", extension: ".md",
	enforcement: "Claude Code gives the readers no tool that writes",
	render: func(r role) string {
		tools, mode := claudeReadTools, "plan"
		if r.writes() {
			tools, mode = tools+", Edit, Write, Bash", "acceptEdits"
		}
		return withSum(fmt.Sprintf("---\nname: %s\ndescription: %s\ntools: %s\npermissionMode: %s\n%s\n---\n\n%s\n",
			r.name, text.Quote(r.description), tools, mode, generatedNote, r.instructions), "<!-- %s -->\n")
	},
	canWrite: func(profile string) bool {
		// A profile that lists no tools inherits them all.
		fields, _ := frontMatter(profile)
		return slices.ContainsFunc(strings.Split(fields["tools"], ","), func(tool string) bool {
			return !slices.Contains(strings.Split(claudeReadTools, ", "), strings.TrimSpace(tool))
		})
	},
}

const codexReadOnly = ":read-only"

var codexProfiles = profileFormat{
	dir: ".codex/agents/", extension: ".toml",
	// See https://github.com/openai/codex/issues/45482.
	enforcement: "Codex may not enforce the readers' read-only setting",
	render: func(r role) string {
		permissions := codexReadOnly
		if r.writes() {
			permissions = ":workspace"
		}
		lines := strings.Split(r.instructions, "\n")
		for i, line := range lines {
			quoted := text.Quote(line)
			lines[i] = quoted[1 : len(quoted)-1]
		}
		return withSum(fmt.Sprintf("%s\nname = %s\ndescription = %s\ndefault_permissions = %s\ndeveloper_instructions = \"\"\"\n%s\n\"\"\"\n",
			generatedNote, text.Quote(r.name), text.Quote(r.description), text.Quote(permissions), strings.Join(lines, "\n")), "# %s\n")
	},
	canWrite: func(profile string) bool {
		var parsed struct {
			Permissions string `toml:"default_permissions"`
			Sandbox     string `toml:"sandbox_mode"`
		}
		err := toml.Unmarshal([]byte(profile), &parsed)
		return err != nil || parsed.Permissions != codexReadOnly || parsed.Sandbox != "" && parsed.Sandbox != "read-only"
	},
}

func isOwnProfile(source string) bool { return strings.Contains(source, generatedNote) }

func putProfile(profile string) edit {
	return func(source string) (string, *flaw) {
		switch {
		case sameProse(source, profile):
			return source, nil
		case source != "" && !isOwnProfile(source):
			return "", flawAt(source, 0, "git discern did not write this profile, and needs its name; rename it")
		}
		return inLineEndsOf(source, profile), nil
	}
}

func removeProfile(source string) (string, *flaw) {
	if isOwnProfile(source) {
		return "", nil
	}
	return source, nil
}
