package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const module = "github.com/git-discern/git-discern/"

// A source is the product's Go code, which is read for its comments: reflection would not show those.
type source struct {
	root     string
	packages map[string][]*ast.File
	// err is the first failure. After one, lookups find nothing.
	err error
}

// A place is where a type expression stands, which decides what its names refer to.
type place struct {
	dir  string
	file *ast.File
}

// A declaration is a named type.
type declaration struct {
	place
	*ast.TypeSpec
}

// A valueGroup is one parenthesised declaration of constants or variables.
type valueGroup struct {
	comment string
	values  []*ast.ValueSpec
}

func newSource(root string) *source { return &source{root: root, packages: map[string][]*ast.File{}} }

func (s *source) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *source) files(dir string) []*ast.File {
	if files, isRead := s.packages[dir]; isRead {
		return files
	}
	names, err := filepath.Glob(filepath.Join(s.root, dir, "*.go"))
	s.fail(err)
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			s.fail(err)
			return nil
		}
		s.packages[dir] = append(s.packages[dir], file)
	}
	return s.packages[dir]
}

func declarationsIn(file *ast.File, kind token.Token) (all []*ast.GenDecl) {
	for _, each := range file.Decls {
		if general, ok := each.(*ast.GenDecl); ok && general.Tok == kind {
			all = append(all, general)
		}
	}
	return all
}

func (s *source) lookup(dir, name string) (declaration, bool) {
	for _, file := range s.files(dir) {
		for _, general := range declarationsIn(file, token.TYPE) {
			for _, spec := range general.Specs {
				if spec := spec.(*ast.TypeSpec); spec.Name.Name == name {
					return declaration{place{dir, file}, spec}, true
				}
			}
		}
	}
	return declaration{}, false
}

// named finds a type by a name such as internal/gate.Data.
func (s *source) named(name string) (declaration, bool) {
	dir, typeName, _ := strings.Cut(name, ".")
	found, isFound := s.lookup(dir, typeName)
	if !isFound {
		s.fail(fmt.Errorf("there is no type %s below %s", name, s.root))
	}
	return found, isFound
}

// resolve finds the type that an expression names, if the product declares it.
func (s *source) resolve(at place, expression ast.Expr) (declaration, bool) {
	switch e := expression.(type) {
	case *ast.StarExpr:
		return s.resolve(at, e.X)
	case *ast.Ident:
		return s.lookup(at.dir, e.Name)
	case *ast.SelectorExpr:
		for _, imported := range at.file.Imports {
			dir, isOwn := strings.CutPrefix(literal(imported.Path), module)
			if isOwn && path.Base(dir) == fmt.Sprint(e.X) {
				return s.lookup(dir, e.Sel.Name)
			}
		}
	}
	return declaration{}, false
}

// groups lists a package's declarations of constants, or those of variables.
func (s *source) groups(dir string, kind token.Token) (all []valueGroup) {
	for _, file := range s.files(dir) {
		for _, general := range declarationsIn(file, kind) {
			group := valueGroup{comment: oneLine(general.Doc.Text())}
			for _, spec := range general.Specs {
				group.values = append(group.values, spec.(*ast.ValueSpec))
			}
			all = append(all, group)
		}
	}
	return all
}

// constants lists the group's strings of one type, each with its comment.
func (g valueGroup) constants(typeName string) (all []definition) {
	for _, value := range g.values {
		if fmt.Sprint(value.Type) != typeName || len(value.Values) != 1 {
			continue
		}
		term := literal(value.Values[0])
		meaning := respell(oneLine(value.Doc.Text()), map[string]string{value.Names[0].Name: term})
		all = append(all, definition{term, meaning + oneLine(value.Comment.Text())})
	}
	return all
}

// literal returns the text of a string literal, and "" for any other expression.
func literal(expression ast.Expr) string {
	basic, ok := expression.(*ast.BasicLit)
	if !ok || basic == nil {
		return ""
	}
	text, _ := strconv.Unquote(basic.Value)
	return text
}

// firstLiteral returns the text of the first literal within a node.
func firstLiteral(node ast.Node) string {
	for each := range ast.Preorder(node) {
		if basic, ok := each.(*ast.BasicLit); ok {
			return literal(basic)
		}
	}
	return ""
}

func oneLine(comment string) string { return strings.Join(strings.Fields(comment), " ") }

var identifier = regexp.MustCompile(`\b[A-Z]\w*`)

// respell puts the names that users see in the place of a comment's Go names.
func respell(comment string, spellings map[string]string) string {
	return identifier.ReplaceAllStringFunc(comment, func(name string) string {
		if spelled, ok := spellings[name]; ok {
			return "`" + spelled + "`"
		}
		return name
	})
}
