package hosts

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

const (
	rolePrefix = "discern-"
	wright     = rolePrefix + "wright"
)

// A role is an agent that the root agent can hand a task to. Every host gets
// the same ones.
type role struct {
	name, description, instructions string
	// source is a specialist's file.
	source string
}

// writes depends on the name alone, which no specialist can take.
func (r role) writes() bool { return r.name == wright }

func builtInRoles() []role {
	builtIn := func(name, description string) role {
		return role{name: rolePrefix + name, description: description, instructions: builtInText(name)}
	}
	return []role{
		builtIn("wright", "The only agent that edits source and tests. Give it one task and the exact paths that it may change."),
		builtIn("scout", "Read-only. Finds where a change belongs, and the fewest files that it needs."),
		builtIn("reviewer", "Read-only. Reviews a diff for defects and against the principles of the project."),
		builtIn("test-analyst", "Read-only. Reads a test diff for tests that were deleted, skipped, focused or weakened."),
	}
}

// specialist makes a role of a file. Of its front matter only the description
// counts, so the file cannot grant itself a tool.
func specialist(source, content string, others []role) role {
	stem := strings.TrimSuffix(path.Base(source), path.Ext(source))
	name := rolePrefix + strings.TrimPrefix(text.Label(stem, "specialist"), rolePrefix)
	r := role{name: name, source: source}
	for n := 2; slices.ContainsFunc(others, func(other role) bool { return other.name == r.name }); n++ {
		r.name = fmt.Sprintf("%s-%d", name, n)
	}
	fields, body := frontMatter(content)
	firstLine, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	r.description = "Read-only. " + text.Line(cmp.Or(strings.Trim(fields["description"], `"'>|-`), strings.Trim(firstLine, "# "), stem))
	r.instructions = strings.TrimSpace(body + "\n\n" + builtInText("specialist"))
	return r
}

// frontMatter splits off the `key: value` lines between a page's opening rules.
func frontMatter(page string) (fields map[string]string, body string) {
	rest, opens := strings.CutPrefix(page, "---\n")
	head, body, closes := strings.Cut(rest+"\n", "\n---\n")
	if !opens || !closes {
		return nil, page
	}
	fields = map[string]string{}
	for line := range strings.Lines(head) {
		if key, value, ok := strings.Cut(line, ":"); ok {
			fields[key] = strings.TrimSpace(value)
		}
	}
	return fields, strings.Trim(body, "\n")
}
