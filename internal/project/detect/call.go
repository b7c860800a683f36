package detect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/ci"
)

// A call is a command that is no script or target of the project's, in a form that can be compared.
type call struct {
	checker
	command
	dir string
	// origin is the script that holds it, and variables are those that its statement reads.
	origin    string
	variables []string
	// operands are the paths that it judges. There are none if it judges all.
	operands []string
	// named are those paths as they were given.
	named []string
	// options and filters are sorted, and spelled NAME=VALUE.
	options, filters []string
	// condition is the statement through which it may not run, or its failure may not count.
	condition string
	// gathers says that it also runs the tests of the packages below its folder.
	gathers bool
	// isInFile says that it stands in a script file, and isInHook in a package's pre or post script.
	isInFile, isInHook bool
}

func program(words []string) string {
	name := path.Base(words[0])
	if at := strings.LastIndex(name, "@"); at > 0 {
		name = name[:at] // As in `npx prettier@3`.
	}
	return name
}

const (
	// utilities can check something, but the same words mean another check in another script.
	utilities = "test [ grep egrep diff cmp exit false true wc sed awk find xargs sort uniq head tail cut tr read"
	// inertPrograms check nothing.
	inertPrograms = `echo printf : cd pushd popd mkdir cp mv rm rimraf shx ln touch chmod ls pwd cat env printenv which
		set unset source . sleep date tar unzip tee mktemp dirname basename uname trap wait tzutil nproc`
)

func (t Tree) callOf(c command, dir, origin string) *call {
	made := &call{command: c, dir: dir, origin: origin}
	words := c.words
	if len(words) > 1 && strings.HasPrefix(words[1], "+") {
		words = slices.Delete(slices.Clone(words), 1, 2) // As in `cargo +nightly`.
	}
	var spelled int
	made.checker, spelled = checkerOf(words)
	switch {
	case spelled > 0:
		t.sortArguments(made, words[spelled:])
	case isAmong(program(words), inertPrograms), readiesTools(words):
		made.role, made.tool = plumbing, origin+": "+strings.Join(words, " ")
	case isAmong(program(words), utilities), hasAny(words, "-e -c --eval"):
		made.tool = origin + ": " + strings.Join(words, " ")
	default:
		first := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") })
		if first < 0 {
			first = len(words)
		}
		made.tool = strings.TrimPrefix(strings.Join(words[:first], " "), "./")
		made.options = slices.DeleteFunc(slices.Clone(words[first:]), func(word string) bool { return word == "--" })
	}
	return made
}

// sortArguments tells a checker's operands from its options and their values.
func (t Tree) sortArguments(c *call, args []string) {
	var options []string
	takesValue := false
	for _, arg := range args {
		last := len(options) - 1
		switch {
		case strings.HasPrefix(arg, "-"):
			options, takesValue = append(options, arg), arg != "--" && !strings.Contains(arg, "=")
			continue
		case takesValue && c.isValue(options[last], arg, t):
			options[last] += "=" + arg
		case c.tool != jvmTests:
			c.named = append(c.named, arg)
			c.operands = append(c.operands, strings.TrimPrefix(path.Clean(arg), "./"))
		case !isAmong(arg, "clean test verify package install check build"):
			options = append(options, arg)
		}
		takesValue = false
	}
	if strings.HasPrefix(program(c.words), "gradle") {
		options = append(options, "gradle") // Beside Maven it runs the same tests, but is another build.
	}
	slices.Sort(options)
	for _, option := range options {
		switch name := optionName(option); {
		case isAmong(name, c.selectors):
			c.tool += " " + option
		case isAmong(name, neutralOptions), isAmong(name, reportOptions), c.isNeutral(option):
		case c.role == suite && c.isFilter(option):
			c.filters = append(c.filters, option)
		default:
			c.options = append(c.options, option)
		}
	}
	if t.namesAll(c) {
		c.operands, c.gathers = nil, t.sub(c.dir).gathers(c.tool)
	}
}

// gathers reports whether a test runner has a config that takes in the packages, or none that keeps them out.
func (t Tree) gathers(tool string) bool {
	name, _, _ := strings.Cut(tool, " ")
	if !isAmong(tool, "jest") && tool != "vitest run" {
		return false
	}
	configs := slices.Concat(t.below(name+".config."), t.below("vite.config."))
	if len(t.below("vitest.workspace.")) > 0 || t.mention("projects", configs...) {
		return true
	}
	return len(configs) == 0 && !t.mention(`"jest": {`, packageJSON)
}

func (c *call) isValue(option, word string, t Tree) bool {
	switch {
	case c.isNeutral(option), isAmong(option, "-v -B -ntp -race --check --write -w -l --fix"):
		return false
	case isAmong(option, valueOptions), isAmong(option, filterOptions):
		return !strings.Contains(word, "...")
	case c.tool == jvmTests:
		return option == "-x"
	}
	return !strings.ContainsAny(word, "*/{$") && !t.has(path.Join(c.dir, word))
}

// isNeutral knows the options that mean something else to other tools.
func (c *call) isNeutral(option string) bool {
	neutral := map[string]string{
		"prettier": "-c -u", "pytest": "-p=no:cacheprovider", "go build": "-o=/dev/null", "cargo fmt": "--all",
	}
	return isAmong(option, neutral[c.tool])
}

func (c *call) isFilter(option string) bool {
	choosesCrate := c.tool == "cargo test" && optionName(option) == "-p"
	if choosesCrate || option == "-x=test" {
		return true
	}
	return isAmong(optionName(option), filterOptions)
}

// testFiles are the patterns of the files in which a tool finds its tests.
var testFiles = map[string][]string{"go test": {"*_test.go"}, "pytest": {"test_*.py", "*_test.py"}}

// namesAll reports whether a call's operands leave out nothing that it would judge.
func (t Tree) namesAll(c *call) bool {
	isGo := strings.HasPrefix(c.tool, "go ")
	if !isGo && len(c.operands) == 0 {
		return true
	}
	for _, operand := range c.operands {
		isComputed := strings.Contains(operand, "$(")
		if isComputed || isAmong(operand, "... all *") {
			return true
		}
		if !isGo && operand == "." {
			return true
		}
	}
	if len(c.operands) == 0 {
		c.operands = []string{"."}
	}
	tests := pattern.Compile(testFiles[c.tool]).Filter(t.sub(c.dir).Paths())
	for _, file := range tests {
		isNamed := func(operand string) bool {
			folder, isRecursive := strings.CutSuffix(operand, "/...")
			if isGo && !isRecursive {
				return path.Dir(file) == operand
			}
			return strings.HasPrefix(file, folder+"/")
		}
		if !slices.ContainsFunc(c.operands, isNamed) {
			return false
		}
	}
	return len(tests) > 0
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}

// includes reports whether the call does a tool's work.
func (c *call) includes(tool string) bool {
	if c.tool == "biome check" || c.tool == "biome ci" {
		return strings.HasPrefix(tool, "biome ")
	}
	return c.tool == tool
}

// reaches reports whether c runs the same tool on all that other does, maybe with other options.
func (c *call) reaches(other *call) bool {
	switch {
	case c.dir != other.dir, !c.includes(other.tool):
		return false
	case c.condition != "" && c.condition != other.condition:
		return false
	case len(c.filters) > 0 && !slices.Equal(c.filters, other.filters):
		return false
	case len(c.operands) == 0:
		return true
	}
	return len(other.operands) > 0 && isSubset(other.operands, c.operands)
}

// covers reports whether other can find no fault that c would not.
func (c *call) covers(other *call) bool {
	if !c.reaches(other) || !isSubset(other.options, c.options) {
		return false
	}
	for _, option := range c.options {
		if !slices.Contains(other.options, option) && !isAmong(optionName(option), stricterOptions) {
			return false
		}
	}
	for name, value := range other.env {
		if c.env[name] != value && !isNeutralVariable(name) {
			return false
		}
	}
	return true
}

// repeats reports whether running both would build or test the same thing twice.
func (c *call) repeats(other *call) bool {
	switch {
	case c.covers(other):
		return true
	case c.tool == other.tool && c.dir != other.dir:
		return c.gathersAll()
	case c.role == unknownRole && c.origin != other.origin:
		return false
	case c.role == suite, c.role == builder:
		return c.reaches(other)
	}
	// One script with other arguments or variables is one check.
	isOneScript := c.origin != "" && c.origin == other.origin
	return isOneScript && c.reaches(other)
}

// gathersAll reports whether the call runs the tests of every package.
func (c *call) gathersAll() bool {
	if !c.gathers || c.dir != "." {
		return false
	}
	return c.condition == "" && c.filters == nil
}

// strictness counts what a call adds to a plain run.
func (c *call) strictness() (count int) {
	for _, option := range c.options {
		if isAmong(optionName(option), stricterOptions+" -tags") {
			count++
		}
	}
	return count
}

// isNeutralVariable knows those that set up CI's own machine, or only change how output looks.
func isNeutralVariable(name string) bool {
	const words = "color colors colour term token cache telemetry turbo nx docker runner husky lefthook"
	if strings.HasSuffix(name, "_VERSION") || strings.HasPrefix(name, "GIT_") {
		return true
	}
	return ci.NameHas(name, words) || isAmong(name, "CI PATH HOME GOBIN GOPATH GO111MODULE UV_PYTHON CARGO_HOME")
}

func withEnv(env map[string]string, more ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, table := range append([]map[string]string{env}, more...) {
		maps.Copy(all, table)
	}
	return all
}
