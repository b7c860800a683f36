package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/project/config"
)

// jobTables are the tables whose entries are jobs of some kind, and so have most keys in common.
var jobTables = []string{"jobs", "generated", "scopes", "standards"}

const commonKeysHeading = "Keys of every job"

type configPage struct {
	page
	// common has the keys that all jobTables take.
	common map[string]*config.Schema
}

func configReference(schema *config.Schema) string {
	p := &configPage{common: maps.Clone(entryOf(schema.Properties[jobTables[0]]).Properties)}
	for _, name := range jobTables[1:] {
		own := entryOf(schema.Properties[name]).Properties
		maps.DeleteFunc(p.common, func(key string, _ *config.Schema) bool { return own[key] == nil })
	}
	p.begin(config.FileName, "The file lies at the worktree's root. [Define your jobs](../guides/jobs.md) has examples, "+
		"and the syntax of patterns. Editors can read the [schema](../"+schemaFile+").")
	p.heading(commonKeysHeading)
	p.keys(p.common, nil)
	for _, name := range jobTables {
		p.addTable(name, schema.Properties[name])
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if !slices.Contains(jobTables, name) {
			p.addTable(name, schema.Properties[name])
		}
	}
	return p.String()
}

// entryOf returns what [table.NAME] holds, or nil if the table has no such entries.
func entryOf(table *config.Schema) *config.Schema {
	if table.Additional == nil {
		return nil
	}
	for _, form := range append([]*config.Schema{table.Additional}, table.Additional.AnyOf...) {
		if form.Properties != nil {
			return form
		}
	}
	return nil
}

func isTable(schema *config.Schema) bool { return schema.Properties != nil || entryOf(schema) != nil }

func (p *configPage) addTable(path string, table *config.Schema) {
	about, isOfJobs := markdownProse(table.Description), slices.Contains(jobTables, path)
	if entry := entryOf(table); entry != nil {
		path, table = path+".NAME", entry
	}
	own := maps.Clone(table.Properties)
	if isOfJobs {
		about += " See also " + link(commonKeysHeading) + "."
		maps.DeleteFunc(own, func(key string, _ *config.Schema) bool { return p.common[key] != nil })
	}
	p.heading("`[" + path + "]`")
	p.paragraph(about)
	p.keys(own, table.Required)
	for _, key := range slices.Sorted(maps.Keys(own)) {
		if isTable(own[key]) {
			p.addTable(path+"."+key, own[key])
		}
	}
}

func (p *configPage) keys(keys map[string]*config.Schema, required []string) {
	var rows [][]string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		meaning := markdownCell(keys[key].Description)
		if slices.Contains(required, key) {
			meaning += " Required."
		}
		if !isTable(keys[key]) {
			rows = append(rows, []string{"`" + key + "`", valueType(keys[key]), meaning})
		}
	}
	p.table([]string{"Key", "Value", "Meaning"}, rows)
}

func valueType(schema *config.Schema) string {
	switch {
	case schema.Enum != nil:
		return codeList(schema.Enum)
	case schema.AnyOf != nil:
		var forms []string
		for _, form := range schema.AnyOf {
			forms = append(forms, valueType(form))
		}
		return strings.Join(slices.Compact(forms), " or ")
	case schema.Type == "array":
		return "list"
	case schema.Type == "object":
		return "table"
	case schema.Type == "":
		return "any"
	}
	return schema.Type
}
