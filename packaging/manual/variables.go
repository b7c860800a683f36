package main

import (
	"fmt"
	"go/token"
	"strings"

	"github.com/git-discern/git-discern/internal/project/wellknown"
)

// A test holds these two lists to the names in the source.
var (
	variablesRead = []definition{
		{"DISCERN_DEBUG", "Set it to 1 to log each decision on stderr."},
		{"DISCERN_OBSERVE", "Set it to 0 to run every job unwatched."},
		{"DISCERN_OFFLINE", "Set it to 1 to neither fetch nor upload shared passes."},
		{"DISCERN_SHARE_KEY", "The path of the private SSH key that signs passes. No job gets it."},
		{"DISCERN_SHARE_TOKEN", "An HTTP cache's bearer token, or user:password. No job gets it."},
		{"DISCERN_SHARE_URL", "An address in place of `share.url`."},
		{"DISCERN_SKIP", "Jobs to leave out, with commas between them, as with `--skip`."},
		{"DISCERN_TRUNK", "The trunk, in place of `repository.trunk`."},
	}
	variablesSet = []definition{
		{"DISCERN_ROOT", "The worktree's root."},
		{"DISCERN_TRUNK", "The trunk's name."},
		{"DISCERN_WORKTREE_DB", "The worktree's database name, as `@db@`."},
		{"DISCERN_WORKTREE_DIR", "The path that `@dir@` stands for, where that has a special character."},
		{"DISCERN_WORKTREE_ID", "The worktree's name, as `@worktree@`."},
		{"DISCERN_WORKTREE_PORT", "The worktree's port, as `@port@`."},
	}
)

func variableReference(s *source) string {
	var p page
	p.begin("Environment variables", "[Caching](../guides/caching.md#variables) says which variables make a job run.")
	p.heading("Read by the tools")
	p.definitions("Variable", variablesRead)
	p.heading("Set for your commands")
	p.definitions("Variable", variablesSet)
	p.heading("Session variables")
	p.paragraph("A change to one of these reruns a job only if its `environment` or its command names it.")
	p.paragraph(codeList(wordsOf(s, "internal/project/wellknown", "session")))
	p.paragraph("These count only if its `environment` names them.")
	p.paragraph(codeList(wordsOf(s, "internal/project/wellknown", "terminal")))
	p.heading("Passed in strict mode")
	p.paragraph(codeList(append(wordsOf(s, "internal/gate/infer", "strictBase"), wellknown.Machine...)))
	return p.String()
}

// wordsOf returns the list that a package declares as strings.Fields of a literal.
func wordsOf(s *source, dir, variable string) []string {
	for _, group := range s.groups(dir, token.VAR) {
		for _, value := range group.values {
			if value.Names[0].Name == variable {
				return strings.Fields(firstLiteral(value))
			}
		}
	}
	s.fail(fmt.Errorf("there is no list %s in %s", variable, dir))
	return nil
}
