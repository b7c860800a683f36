package identity

import (
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

const (
	dirToken = "@dir@"
	// dirVariable is not DISCERN_ROOT, which names another checkout where a
	// resource is destroyed after its own is gone.
	dirVariable = "DISCERN_WORKTREE_DIR"
)

// Tokens expand @db@ and the like for one worktree.
type Tokens struct {
	Identity
	Dir string
	// ResourceName is the resource whose commands are expanded, if any.
	ResourceName string
}

// names has every token but @dir@. Their values are safe anywhere in a shell.
func (t Tokens) names() *strings.Replacer {
	resource := t.Site()
	if t.ResourceName != "" {
		resource = t.Resource(t.ResourceName)
	}
	return strings.NewReplacer("@worktree@", t.ID, "@db@", t.DB(), "@site@", t.Site(),
		"@port@", strconv.Itoa(t.Port), "@project_slug@", t.Slug, "@resource@", resource)
}

// InValue expands a variable's value.
func (t Tokens) InValue(value string) string {
	return strings.ReplaceAll(t.names().Replace(value), dirToken, t.Dir)
}

// InCommands expands shell commands, which must be run with Variable set.
// Wherever @dir@ stands, the path stays text and is never split.
func (t Tokens) InCommands(commands []string) []string {
	expanded := make([]string, len(commands))
	for i, command := range commands {
		if !t.NeedsVariable(commands[i : i+1]) {
			expanded[i] = t.InValue(command)
			continue
		}
		command = t.names().Replace(command)
		references := referencesIn(command, t.Dir)
		for n, piece := range strings.Split(command, dirToken) {
			if n > 0 {
				expanded[i] += references[n-1]
			}
			expanded[i] += piece
		}
	}
	return expanded
}

// Variable is the NAME=value through which the path reaches a command.
func (t Tokens) Variable() string { return dirVariable + "=" + t.Dir }

// NeedsVariable reports whether the commands will read Variable. A path that no
// shell would read as more than text is written out, which also serves a shell
// that gets no variables, as in a container.
func (t Tokens) NeedsVariable(commands []string) bool {
	return text.ShellQuote(t.Dir) != t.Dir && strings.Contains(strings.Join(commands, "\n"), dirToken)
}
