package ci

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/project/document"
)

// An entry is one combination of a matrix. The fields of a table have dotted names.
type entry map[string]value

func (e entry) set(name string, node *yaml.Node) {
	node = document.Resolved(node)
	switch {
	case node.Kind == yaml.MappingNode:
		for key, field := range document.Pairs(node) {
			e.set(name+"."+key, field)
		}
	case node.Kind != yaml.ScalarNode || expressionSyntax().MatchString(node.Value):
		e[name] = unknown
	default:
		e[name] = value{text: node.Value, isFalse: node.Tag == "!!bool" && node.Value == "false"}
	}
}

func entriesOf(list *yaml.Node) (entries []entry) {
	for _, table := range document.Items(list) {
		e := entry{}
		for name, node := range document.Pairs(table) {
			e.set(name, node)
		}
		entries = append(entries, e)
	}
	return entries
}

// combinations multiplies the lists of a table, up to the limit of a matrix.
func combinations(table *yaml.Node) []entry {
	all := []entry{{}}
	for name, list := range document.Pairs(table) {
		if name == "include" || name == "exclude" {
			continue
		}
		var grown []entry
		for _, e := range all {
			for _, node := range document.Items(list) {
				if len(grown) < maxEntries {
					grown = append(grown, maps.Clone(e))
					grown[len(grown)-1].set(name, node)
				}
			}
		}
		all = grown
	}
	return all
}

// expandMatrix applies exclude and include as GitHub does. It returns nil for a matrix that is computed.
func expandMatrix(matrix *yaml.Node) []entry {
	if document.Resolved(matrix).Kind == yaml.ScalarNode {
		return nil
	}
	base := combinations(matrix)
	for _, excluded := range entriesOf(document.Find(matrix, "exclude")) {
		base = slices.DeleteFunc(base, excluded.agreesWith)
	}
	included := entriesOf(document.Find(matrix, "include"))
	included = included[:min(len(included), maxEntries)]
	if len(base) == 1 && len(base[0]) == 0 {
		base = nil
	}
	var all []entry
	for _, e := range base {
		all = append(all, maps.Clone(e))
	}
	for _, more := range included {
		isAdded := false
		for i, original := range base {
			if more.agreesWith(original) {
				maps.Copy(all[i], more)
				isAdded = true
			}
		}
		if !isAdded {
			all = append(all, more)
		}
	}
	return all
}

// agreesWith reports whether the names that both have hold the same values.
func (e entry) agreesWith(other entry) bool {
	for name, v := range e {
		if theirs, has := other[name]; has && theirs != v {
			return false
		}
	}
	return true
}
