// Package importer turns other tools' configs into jobs and hooks. Whatever it
// does not carry over it names, with the reason.
package importer

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/document"
)

// The tools that are imported from.
const (
	turbo      = "turbo"
	lefthook   = "lefthook"
	lintStaged = "lint-staged"
	preCommit  = "pre-commit"
	husky      = "husky"
	simpleGit  = "simple-git-hooks"
)

// An Import is what one file gave.
type Import struct {
	// Tool is the one that reads Path.
	Tool, Path string
	Jobs       []detect.Job
	Hooks      []config.Hook
	Omitted    []detect.Omission
	// Remark goes on from a comment above the jobs.
	Remark string
	// Flaw is set, and the lists are empty, if the file could not be read.
	Flaw *document.Flaw

	tree detect.Tree
	// fixers has, for each job that may rewrite files, whether the tool staged its fixes.
	fixers map[string]bool
	// hasLintStaged says that its jobs are imported, so that a call of it has nothing left to do.
	hasLintStaged bool
	// calledTasks are those that a hook or CI has turbo run.
	calledTasks []string
}

// A source is a tool's config files, the one that it prefers first.
type source struct {
	tool  string
	files func(detect.Tree) []string
	read  func(*Import) error
}

// Read imports from every file that the tree has. present are the jobs that the project has anyway.
func Read(tree detect.Tree, present []detect.Job) (imports []*Import) {
	for _, from := range []source{
		{lintStaged, lintStagedFiles, readLintStaged}, {lefthook, lefthookFiles, readLefthook},
		{preCommit, preCommitFiles, readPreCommit}, {husky, huskyFiles, readHusky},
		{simpleGit, simpleGitFiles, readSimpleGitHooks}, {turbo, turboFiles, readTurbo},
	} {
		for _, name := range from.files(tree) {
			im := &Import{Tool: from.tool, Path: name, tree: tree, fixers: map[string]bool{}}
			im.learnFrom(imports, present)
			if why := im.whyUnread(imports); why != "" {
				im.omit("the whole file", "%s", why)
			} else if err := from.read(im); err != nil {
				im.Jobs, im.Hooks, im.Omitted, im.Flaw = nil, nil, nil, document.FlawOf(err)
			}
			imports = append(imports, im)
		}
	}
	return imports
}

// ManagesHooks reports whether the file gave anything that a Git hook ran.
func (im *Import) ManagesHooks() bool { return im.Tool != turbo && len(im.Jobs)+len(im.Hooks) > 0 }

func (im *Import) learnFrom(earlier []*Import, present []detect.Job) {
	jobs := slices.Clone(present)
	for _, other := range earlier {
		jobs = append(jobs, other.Jobs...)
		if other.Tool == lintStaged && len(other.Jobs) > 0 {
			im.hasLintStaged = true
		}
	}
	if im.Tool != turbo {
		return
	}
	for _, job := range jobs {
		im.calledTasks = append(im.calledTasks, im.tree.TraitsOf(job).TurboTasks...)
	}
}

func (im *Import) whyUnread(earlier []*Import) string {
	isBeside := func(other *Import) bool {
		isRival := other.Tool == im.Tool && isData(other.Path)
		return isRival && path.Dir(other.Path) == path.Dir(im.Path)
	}
	switch {
	case im.Tool == husky:
		return ""
	case im.Tool == preCommit && strings.Contains(im.Path, "/"):
		return "only the config at the root is read"
	case !isData(im.Path) && im.objectLiteral() == nil:
		return "only JSON, YAML and a plain object of JavaScript are read"
	case slices.ContainsFunc(earlier, isBeside), strings.Contains(path.Base(im.Path), "-local."):
		return "only the main config is read"
	}
	return ""
}

func isData(name string) bool {
	return slices.Contains([]string{".json", ".jsonc", ".yml", ".yaml", ".lintstagedrc"}, path.Ext(name))
}

// parse reads the file.
func (im *Import) parse() (*yaml.Node, error) {
	if object := im.objectLiteral(); object != nil {
		return object, nil
	}
	content, _ := im.tree.Files(im.Path)
	return document.Parse(im.Path, content)
}

// objectLiteral reads a module that only exports an object of strings and lists, which is YAML too.
// It is nil for any other file.
func (im *Import) objectLiteral() *yaml.Node {
	content, _ := im.tree.Files(im.Path)
	if isData(im.Path) || len(content) > document.MaxBytes {
		return nil
	}
	source := regexp.MustCompile(`(?ms)^\s*(//[^\n]*|/\*.*?\*/)`).ReplaceAll(document.PlainText(content), nil)
	match := regexp.MustCompile(`^\s*(?:export default|module\.exports\s*=)\s*(\{[^\\]*\});?\s*$`).FindSubmatch(source)
	if match == nil {
		return nil
	}
	object, err := document.Parse("object.yml", match[1])
	if err != nil {
		return nil
	}
	for key, value := range document.Pairs(object) {
		isCode := func(item *yaml.Node) bool { return item.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0 }
		items := document.Items(value)
		isPlain := items != nil && !slices.ContainsFunc(items, isCode)
		if !isPlain || strings.Contains(key, "//") {
			return nil
		}
	}
	return object
}

// named lists the tree's files whose names match, those at the root first.
func named(tree detect.Tree, globs ...string) (found []string) {
	isSample := func(part string) bool {
		return slices.Contains([]string{"testdata", "fixtures", "__fixtures__", "examples", "vendor"}, part)
	}
	for _, name := range tree.Paths() {
		matches := func(glob string) bool {
			matches, _ := path.Match(glob, path.Base(name))
			return matches
		}
		if slices.ContainsFunc(globs, matches) && !slices.ContainsFunc(strings.Split(name, "/"), isSample) {
			found = append(found, name)
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return found
}

func (im *Import) omit(name, format string, args ...any) {
	omission := detect.Omission{Path: im.Path, Name: name, Reason: fmt.Sprintf(format, args...)}
	if !slices.Contains(im.Omitted, omission) {
		im.Omitted = append(im.Omitted, omission)
	}
}

// settings are the keys of a table that its struct has no field for.
type settings map[string]yaml.Node

// omitSettings names each key but the harmless ones, which only say how the tool looks or installs.
func (im *Import) omitSettings(of string, other settings, harmless string) {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(other)), func(key string) bool {
		return key == "$schema" || slices.Contains(strings.Fields(harmless), key)
	})
	if len(keys) > 0 {
		im.omit(strings.TrimPrefix(of+": ", ": ")+strings.Join(keys, ", "), "the gate has no such setting")
	}
}

// programOf names a command by the first word that is no runner, variable or flag.
func programOf(command string) string {
	runners := strings.Fields(`npx npm pnpm pnpx yarn bun bunx uv uvx poetry bundle exec run dlx make go cargo node
		bash sh ! set +e`)
	for word := range strings.FieldsSeq(command) {
		isOption := strings.Contains(word, "=") || strings.HasPrefix(word, "-")
		if !isOption && !slices.Contains(runners, word) {
			return path.Base(word)
		}
	}
	return ""
}
