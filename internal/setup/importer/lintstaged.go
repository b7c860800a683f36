package importer

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/detect"
)

const lintStagedKey = "lint-staged"

func lintStagedFiles(tree detect.Tree) []string {
	// A dependency of that name has a string for its value.
	configured := regexp.MustCompile(`"` + lintStagedKey + `"\s*:\s*\{`)
	return slices.DeleteFunc(named(tree, "package.json", ".lintstagedrc", ".lintstagedrc.*", "lint-staged.config.*"), func(name string) bool {
		content, _ := tree.Files(name)
		return path.Base(name) == "package.json" && !configured.Match(plainText(content))
	})
}

func readLintStaged(im *Import, root *yaml.Node) error {
	if im.Path == "package.json" {
		// Other keys may be doubled, as comments are, which decoding would refuse.
		table := &yaml.Node{Kind: yaml.MappingNode}
		for pair := range slices.Chunk(root.Content, 2) {
			if pair[0].Value == lintStagedKey {
				table = pair[1]
			}
		}
		root = table
	}
	node, _ := detect.ReadNode(im.tree)
	return entries(root, func(glob string, value *yaml.Node) error {
		var commands words
		if err := value.Decode(&commands); err != nil {
			return err
		}
		files, ok := fromMicromatch(glob)
		if !ok {
			im.omit(glob, "no .gitignore pattern selects the same files")
			return nil
		}
		if len(commands) == 0 {
			im.omit(glob, "it has no command")
		}
		// A check that comes before a fixer is still made, on the fixed files.
		for _, command := range commands {
			name := programOf(command)
			job := detect.Job{Name: name, Stage: stageOf(name, command), Files: files, Run: asShell(command)}
			if node.Root.Scripts.Rewrites(name) {
				job.Stage = detect.Fix
			}
			if same := slices.IndexFunc(im.Jobs, func(other detect.Job) bool { return other.Run == job.Run }); same >= 0 && same == len(im.Jobs)-1 && isPlain(files) {
				im.Jobs[same].Files = unique(slices.Concat(im.Jobs[same].Files, files))
			} else {
				im.add(glob+": "+command, job)
			}
		}
		return nil
	})
}

func isPlain(globs []string) bool {
	return !slices.ContainsFunc(globs, func(glob string) bool { return strings.HasPrefix(glob, "!") })
}

// asShell does what lint-staged does with a command: it expands nothing, puts the
// files last, and looks for the program among the installed packages first.
func asShell(command string) string {
	args := splitArguments(command)
	if len(args) == 0 {
		return ""
	}
	// Whoever wrote && meant it for a shell.
	line := strings.ReplaceAll(text.ShellWords(args), " '&&' ", " && ") + " {files}"
	isFound := strings.Contains(args[0], "/") || slices.Contains(strings.Fields("npm npx pnpm yarn bun bunx git"), args[0])
	switch {
	case slices.Contains(args, "&&"):
		return "export " + installedFirst + " && " + line
	case isFound:
		return line
	}
	return installedFirst + " " + line
}

const installedFirst = `PATH="$PWD/node_modules/.bin:$PATH"`

// splitArguments splits at spaces that are outside quotes.
func splitArguments(command string) []string {
	quoted := regexp.MustCompile(`"[^"]*"|'[^']*'`)
	return mapped(regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`).FindAllString(command, -1), func(word string) string {
		return quoted.ReplaceAllStringFunc(word, func(part string) string { return part[1 : len(part)-1] })
	})
}
