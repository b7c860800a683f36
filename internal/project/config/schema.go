package config

import "math"

// Schema is the part of JSON Schema that describes discern.toml.
type Schema struct {
	Dialect       string             `json:"$schema,omitempty"`
	Title         string             `json:"title,omitempty"`
	Description   string             `json:"description,omitempty"`
	Type          string             `json:"type,omitempty"`
	Enum          []string           `json:"enum,omitempty"`
	Pattern       string             `json:"pattern,omitempty"`
	Minimum       *float64           `json:"minimum,omitempty"`
	Maximum       float64            `json:"maximum,omitempty"`
	Items         *Schema            `json:"items,omitempty"`
	Properties    map[string]*Schema `json:"properties,omitempty"`
	PropertyNames *Schema            `json:"propertyNames,omitempty"`
	Required      []string           `json:"required,omitempty"`
	Additional    *Schema            `json:"additionalProperties,omitempty"`
	AnyOf         []*Schema          `json:"anyOf,omitempty"`
	Not           *Schema            `json:"not,omitempty"`
}

// Describe returns the schema of discern.toml, from the loader's own keys.
func Describe() *Schema {
	schema := defaults().keys().schema()
	schema.Dialect, schema.Title = "http://json-schema.org/draft-07/schema#", FileName
	return schema
}

func atLeast(kind string, least float64) *Schema {
	if math.IsInf(least, -1) {
		return &Schema{Type: kind}
	}
	return &Schema{Type: kind, Minimum: &least}
}
