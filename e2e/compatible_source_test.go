package e2e

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// inspectSource visits all of an edition's own code but the tests.
func inspectSource(t *testing.T, e edition, visit func(file *ast.File, node ast.Node)) {
	for _, top := range []string{"cmd", "internal", "pkg"} {
		err := filepath.WalkDir(filepath.Join(e.source, top), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			for node := range ast.Preorder(file) {
				visit(file, node)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func errorCodes(t *testing.T, e edition) (codes []string) {
	inspectSource(t, e, func(file *ast.File, node ast.Node) {
		if spec, ok := node.(*ast.ValueSpec); ok && file.Name.Name == "result" && spec.Type != nil && types.ExprString(spec.Type) == "Code" {
			for _, value := range spec.Values {
				codes = append(codes, types.ExprString(value))
			}
		}
	})
	return codes
}

// An object is a struct as JSON has it.
type object struct {
	fields []string
	// embedded names the types whose fields it has too, as package.Type.
	embedded []string
}

// jsonObjects lists the fields of each struct that has some, by its package and name.
func jsonObjects(t *testing.T, e edition) map[string][]string {
	objects, names := map[string]object{}, map[ast.Node]string{}
	inspectSource(t, e, func(file *ast.File, node ast.Node) {
		switch node := node.(type) {
		case *ast.TypeSpec:
			names[node.Type] = node.Name.Name
		case *ast.StructType:
			name := file.Name.Name + "." + names[node]
			if _, isTaken := objects[name]; isTaken {
				name += fmt.Sprint("#", len(objects))
			}
			objects[name] = objectOf(file.Name.Name, node)
		}
	})
	var fieldsOf func(name string) []string
	fieldsOf = func(name string) []string {
		fields := slices.Clone(objects[name].fields)
		for _, other := range objects[name].embedded {
			fields = append(fields, fieldsOf(other)...)
		}
		return fields
	}
	all := map[string][]string{}
	for name := range objects {
		if fields := fieldsOf(name); fields != nil {
			all[name] = fields
		}
	}
	return all
}

func objectOf(pkg string, node *ast.StructType) (o object) {
	for _, field := range node.Fields.List {
		tag := ""
		if field.Tag != nil {
			tag, _, _ = strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
		}
		switch name := strings.TrimPrefix(types.ExprString(field.Type), "*"); {
		case tag == "-":
		case tag != "":
			o.fields = append(o.fields, tag)
		case field.Names == nil && strings.Contains(name, "."):
			o.embedded = append(o.embedded, name)
		case field.Names == nil:
			o.embedded = append(o.embedded, pkg+"."+name)
		}
	}
	return o
}

// goneOnPurpose has the objects that the release only stored, for its passes and what they rested on.
// The last two went with the suggestions of audit, as the changelog says.
var goneOnPurpose = []string{
	"cache.Pass", "cache.Last", "cache.History", "cache.FailedKey", "receipt.Job", "local.Seen",
	"claim.Pass", "share.offer", "share.vouched", "outputs.made", "outputs.madeFile",
	"install.Record", "install.freshInstalls",
	"audit.Job", "audit.Suggestion",
}

// The tour meets only some fields. Types have moved and been renamed since the
// release, so each of its objects has to fit in any one of today's.
func TestTheReleasesJSONFieldsAreStillThere(t *testing.T) {
	t.Parallel()
	then, objects := jsonObjects(t, released(t)), jsonObjects(t, today())
	// The data of this failure is joined to the gate's in the result, as the tour shows.
	now := append(slices.Collect(maps.Values(objects)), slices.Concat(objects["gate.Data"], objects["hosts.staleData"]))
	if t.Logf("%d objects", len(then)); len(then) == 0 {
		t.Fatal("nothing was read from the release")
	}
	for name, fields := range then {
		holdsAll := func(other []string) bool {
			return !slices.ContainsFunc(fields, func(field string) bool { return !slices.Contains(other, field) })
		}
		if !slices.ContainsFunc(now, holdsAll) && !slices.Contains(goneOnPurpose, name) {
			t.Errorf("no object has all the fields of %s: %v", name, fields)
		}
	}
}

// publicAPI reads pkg/ as the compiler does for a program that imports it.
func publicAPI(t *testing.T, e edition) (facts []string) {
	list := exec.Command("go", "list", "-trimpath", "-export", "-f", "{{.ImportPath}} {{.Export}}", "./pkg/...")
	list.Dir, list.Env = e.source, append(os.Environ(), "CGO_ENABLED=0")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		path, export, _ := strings.Cut(strings.TrimSpace(line), " ")
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(export) }).Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			facts = append(facts, declared(pkg.Name()+".", pkg.Scope().Lookup(name))...)
		}
	}
	return facts
}

func declared(prefix string, o types.Object) (facts []string) {
	if !o.Exported() {
		return nil
	}
	name := prefix + o.Name()
	switch o := o.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", name, o.Type(), o.Val())}
	case *types.Func:
		signature := o.Signature()
		return []string{fmt.Sprintf("func %s%v %v, variadic: %t", name, typesOf(signature.Params()), typesOf(signature.Results()), signature.Variadic())}
	case *types.TypeName:
		return declaredType(name, o.Type())
	}
	return []string{fmt.Sprintf("var %s %s", name, o.Type())}
}

func declaredType(name string, t types.Type) []string {
	facts := []string{fmt.Sprintf("type %s %s", name, t.Underlying())}
	// A struct may gain fields.
	if fields, isStruct := t.Underlying().(*types.Struct); isStruct {
		facts = []string{fmt.Sprintf("type %s struct, comparable: %t", name, types.Comparable(t))}
		for field := range fields.Fields() {
			facts = append(facts, declared(name+".", field)...)
		}
	}
	for prefix, receiver := range map[string]types.Type{name: t, "*" + name: types.NewPointer(t)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			facts = append(facts, declared(prefix+".", method.Obj())...)
		}
	}
	return facts
}

// typesOf leaves out the names, which no caller depends on.
func typesOf(tuple *types.Tuple) (all []types.Type) {
	for variable := range tuple.Variables() {
		all = append(all, variable.Type())
	}
	return all
}
