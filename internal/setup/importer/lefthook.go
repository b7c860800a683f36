package importer

import (
	"cmp"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/document"
)

func lefthookFiles(tree detect.Tree) []string {
	files := named(tree, "lefthook.*", ".lefthook.*", "lefthook-local.*", ".lefthook-local.*")
	return slices.DeleteFunc(files, func(name string) bool {
		if !slices.Contains([]string{".", ".config"}, path.Dir(name)) {
			return true
		}
		return !isData(name) && path.Ext(name) != ".toml"
	})
}

type lefthookConfig struct {
	SourceDir   string `yaml:"source_dir"`
	GlobMatcher string `yaml:"glob_matcher"`
	Templates   map[string]string
	Other       settings `yaml:",inline"`
}

const lefthookLooks = `colors output skip_output no_tty min_version assert_lefthook_installed no_auto_install lefthook
	follow fail_text`

// A lefthookEntry is a hook, a group, or one of their jobs, commands or scripts.
// Each hands its patterns, folder, tags and variables down.
type lefthookEntry struct {
	Name, Run, Script, Runner, Args, Root, Timeout string
	// Files is a command that lists them.
	Files               string
	Glob, Tags          document.Words
	Exclude, Skip, Only yaml.Node
	FileTypes           document.Words `yaml:"file_types"`
	ExcludeTags         document.Words `yaml:"exclude_tags"`
	Env                 map[string]string
	Priority            int
	StageFixed          bool `yaml:"stage_fixed"`
	Interactive         bool
	UseStdin            bool `yaml:"use_stdin"`
	Parallel, Piped     bool

	Group             *lefthookEntry
	Jobs              []lefthookEntry
	Commands, Scripts map[string]lefthookEntry
	Other             settings `yaml:",inline"`

	excluded []yaml.Node
}

// children come in the order in which lefthook runs them.
func (e lefthookEntry) children() []lefthookEntry {
	all := slices.Clone(e.Jobs)
	if e.Group != nil {
		all = append(all, *e.Group)
	}
	scripts := inLefthookOrder(e.Scripts)
	for i := range scripts {
		scripts[i].Script = scripts[i].Name
	}
	return slices.Concat(all, inLefthookOrder(e.Commands), scripts)
}

// inLefthookOrder sorts by priority, then by the number that a name begins with, then by name.
func inLefthookOrder(table map[string]lefthookEntry) (entries []lefthookEntry) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		entry := table[name]
		entry.Name = name
		entries = append(entries, entry)
	}
	number := func(e lefthookEntry) int {
		n, err := strconv.Atoi(e.Name[:len(e.Name)-len(strings.TrimLeft(e.Name, "0123456789"))])
		if err != nil {
			return math.MaxInt
		}
		return n
	}
	slices.SortStableFunc(entries, func(a, b lefthookEntry) int {
		byPriority := cmp.Compare(cmp.Or(a.Priority, math.MaxInt), cmp.Or(b.Priority, math.MaxInt))
		return cmp.Or(byPriority, cmp.Compare(number(a), number(b)))
	})
	return entries
}

func (e lefthookEntry) title() string { return cmp.Or(e.Name, e.Script, programOf(e.Run)) }

// under gives an entry what its parent hands down.
func (e lefthookEntry) under(parent lefthookEntry) lefthookEntry {
	e.Glob, e.FileTypes = slices.Concat(parent.Glob, e.Glob), slices.Concat(parent.FileTypes, e.FileTypes)
	e.Tags, e.ExcludeTags, e.excluded = slices.Concat(parent.Tags, e.Tags), parent.ExcludeTags, parent.excluded
	e.Root, e.Files = cmp.Or(e.Root, parent.Root), cmp.Or(e.Files, parent.Files)
	own := e.Env
	e.Env = map[string]string{}
	maps.Copy(e.Env, parent.Env)
	maps.Copy(e.Env, own)
	return e
}

type lefthookReader struct {
	*Import
	config lefthookConfig
	hook   string
	steps  []*step
}

func readLefthook(im *Import) error {
	r := &lefthookReader{Import: im}
	root, err := im.parse()
	if err != nil {
		return err
	}
	if err := root.Decode(&r.config); err != nil {
		return err
	}
	// The commit's steps come first, so that they are the ones to stay where the push repeats them.
	for _, name := range unique(append([]string{atCommit}, config.HookNames()...)) {
		node, isSet := r.config.Other[name]
		if !isSet {
			continue
		}
		var hook lefthookEntry
		if err := node.Decode(&hook); err != nil {
			return err
		}
		delete(r.config.Other, name)
		r.hook, r.steps = name, nil
		r.read(name, hook, nil)
		im.place(name, r.steps)
	}
	for _, key := range []string{"extends", "remotes"} {
		if _, isSet := r.config.Other[key]; isSet {
			im.omit(key, "the configs that it names are not read")
			delete(r.config.Other, key)
		}
	}
	im.omitSettings("", r.config.Other, lefthookLooks)
	return nil
}

// read gathers an entry's steps, which begin after some others. It returns those that it ends with.
func (r *lefthookReader) read(label string, e lefthookEntry, after []*step) []*step {
	if why := e.whyOff(); why != "" {
		r.omit(label, "%s", why)
		return after
	}
	if !e.Skip.IsZero() && e.Skip.Value != "false" {
		r.omit(label+": skip", "it now runs whatever Git is doing")
	}
	if !e.Exclude.IsZero() {
		e.excluded = append(slices.Clone(e.excluded), e.Exclude)
	}
	r.omitSettings(label, e.Other, lefthookLooks)
	children := e.children()
	if len(children) == 0 && label != r.hook {
		s, problem := r.step(label, e)
		if problem != "" {
			r.omit(label, "%s", problem)
			return after
		}
		s.after, r.steps = after, append(r.steps, s)
		return []*step{s}
	}
	var ends []*step
	for _, child := range children {
		last := r.read(strings.TrimSpace(label+" "+child.title()), child.under(e), after)
		if e.Parallel {
			ends = append(ends, last...)
		} else {
			ends, after = last, last
		}
	}
	return unique(ends)
}

func (e lefthookEntry) whyOff() string {
	isExcluded := func(tag string) bool { return tag == e.Name || slices.Contains(e.Tags, tag) }
	switch {
	case e.Skip.Value == "true", slices.ContainsFunc(e.ExcludeTags, isExcluded):
		return "it is turned off"
	case !e.Only.IsZero() && e.Only.Value != "true":
		return "it runs only under a condition, and a job has none"
	}
	return ""
}

// step returns, for an entry that cannot be one, the reason.
func (r *lefthookReader) step(label string, e lefthookEntry) (s *step, problem string) {
	command := r.command(e)
	s = &step{label: label}
	if e.Interactive || e.UseStdin {
		s.needsHook = "it reads input"
	}
	s.job = detect.Job{Name: cmp.Or(e.title(), programOf(command)), Timeout: e.Timeout}
	if e.Files != "" && strings.Contains(command, "{files}") {
		return nil, "its files come from a command"
	}
	if e.Files != "" {
		r.omit(label+": files", "it now runs even if that command lists none")
	}
	if strings.Contains(command, "{all_files}") && r.hook == atCommit {
		r.omit(label+": {all_files}", "at a commit the job gets the staged files, and all of them before a push")
	}
	command = regexp.MustCompile(`\{(staged|push|all)_files\}`).ReplaceAllString(command, "{files}")
	// Staging what was fixed is the work of gate.stage_fixes.
	fixing := strings.TrimSpace(regexp.MustCompile(`(?m)(&&|;|^)[ \t]*git add [^;&|\n]*$`).ReplaceAllString(command, ""))
	stages := e.StageFixed || fixing != command
	if stages && r.hook == atCommit {
		command, s.mayFix, s.stagesFixes = fixing, true, true
	}
	s.job.Run, s.job.Env = withVariables(withLastStatus(command), e.Env)
	if dir := path.Clean(strings.Trim(e.Root, "/")); dir != "." {
		s.job.Dir = dir
	}
	if !filepath.IsLocal(cmp.Or(s.job.Dir, ".")) {
		return nil, "its root is outside the repository"
	}
	if len(e.FileTypes) > 0 {
		mayWrite := s.mayFix || !r.tree.TraitsOf(s.job).OnlyReads
		if mayWrite || len(e.Glob) == 0 {
			return nil, "its files are chosen by file_types, which no pattern can do"
		}
		r.omit(label+": file_types", "the job goes by its glob alone")
	}
	if len(e.Glob) > 0 || strings.Contains(command, "{files}") {
		var ok bool
		if s.job.Files, ok = r.files(label, e, s.job.Dir); !ok {
			return nil, noSuchPattern
		}
	}
	return s, ""
}

// command has lefthook's templates filled in, but for those of files.
func (r *lefthookReader) command(e lefthookEntry) string {
	command := e.Run + " " + e.Args
	if e.Script != "" {
		script := path.Join(cmp.Or(r.config.SourceDir, ".lefthook"), r.hook, e.Script)
		command = e.Runner + ` "$DISCERN_ROOT"/` + text.ShellQuote(script) + " " + e.Args
		source, _ := r.tree.Files(script)
		isGateHook := r.hook == atCommit || r.hook == atPush
		readsArguments := r.hook == atPush && regexp.MustCompile(`\$\{?[12@*]`).Match(source)
		if getsArguments := readsArguments || !isGateHook; getsArguments && e.Args == "" {
			command += "{0}"
		}
	}
	pairs := []string{"{lefthook_job_name}", text.ShellQuote(e.Name)}
	for name, value := range r.config.Templates {
		pairs = append(pairs, "{"+name+"}", value)
	}
	return withArguments(strings.TrimSpace(strings.NewReplacer(pairs...).Replace(command)))
}

// withArguments respells {0}, which is all of Git's arguments, and {1} and so on. lefthook puts
// their text there, so each variable is quoted to suit the quotes that it stands in.
func withArguments(command string) string {
	var out strings.Builder
	var quote byte
	for i := 0; i < len(command); i++ {
		c := command[i]
		if at := command[i:min(i+3, len(command))]; isArgument(at) && !strings.HasSuffix(command[:i], "$") {
			variable := "$" + strings.Replace(at[1:2], "0", "@", 1)
			out.WriteString(map[byte]string{0: `"` + variable + `"`, '"': variable, '\'': `'"` + variable + `"'`}[quote])
			i += 2
			continue
		}
		if c == quote {
			quote = 0
		} else if quote == 0 && strings.IndexByte(`"'`, c) >= 0 {
			quote = c
		}
		out.WriteByte(c)
	}
	return out.String()
}

func isArgument(text string) bool { return regexp.MustCompile(`^\{\d\}$`).MatchString(text) }

// withVariables leaves to the shell the values that name other variables, since lefthook expands those.
func withVariables(command string, variables map[string]string) (run string, env map[string]string) {
	var exports []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		if !strings.Contains(value, "$") {
			env = withEntry(env, name, value)
			continue
		}
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`").Replace(value)
		const dollar = "\x00"
		expanded := os.Expand(escaped, func(other string) string { return dollar + "{" + other + "}" })
		exports = append(exports, name+`="`+strings.NewReplacer("$", `\$`, dollar, "$").Replace(expanded)+`"`)
	}
	if exports == nil {
		return command, env
	}
	return "export " + strings.Join(exports, " ") + "; " + command, env
}

func withEntry(table map[string]string, key, value string) map[string]string {
	if table == nil {
		table = map[string]string{}
	}
	table[key] = value
	return table
}

// files follows lefthook, whose globs ignore case and whose exclusions do not.
func (r *lefthookReader) files(label string, e lefthookEntry, dir string) ([]string, bool) {
	files, ok := r.patterns(e.Glob)
	if len(e.Glob) == 0 {
		files = []string{"*"}
	}
	if ok && dir != "" {
		files, ok = within(dir, files)
	}
	if len(e.Glob) > 0 {
		files = mapped(files, r.ignoringCase)
	}
	for _, node := range e.excluded {
		globs := document.Texts(&node)
		but, isExact := r.patterns(globs)
		// Before lefthook 2, one string was a regular expression.
		if node.Kind == yaml.ScalarNode && strings.ContainsAny(node.Value, `^$\(|`) {
			but, isExact = fromRegexp(node.Value)
			r.omit(label+": exclude", "it is read as a regular expression, as before lefthook 2")
		}
		files, ok = append(files, mapped(but, negated)...), ok && isExact
	}
	if !ok {
		return nil, false
	}
	return exactly(r.tree, files)
}

// ignoringCase spares a pattern with no letter, and the very name of a file.
func (r *lefthookReader) ignoringCase(glob string) string {
	_, isFile := slices.BinarySearch(r.tree.Paths(), strings.TrimPrefix(glob, "/"))
	if isFile || strings.ToLower(glob) == strings.ToUpper(glob) {
		return glob
	}
	return detect.IgnoreCase + glob
}

func (r *lefthookReader) patterns(globs []string) (all []string, ok bool) {
	for _, glob := range globs {
		// To lefthook a parenthesis is just that, and no path begins with a slash or a dot.
		expanded, ok := expandBraces(glob)
		isDead := glob == "" || strings.HasPrefix(strings.TrimLeft(glob, "."), "/")
		if !ok || isDead {
			return nil, false
		}
		for _, each := range expanded {
			if r.config.GlobMatcher == "doublestar" {
				all = append(all, anchored(each))
			} else if spelled, ok := fromCrossing(each); ok {
				all = append(all, spelled...)
			} else {
				return nil, false
			}
		}
	}
	return unique(all), true
}
