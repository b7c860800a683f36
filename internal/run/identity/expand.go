package identity

import (
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

const dirToken = "@dir@"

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

// InCommands expands shell commands. The directory stays one word of text,
// whether @dir@ stands bare or within either kind of quotes.
func (t Tokens) InCommands(commands []string) []string {
	expanded := make([]string, len(commands))
	for i, command := range commands {
		var out strings.Builder
		var context quoting
		for n, piece := range strings.Split(t.names().Replace(command), dirToken) {
			if n > 0 {
				out.WriteString(context.quote(t.Dir))
			}
			out.WriteString(piece)
			context.read(piece)
		}
		expanded[i] = out.String()
	}
	return expanded
}

// quoting is the quotes and parentheses that are open, innermost last.
type quoting []byte

func (q *quoting) innermost() byte {
	if len(*q) == 0 {
		return 0
	}
	return (*q)[len(*q)-1]
}

func (q *quoting) read(script string) {
	for i := 0; i < len(script); i++ {
		switch c, inside := script[i], q.innermost(); {
		case c == inside && c != '(', c == ')' && inside == '(':
			*q = (*q)[:len(*q)-1]
		case inside == '\'':
		case c == '\\':
			i++
		case inside == '"' && (c != '(' || i == 0 || script[i-1] != '$'):
		case c == '#' && (i == 0 || script[i-1] <= ' '):
			i += strings.IndexByte(script[i:]+"\n", '\n')
		case c == '\'', c == '"', c == '(':
			*q = append(*q, c)
		}
	}
}

func (q *quoting) quote(value string) string {
	switch q.innermost() {
	case '\'':
		return strings.ReplaceAll(value, "'", `'\''`)
	case '"':
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(value)
	default:
		return text.ShellQuote(value)
	}
}
