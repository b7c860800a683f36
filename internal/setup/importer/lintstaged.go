package importer

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/document"
)

const packageJSON = "package.json"

// configured lists a tool's own files, and each package.json that has a table of its name.
func configured(tree detect.Tree, tool string, globs ...string) []string {
	// A dependency of that name has a string for its value.
	table := regexp.MustCompile(`"` + tool + `"\s*:\s*\{`)
	return slices.DeleteFunc(named(tree, append(globs, packageJSON)...), func(name string) bool {
		content, _ := tree.Files(name)
		return path.Base(name) == packageJSON && !table.Match(document.PlainText(content))
	})
}

// parseOwn reads the file, or the tool's table in a package.json.
func (im *Import) parseOwn() (*yaml.Node, error) {
	root, err := im.parse()
	if err == nil && path.Base(im.Path) == packageJSON {
		return document.Find(root, im.Tool), nil
	}
	return root, err
}

func lintStagedFiles(tree detect.Tree) []string {
	return configured(tree, lintStaged, ".lintstagedrc", ".lintstagedrc.*", "lint-staged.config.*")
}

func readLintStaged(im *Import) error {
	root, err := im.parseOwn()
	if err != nil {
		return err
	}
	var steps []*step
	for glob, value := range document.Pairs(root) {
		var commands document.Words
		if err := value.Decode(&commands); err != nil {
			return err
		}
		commands = slices.DeleteFunc(commands, func(command string) bool { return command == "git add" })
		files, ok := im.lintStagedPatterns(glob)
		switch {
		case !ok:
			im.omit(glob, noSuchPattern)
		case len(commands) == 0:
			im.omit(glob, "it has no command")
		default:
			steps = append(steps, im.lintStagedSteps(glob, files, commands)...)
		}
	}
	im.place(atCommit, steps)
	return nil
}

// lintStagedPatterns leaves out the folders that have a config of their own, since a file goes by the nearest.
func (im *Import) lintStagedPatterns(glob string) ([]string, bool) {
	files, ok := fromMicromatch(glob)
	if !ok {
		return nil, false
	}
	if strings.Contains(glob, "+(") {
		im.omit(glob+": +(…)", "the job takes what stands in the group once, and not repeated")
	}
	dir := path.Dir(im.Path)
	files = detect.Within(dir, files)
	for _, other := range lintStagedFiles(im.tree) {
		below := path.Dir(other)
		isWithin := dir == "." || strings.HasPrefix(below, dir+"/")
		if isWithin && below != dir {
			files = append(files, "!"+pattern.Literal(below)+"/**")
		}
	}
	return exactly(im.tree, unique(files))
}

func (im *Import) lintStagedSteps(glob string, files, commands []string) (steps []*step) {
	for _, command := range commands {
		s := &step{label: glob + ": " + command, suffix: text.Label(path.Ext(files[0]), ""), stagesFixes: true}
		s.job = detect.Job{Name: programOf(command), Files: files, Run: asShell(command)}
		if dir := path.Dir(im.Path); dir != "." {
			s.job.Dir = dir
		}
		if strings.Contains(s.job.Run, " && ") {
			im.omit(s.label+": &&", "lint-staged hands that to the program, and the job takes it for the shell's")
		}
		// lint-staged stages whatever a command changes.
		s.mayFix = !im.tree.TraitsOf(s.job).OnlyReads
		steps = append(steps, s)
	}
	return inSequence(steps)
}

// asShell does what lint-staged does with a command: it expands nothing, and puts the files last.
func asShell(command string) string {
	args := splitArguments(command)
	if len(args) == 0 {
		return ""
	}
	// Whoever wrote && meant it for a shell.
	return strings.ReplaceAll(text.ShellWords(args), " '&&' ", " && ") + " {files}"
}

// splitArguments splits at spaces that are outside quotes.
func splitArguments(command string) []string {
	quoted := regexp.MustCompile(`"[^"]*"|'[^']*'`)
	return mapped(regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`).FindAllString(command, -1), func(word string) string {
		return quoted.ReplaceAllStringFunc(word, func(part string) string { return part[1 : len(part)-1] })
	})
}

// fromMicromatch takes lint-staged's patterns, in which a name with no slash is at any depth.
func fromMicromatch(glob string) ([]string, bool) {
	if match := regexp.MustCompile(`^([^()]*)!\(([^()]*)\)([^()!]*)$`).FindStringSubmatch(glob); match != nil {
		return fromNegatedGroup(match[1], match[2], match[3])
	}
	if rest, isNegated := strings.CutPrefix(glob, "!"); isNegated {
		but, ok := fromMicromatch(rest)
		return append([]string{"*"}, mapped(but, negated)...), ok && !strings.Contains(rest, "!")
	}
	globs, ok := expand(glob)
	if strings.Contains(glob, "/") {
		globs = mapped(globs, anchored)
	}
	namesNoFile := glob == "" || strings.HasSuffix(glob, "/")
	if namesNoFile || strings.Contains(glob, "../") {
		return nil, false
	}
	return globs, ok
}

// fromNegatedGroup takes BEFORE!(GROUP)AFTER. Micromatch looks only at how a name
// begins there, unless the group ends the pattern or comes before a plain extension.
func fromNegatedGroup(before, group, after string) ([]string, bool) {
	isBeforeExtension := strings.Contains(group, "*") && regexp.MustCompile(`^\.[^\\/.]+$`).MatchString(after)
	isWhole := after == "" || isBeforeExtension
	rest := after
	if !isWhole {
		rest = "*" + after
	}
	if strings.Contains(group, "/") || strings.Contains(path.Base("/"+before+"x"), "*") {
		return nil, false
	}
	all, okAll := fromMicromatch(before + "*" + after)
	but, okBut := fromMicromatch(before + "@(" + group + ")" + rest)
	return append(all, mapped(but, negated)...), okAll && okBut
}
