// Package importer turns other tools' configs into jobs. Whatever it does not
// carry over it names, with the reason.
package importer

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/base/placeholder"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// An Import is what one file gave.
type Import struct {
	// Tool is the one that reads Path.
	Tool, Path string
	Jobs       []detect.Job
	Omitted    []detect.Omission
	// Remark goes on from a comment above the jobs.
	Remark string
	// Flaw is set, and the lists are empty, if the file could not be read.
	Flaw *Flaw

	tree detect.Tree
	// calledHooks are the ids of those that the job which calls pre-commit runs.
	calledHooks []string
	// turboTasks has, for each command that only has turbo run an imported task, that task.
	turboTasks map[string]string
}

// Read imports from every file that the tree has.
func Read(tree detect.Tree) (imports []*Import) {
	turboTasks := map[string]string{}
	for _, tool := range []struct {
		name  string
		files func(detect.Tree) []string
		read  func(*Import, *yaml.Node) error
	}{
		{"turbo", turboFiles, readTurbo}, {"lefthook", lefthookFiles, readLefthook},
		{"lint-staged", lintStagedFiles, readLintStaged}, {"pre-commit", preCommitFiles, readPreCommit},
	} {
		isRead := false
		for _, name := range tool.files(tree) {
			im := &Import{Tool: tool.name, Path: name, tree: tree, turboTasks: turboTasks}
			switch imports = append(imports, im); {
			case strings.Contains(strings.TrimPrefix(name, ".config/"), "/"):
				im.omit("the whole file", "only the config at the root is read")
			case !isData(name):
				im.omit("the whole file", "only JSON and YAML are read")
			case isRead || strings.Contains(name, "-local."):
				im.omit("the whole file", "only the main config is read")
			default:
				isRead = true
				if im.Flaw = im.readWith(tool.read); im.Flaw != nil {
					im.Jobs, im.Omitted = nil, nil
				}
			}
		}
	}
	return imports
}

// named lists the tree's files whose names match, those at the root first.
func named(tree detect.Tree, globs ...string) (found []string) {
	for _, name := range tree.Paths() {
		isSample := slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
			return slices.Contains([]string{"testdata", "fixtures", "__fixtures__", "examples", "vendor"}, part)
		})
		if !isSample && slices.ContainsFunc(globs, func(glob string) bool {
			matches, _ := path.Match(glob, path.Base(name))
			return matches
		}) {
			found = append(found, name)
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return found
}

func (im *Import) omit(name, format string, args ...any) {
	im.Omitted = append(im.Omitted, detect.Omission{Path: im.Path, Name: name, Reason: fmt.Sprintf(format, args...)})
}

// settings are the keys of a table that its struct has no field for.
type settings map[string]yaml.Node

func (im *Import) omitSettings(of string, other settings) {
	delete(other, "$schema")
	if len(other) > 0 {
		im.omit(strings.TrimPrefix(of+": ", ": ")+strings.Join(slices.Sorted(maps.Keys(other)), ", "), "the gate has no such setting")
	}
}

// add takes a job in, unless it would misbehave as one.
func (im *Import) add(name string, job detect.Job) bool {
	runs := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(job.Run, word) })
	}
	switch err := placeholder.Files.Check(job.Run); {
	case strings.TrimSpace(job.Run) == "":
		im.omit(name, "it has no command")
	case runs("git discern", "git-discern"):
		im.omit(name, "it runs git discern itself")
	case runs("git add", "git stash", "git commit", "git update-index"):
		im.omit(name, "it changes the index, which a job may not")
	case runs("--staged", "--cached", "lint-staged"):
		im.omit(name, "it looks only at what is staged, so it would check nothing of a commit")
	case im.Tool != "turbo" && job.Dir == "" && im.turboTasks[job.Run] != "":
		im.omit(name, "it only has turbo run %s, which is imported", im.turboTasks[job.Run])
	case err != nil:
		im.omit(name, "%v", err)
	default:
		job.Name = text.Label(job.Name, im.Tool)
		im.Jobs = detect.Join(im.Jobs, []detect.Job{job}, im.Tool)
		return true
	}
	return false
}

// stageOf is that of a command which runs before a commit.
func stageOf(name, command string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	isNamedFixer := !slices.Contains(words, "check") && !strings.Contains(command, "check") &&
		slices.ContainsFunc(words, func(word string) bool { return word == "fix" || word == "format" || word == "fmt" })
	if isNamedFixer || detect.Rewrites(command) {
		return detect.Fix
	}
	return detect.Check
}

// programOf names a command by the first word that is no runner, variable or flag.
func programOf(command string) string {
	runners := strings.Fields("npx npm pnpm pnpx yarn bun bunx uv uvx poetry bundle exec run dlx make go cargo node bash sh")
	for word := range strings.FieldsSeq(command) {
		if !slices.Contains(runners, word) && !strings.Contains(word, "=") && !strings.HasPrefix(word, "-") {
			return path.Base(word)
		}
	}
	return ""
}
