package workspace

import (
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// A goFile is what matters here of a go.work or a go.mod.
type goFile struct {
	module string
	// uses, requires and tools hold those directives' paths, and replacements the folders that stand in for modules.
	uses, requires, tools, replacements []string
}

// decodeGoFile goes by the syntax alone, so that it reads the files of any later Go.
func decodeGoFile(content []byte, into *goFile) error {
	parsed, err := modfile.ParseLax("", content, nil)
	if err != nil {
		return err
	}
	for _, statement := range parsed.Syntax.Stmt {
		switch statement := statement.(type) {
		case *modfile.Line:
			into.add(statement.Token[0], statement.Token[1:])
		case *modfile.LineBlock:
			for _, line := range statement.Line {
				into.add(statement.Token[0], line.Token)
			}
		}
	}
	return nil
}

func (f *goFile) add(verb string, words []string) {
	if len(words) == 0 {
		return
	}
	first, last := unquote(words[0]), unquote(words[len(words)-1])
	switch verb {
	case "module":
		f.module = first
	case "use":
		f.uses = append(f.uses, first)
	case "require":
		f.requires = append(f.requires, first)
	case "tool":
		f.tools = append(f.tools, first)
	case "replace":
		if modfile.IsDirectoryPath(last) {
			f.replacements = append(f.replacements, last)
		}
	}
}

func unquote(word string) string { return strings.Trim(word, "\"`") }

func goMembers(files Files) (dirs []string, err error) {
	work, err := decodeRoot(files, "go.work", decodeGoFile)
	for _, used := range work.uses {
		if dir := resolve(Root, used); files.has(path.Join(dir, "go.mod")) {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

func linkGo(files Files, dirs []string, to *links) error {
	manifests, err := decodeAll(files, dirs, "go.mod", decodeGoFile)
	if err != nil {
		return err
	}
	dirOf := map[string]string{}
	for dir, manifest := range manifests {
		dirOf[manifest.module] = dir
	}
	linkImport := func(from, imported string, how strength) {
		for ; imported != "." && imported != "/"; imported = path.Dir(imported) {
			if dir, found := dirOf[imported]; found {
				to.add(from, dir, how)
				return
			}
		}
	}
	for from, manifest := range manifests {
		for _, required := range manifest.requires {
			if dir, found := dirOf[required]; found {
				to.add(from, dir, needs)
			}
		}
		for _, tool := range manifest.tools {
			linkImport(from, tool, prefers)
		}
		for _, replacement := range manifest.replacements {
			// Projects list every sibling here, used or not. A member's use shows in a require or an import.
			if dir := resolve(from, replacement); manifests[dir] == nil {
				to.add(from, dir, reads)
			}
		}
	}
	if len(manifests) < 2 {
		return nil
	}
	// Within a workspace a module may import another that its go.mod never mentions.
	moduleOf := func(name string) string { return to.workspace.owner(path.Dir(name)) }
	sources := slices.DeleteFunc(slices.Clone(files.Paths), func(name string) bool {
		return !strings.HasSuffix(name, ".go") || strings.Contains("/"+name, "/testdata/") ||
			strings.HasPrefix(name, "vendor/") || manifests[moduleOf(name)] == nil
	})
	return files.Read(sources, func(name string, content []byte) {
		for _, imported := range importsOf(content) {
			linkImport(moduleOf(name), imported, prefers)
		}
	})
}

// importsOf takes the strings that come before a file's first declaration, which
// can only be imports. The parser would say the same, and add 300 KB to each tool.
func importsOf(source []byte) (imports []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		switch _, kind, literal := s.Scan(); kind {
		case token.STRING:
			imports = append(imports, unquote(literal))
		case token.EOF, token.CONST, token.FUNC, token.TYPE, token.VAR:
			return imports
		}
	}
}
