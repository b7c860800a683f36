package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// dataTypes names the type of each command's `data`. Where there are several, the object has the fields of all.
var dataTypes = []struct {
	commands string
	types    []string
}{
	{"done, prepare, test, standards", []string{"cmd/internal/gatecmd.flagged"}},
	{"why", []string{"internal/gate/why.Data"}},
	{"status", []string{"internal/status.Data"}},
	{"review", []string{"internal/status.Reviewed"}},
	{"await", []string{"internal/status.Awaited"}},
	{"accept", []string{"internal/landing.Data"}},
	{"undo", []string{"internal/landing.Undone"}},
	{"start", []string{"cmd/git-discern-worktree.startData"}},
	{"update", []string{"cmd/git-discern-worktree.updateData"}},
	{"worktree ensure", []string{"cmd/git-discern-worktree.ensureData"}},
	{"worktree env", []string{"cmd/git-discern-worktree.envData"}},
	{"worktree path", []string{"cmd/git-discern-worktree.pathData"}},
	{"worktree drop", []string{"cmd/git-discern-worktree.dropData", "internal/worktree.DroppedLanded"}},
	{"worktree prune", []string{"cmd/git-discern-worktree.planned"}},
	{"worktree saved", []string{"cmd/git-discern-worktree.savedData"}},
	{"share init", []string{"internal/share.InitReport"}},
	{"share push", []string{"internal/share.PushReport"}},
	{"share status", []string{"internal/share.StatusReport"}},
	{"setup, setup verify", []string{"internal/setup.State"}},
	{"setup step", []string{"internal/setup.Step"}},
	{"setup done", []string{"internal/setup.finishData"}},
	{"setup hooks", []string{"cmd/git-discern-setup.hooksData"}},
	{"refresh, uninstall", []string{"internal/setup.Changes"}},
	{"doctor", []string{"internal/setup/doctor.Report"}},
	{"audit", []string{"internal/gate/audit.Data"}},
	{"logbook", []string{"internal/state/logbook.Summary"}},
	{"shim", []string{"cmd/git-discern-shim.data"}},
	{"sweep", []string{"internal/state/sweep.Page"}},
}

// A jsonPage has a table of fields for each command. Each field's meaning is its comment in the source.
type jsonPage struct {
	page
	source  *source
	section string
	rows    [][]string
	// values has the fields of this section whose values have meanings of their own.
	values []valueTable
	// shown says where the fields of each struct are listed, so that none is listed twice.
	shown map[*ast.TypeSpec]string
}

type valueTable struct {
	field  string
	values []definition
}

func jsonReference(s *source) string {
	p := &jsonPage{source: s, shown: map[*ast.TypeSpec]string{}}
	p.begin("JSON", "With `--json`, a command prints one object, and nothing else, on stdout. "+
		"The first table has its fields, and the others have those of each command's `data`. "+
		"A field that is marked `?` is left out when it is empty. A type that ends in `[]` is a list.")
	p.add("Every command", "internal/base/result.Result")
	for _, data := range dataTypes {
		p.add(data.commands, data.types...)
	}
	return p.String()
}

func (p *jsonPage) add(section string, typeNames ...string) {
	p.section, p.rows, p.values = section, nil, nil
	for _, name := range typeNames {
		if found, ok := p.source.named(name); ok {
			p.addFields("", found)
		}
	}
	p.heading(section)
	p.table([]string{"Field", "Type", "Meaning"}, p.rows)
	for _, each := range p.values {
		p.definitions("`"+each.field+"`", each.values)
	}
}

func (p *jsonPage) addFields(prefix string, owner declaration) {
	fields := owner.Type.(*ast.StructType).Fields.List
	spellings := map[string]string{}
	for _, field := range fields {
		if name, _ := jsonName(field); name != "" {
			spellings[field.Names[0].Name] = name
		}
	}
	for _, field := range fields {
		name, mark := jsonName(field)
		switch {
		case field.Names == nil:
			p.addEmbedded(prefix, owner.place, field)
		case name != "":
			meaning := respell(oneLine(field.Doc.Text()), spellings)
			p.addField(prefix+name, mark, markdownCell(meaning), owner.place, field.Type)
		}
	}
}

// jsonName returns "" for a field that JSON leaves out, and the mark of one that it may.
func jsonName(field *ast.Field) (name, mark string) {
	name, options, _ := strings.Cut(reflect.StructTag(literal(field.Tag)).Get("json"), ",")
	if name == "-" {
		return "", ""
	}
	if strings.HasPrefix(options, "omit") {
		mark = "?"
	}
	return name, mark
}

func (p *jsonPage) addEmbedded(prefix string, at place, field *ast.Field) {
	embedded, ok := p.source.resolve(at, field.Type)
	if !ok {
		return
	}
	const mostRepeated = 20
	isLong := len(embedded.Type.(*ast.StructType).Fields.List) > mostRepeated
	if where, isShown := p.shown[embedded.TypeSpec]; isShown && isLong {
		p.rows = append(p.rows, []string{"…", "", "The fields of " + where})
		return
	}
	if isLong {
		p.shown[embedded.TypeSpec] = "a worktree, as in " + link(p.section)
	}
	p.addFields(prefix, embedded)
}

func (p *jsonPage) addField(path, mark, meaning string, at place, expression ast.Expr) {
	list := ""
	if array, ok := expression.(*ast.ArrayType); ok {
		expression, list = array.Elt, "[]"
	}
	addRow := func(kind string) { p.rows = append(p.rows, []string{"`" + path + "`" + mark, kind, meaning}) }
	declared, isOwn := p.source.resolve(at, expression)
	if !isOwn {
		addRow(builtinType(expression) + list)
		return
	}
	if _, isStruct := declared.Type.(*ast.StructType); !isStruct {
		addRow(p.scalarType(path, declared) + list)
		return
	}
	if where, isShown := p.shown[declared.TypeSpec]; isShown {
		meaning = strings.TrimSpace(meaning + " It has the fields of " + where + ".")
		addRow("object" + list)
		return
	}
	p.shown[declared.TypeSpec] = fmt.Sprintf("`%s` in %s", path+list, link(p.section))
	addRow("object" + list)
	p.addFields(path+list+".", declared)
}

// scalarType lists a type's constants, if it has any.
func (p *jsonPage) scalarType(path string, declared declaration) string {
	if declared.Name.Name == "Code" {
		return "[error code](errors.md)"
	}
	var values []definition
	for _, group := range p.source.groups(declared.dir, token.CONST) {
		values = append(values, group.constants(declared.Name.Name)...)
	}
	values = slices.DeleteFunc(values, func(d definition) bool { return d.term == "" })
	if len(values) == 0 {
		return builtinType(declared.Type)
	}
	_, isShown := p.shown[declared.TypeSpec]
	if !isShown && slices.ContainsFunc(values, func(d definition) bool { return d.meaning != "" }) {
		p.shown[declared.TypeSpec], p.values = p.section, append(p.values, valueTable{path, values})
	}
	var terms []string
	for _, value := range values {
		terms = append(terms, value.term)
	}
	return codeList(terms)
}

func builtinType(expression ast.Expr) string {
	switch name := strings.TrimPrefix(types.ExprString(expression), "*"); name {
	case "string":
		return name
	case "bool":
		return "boolean"
	case "int", "int64", "float64":
		return "number"
	case "time.Time":
		return "RFC 3339 time"
	}
	return "object"
}
