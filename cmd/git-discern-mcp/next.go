package main

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"mvdan.cc/sh/v3/shell"
)

// commandLine finds a command in advice: in backquotes, or as all that is left of a line.
var commandLine = regexp.MustCompile("(?m)`git discern ([^`]+)`|(^|: )git discern ([^`\n]+)$")

// nameTools turns each command in advice into the call of a tool, where a tool can do just that. dir is the path of
// the call that gave the advice.
func (s *service) nameTools(advice, dir string) string {
	return commandLine.ReplaceAllStringFunc(advice, func(found string) string {
		parts := commandLine.FindStringSubmatch(found)
		words, err := shell.Fields(parts[1]+parts[3], func(string) string { return "" })
		if err != nil || len(words) == 0 {
			return found
		}
		schema := s.schemas[words[0]]
		if schema == nil {
			return found
		}
		arguments, ok := argumentsOf(words[1:], schema, dir)
		if !ok {
			return found
		}
		return parts[2] + toolPrefix + words[0] + " " + arguments.String()
	})
}

// toolArguments has a bool, a string or a list of strings for each name.
type toolArguments map[string]any

func (a toolArguments) String() string {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(a)
	return strings.TrimSpace(encoded.String())
}

func argumentsOf(words []string, schema *jsonschema.Schema, dir string) (_ toolArguments, ok bool) {
	arguments := toolArguments{"path": dir}
	for ; len(words) > 0; words = words[1:] {
		name := argumentFor(words[0], schema)
		argument := schema.Properties[name]
		switch {
		case argument == nil:
			return nil, false
		case argument.Type == aBoolean:
			arguments[name] = true
			continue
		case strings.HasPrefix(words[0], "-"):
			words = words[1:]
		}
		if len(words) == 0 || approval.MatchString(words[0]) {
			return nil, false
		}
		switch earlier, _ := arguments[name].([]string); {
		case argument.Type == aList:
			arguments[name] = append(earlier, words[0])
		case name == "path" && !filepath.IsAbs(words[0]):
			arguments[name] = filepath.Join(dir, words[0])
		default:
			arguments[name] = words[0]
		}
	}
	return arguments, true
}

// argumentFor names the argument that a word of a command line sets.
func argumentFor(word string, schema *jsonschema.Schema) string {
	switch {
	case word == "-C":
		return "path"
	case strings.HasPrefix(word, "-"):
		return strings.ReplaceAll(strings.TrimPrefix(word, "--"), "-", "_")
	case schema.Properties["names"] != nil:
		return "names"
	}
	return "name"
}
