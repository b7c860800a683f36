package importer

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// A fileType is how pre-commit knows the files of a language.
type fileType struct {
	// extensions are the usual ones. others are the rare extensions, and whole names.
	extensions, others string
	// interpreter is in the first line of a script that has no extension.
	interpreter string
}

var fileTypes = map[string]fileType{
	"python":     {extensions: "py", interpreter: "python", others: "gyp gypi pyt pyw tac wsgi .pdbrc wscript"},
	"pyi":        {extensions: "pyi"},
	"jupyter":    {extensions: "ipynb"},
	"javascript": {extensions: "js mjs cjs", interpreter: "node"},
	"jsx":        {extensions: "jsx"},
	"ts":         {extensions: "ts"},
	"tsx":        {extensions: "tsx"},
	"vue":        {extensions: "vue"},
	"go":         {extensions: "go"},
	"rust":       {extensions: "rs"},
	"ruby": {extensions: "rb", interpreter: "ruby", others: `gemspec jbuilder rake Brewfile config.ru
		Fastfile Gemfile Rakefile Vagrantfile`},
	"java": {extensions: "java"},
	"json": {extensions: "json", others: `ejson geojson ipynb jsonld piskel xctestplan
		.babelrc .bowerrc .csslintrc .jshintrc .mention-bot Pipfile.lock`},
	"yaml": {extensions: "yaml yml", others: `eyaml yamlld .ansible-lint .clang-format
		.clang-tidy .salt-lint .yamllint`},
	"toml": {extensions: "toml", others: `Cargo.toml Cargo.lock Pipfile poetry.lock
		pyproject.toml uv.lock`},
	"markdown":  {extensions: "md markdown"},
	"css":       {extensions: "css"},
	"scss":      {extensions: "scss"},
	"html":      {extensions: "html htm", others: "xhtml"},
	"sql":       {extensions: "sql"},
	"proto":     {extensions: "proto"},
	"terraform": {extensions: "tf", others: "tfvars"},
}

// missesFiles reports whether the tree has a file of the hook's types that no usual extension selects.
func (im *Import) missesFiles(h preCommitHook) bool {
	if !h.takesFiles() {
		return false
	}
	for _, name := range h.typeNames() {
		if slices.ContainsFunc(im.tree.Paths(), func(file string) bool { return fileTypes[name].isRare(im, file) }) {
			return true
		}
	}
	return false
}

func (t fileType) isRare(im *Import, file string) bool {
	name := path.Base(file)
	extension := strings.TrimPrefix(path.Ext(name), ".")
	usual, others := strings.Fields(t.extensions), strings.Fields(t.others)
	switch lower := strings.ToLower(extension); {
	case slices.Contains(usual, extension):
		return false
	case slices.Contains(usual, lower), slices.Contains(others, lower), slices.Contains(others, name):
		return true
	case t.interpreter == "" || extension != "":
		return false
	}
	content, _ := im.tree.Files(file)
	first, _, _ := bytes.Cut(content, []byte("\n"))
	return bytes.HasPrefix(first, []byte("#!")) && bytes.Contains(first, []byte(t.interpreter))
}
