package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
)

// The types that an argument can have.
const (
	aBoolean = "boolean"
	aList    = "array"
)

// schemaOf gives each argument one type. A list would also be allowed to be null, and Gemini refuses such a schema.
func schemaOf[In input]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err)
	}
	for _, argument := range schema.Properties {
		if slices.Contains(argument.Types, aList) {
			argument.Type, argument.Types = aList, nil
		}
	}
	return schema
}

// decode reads a call's arguments. One that is null counts as left out.
func decode[In input](schema *jsonschema.Schema, arguments json.RawMessage) (in In, err error) {
	known := slices.Sorted(maps.Keys(schema.Properties))
	refuse := func(format string, args ...any) error {
		return result.Fail(result.Usage, format, args...).
			Next("Call the tool again. Its arguments are: %s.", strings.Join(known, ", "))
	}
	var given map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &given) != nil {
		return in, refuse("the arguments are not a JSON object")
	}
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, name := range slices.Sorted(maps.Keys(given)) {
		argument := schema.Properties[name]
		if argument == nil {
			return in, refuse("unknown argument %.80q%s", name, text.DidYouMean(name, known))
		}
		if wanted, fits := checkType(argument.Type, given[name]); !fits {
			return in, refuse("the argument %s must be %s", name, wanted)
		}
	}
	for _, name := range schema.Required {
		if given[name] == nil {
			return in, refuse("the argument %s is missing", name)
		}
	}
	err = json.Unmarshal(arguments, &in)
	return in, err
}

func checkType(name string, value json.RawMessage) (wanted string, fits bool) {
	switch name {
	case aBoolean:
		return "true or false", json.Unmarshal(value, new(bool)) == nil
	case aList:
		return `a list of strings, such as ["a"]`, json.Unmarshal(value, new([]string)) == nil
	}
	return "a string", json.Unmarshal(value, new(string)) == nil
}
