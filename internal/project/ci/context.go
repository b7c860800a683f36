package ci

import (
	"maps"
	"slices"
	"strings"
)

// A scope is what the expressions of a GitHub workflow can see at one place.
type scope struct {
	event event
	// matrix is nil if it is computed.
	matrix      entry
	inputs, env entry
	// secrets names the variables that hold one.
	secrets []string
	os      string
}

func (s scope) lookup(name string) value {
	context, key, _ := strings.Cut(name, ".")
	switch context {
	case "matrix":
		if s.matrix == nil {
			return unknown
		}
		return s.matrix[key]
	case "inputs":
		return s.inputs[key]
	case "env":
		if v, isSet := s.env[key]; isSet {
			return v
		}
	case "runner":
		if key == "os" && s.os != "" {
			return value{text: s.os}
		}
	case "github":
		return s.event.github(key)
	}
	return unknown
}

// github gives the values of a change by someone of the team, with no label or marked message.
func (e event) github(key string) value {
	switch {
	case key == "event_name" && e.isPullRequest:
		return value{text: "pull_request"}
	case key == "event_name":
		return value{text: "push"}
	case key == "ref" && e.isPullRequest:
		return value{text: "refs/pull/1/merge"}
	case key == "ref":
		return value{text: "refs/heads/" + e.branch}
	case key == "ref_type":
		return value{text: "branch"}
	case key == "ref_name", key == "head_ref":
		return value{text: e.branch}
	case key == "actor", strings.HasSuffix(key, ".login"):
		return value{text: "someone"}
	case NameHas(key, "draft merged fork"):
		return boolean(false)
	case NameHas(key, "label labels message title body inputs"):
		return value{}
	case NameHas(key, "repository repo"):
		return value{text: ownRepository}
	}
	return unknown
}

const ownRepository = "\x00own"

var (
	expressionSyntax = compiled(`(?s)\$\{\{(.*?)\}\}`)
	secretSyntax     = compiled(`\$\{\{[^}]*\b(secrets\s*[.\[]|github\.token)`)
	// ownerTest is how a workflow keeps out of forks.
	ownerTest = compiled(`(github\.repository(?:_owner)?\s*[=!]=\s*)'[^']*'`)
	nonWord   = compiled(`\W+`)
)

// holds evaluates an `if`.
func (s scope) holds(condition string) truth {
	if strings.TrimSpace(condition) == "" {
		return yes
	}
	condition = expressionSyntax().ReplaceAllString(condition, "$1")
	return evaluate(ownerTest().ReplaceAllString(condition, "${1}github.repository"), s.lookup).truth()
}

// expand fills in each ${{ }}. One that only CI knows becomes a shell variable, whose name is returned.
func (s scope) expand(text string) (expanded string, unknowns []string) {
	const longest = 1 << 20
	size := len(text)
	lookup := func(name string) value {
		if strings.HasPrefix(name, "github.") {
			return unknown // Its values are made up, to judge conditions by.
		}
		return s.lookup(name)
	}
	return expressionSyntax().ReplaceAllStringFunc(text, func(whole string) string {
		expression := whole[len("${{") : len(whole)-len("}}")]
		v := evaluate(expression, lookup)
		if size += len(v.text); !v.isUnknown && size < longest {
			return v.text
		}
		name := strings.Trim(nonWord().ReplaceAllString(expression, "_"), "_")
		unknowns = append(unknowns, name)
		return "${" + name + "}"
	}), unknowns
}

// value is expand for a text that is of no use unless all of it is known.
func (s scope) value(text string) value {
	expanded, unknowns := s.expand(text)
	if unknowns != nil {
		return unknown
	}
	return value{text: expanded, isFalse: expanded == "false"}
}

// optionalSecrets only reach caches, registries and dashboards, without which a check runs the same.
const optionalSecrets = "turbo nx codecov coveralls develocity gradle sccache" //nolint:gosec // These are names.

// withEnv returns the scope with more variables.
func (s scope) withEnv(variables map[string]string) scope {
	outer := s
	s.env, s.secrets = entry{}, slices.Clone(s.secrets)
	maps.Copy(s.env, outer.env)
	for name, text := range variables {
		s.env[name] = outer.value(text)
		if secretSyntax().MatchString(text) && !NameHas(name, optionalSecrets) {
			s.secrets = append(s.secrets, name)
		}
	}
	return s
}

// known has the values that are.
func (e entry) known() map[string]string {
	values := map[string]string{}
	for name, v := range e {
		if !v.isUnknown {
			values[name] = v.text
		}
	}
	return values
}
