package detect

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

// A scriptCall is a package manager being asked to run a script.
type scriptCall struct {
	manager, name string
	// args are as they are written, and go after the script's text.
	args []string
	// skipsHooks leaves out the pre and post scripts.
	skipsHooks bool
}

// A fanOut is a call of scripts in the packages of a workspace.
type fanOut struct {
	// runner is the package manager, turbo or lerna.
	runner  string
	scripts []string
	args    []string
	// filters choose the packages, by name or by folder. With none, it is for all.
	filters []string
	dir     string
	env     map[string]string
}

// managerWork takes a command of npm, pnpm, Yarn or Bun.
func (t Tree) managerWork(c command, at site) *work {
	asked := scriptCall{manager: program(c.words)}
	var filters []string
	isRecursive, saysRun, nameAt := false, false, 0
	for i := 1; i < len(c.words); i++ {
		word := c.words[i]
		option, value, hasValue := strings.Cut(word, "=")
		takeValue := func() string {
			if !hasValue && i+1 < len(c.words) {
				i++
				return c.words[i]
			}
			return value
		}
		// Only npm reads options after the script's name.
		endsOptions := asked.manager != "npm" || word == "--"
		if nameAt > 0 && endsOptions {
			if word == "--" {
				i++
			}
			asked.args = append(asked.args, c.raw[i:]...)
			break
		}
		switch {
		case isAmong(option, "-C --dir --prefix --cwd"):
			at.dir = path.Join(at.dir, takeValue())
		case option == "-w" && asked.manager == "pnpm":
		case isAmong(option, "--filter -F -w --workspace workspace --include"):
			filters = append(filters, takeValue())
		case isAmong(word, "-r --recursive recursive --workspaces -ws --ws workspaces foreach"):
			isRecursive = true
		case word == "--ignore-scripts":
			asked.skipsHooks = true
		case strings.HasPrefix(word, "-"):
		case nameAt > 0:
			asked.args = append(asked.args, c.raw[i])
		case isAmong(word, "run run-script") && !saysRun:
			saysRun = true
		default:
			asked.name, nameAt = word, i
		}
	}
	if asked.name == "t" && !saysRun {
		asked.name = "test"
	}
	switch {
	case nameAt == 0:
		return nil
	case !saysRun && isBuiltIn(asked.manager, asked.name):
		return nil
	case isRecursive || filters != nil:
		f := fanOut{runner: asked.manager, scripts: []string{asked.name}, args: asked.args, filters: filters}
		return t.fanOutWork(f, at)
	}
	if w := t.packageScriptWork(asked, at); w != nil {
		return w
	}
	if asked.manager == "npm" || t.scriptFileOf(c, at.dir) != "" {
		return nil
	}
	// The others run an installed program of that name.
	return t.commandWork(c.from(nameAt), at)
}

// isBuiltIn reports whether a word is a command of the package manager itself, and so no script.
func isBuiltIn(manager, word string) bool {
	switch manager {
	case "npm":
		return !isAmong(word, "test start")
	case "bun":
		if isAmong(word, "test build") {
			return true
		}
	}
	return isAmong(word, installers[manager]+" publish pack audit outdated dedupe version deploy remove update npm")
}

// packageScriptWork returns nil if the package at the site has no such script.
func (t Tree) packageScriptWork(asked scriptCall, at site) *work {
	scripts := t.packageAt(at.dir).Scripts
	names := scripts.matching(asked.name)
	if len(names) == 0 {
		return nil
	}
	if names[0] != asked.name {
		all := &work{isChain: true}
		for _, name := range names {
			asked.name = name
			all.parts = append(all.parts, t.packageScriptWork(asked, at))
		}
		return all
	}
	w := &work{script: asked.name, text: asked.manager + " run " + text.ShellQuote(asked.name), isChain: true}
	for _, name := range []string{"pre" + asked.name, asked.name, "post" + asked.name} {
		inner, isNew := at.enter(path.Join(at.dir, packageJSON) + " " + name)
		switch {
		case !isNew, scripts[name] == "":
		case name == asked.name:
			script := strings.Join(append([]string{scripts[name]}, asked.args...), " ")
			w.parts = append(w.parts, t.scriptWork(script, inner, false))
		case !asked.skipsHooks:
			inner.isInHook = true
			w.parts = append(w.parts, t.scriptWork(scripts[name], inner, false))
		}
	}
	return w
}

// matching takes a name, a pattern of npm-run-all, or one of pnpm's /expressions/.
func (s Scripts) matching(word string) (names []string) {
	expression, isExpression := strings.CutPrefix(word, "/")
	switch {
	case s[word] != "":
		return []string{word}
	case isExpression && strings.HasSuffix(expression, "/"):
		expression = strings.TrimSuffix(expression, "/")
	case strings.Contains(word, "*"):
		expression = "^" + strings.NewReplacer(`\*\*`, ".*", `\*`, "[^:]*").Replace(regexp.QuoteMeta(word)) + "$"
	default:
		return nil
	}
	matcher, err := regexp.Compile(expression)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool {
		return s[name] == "" || !matcher.MatchString(name)
	})
}

// runnerWork takes a command of npm-run-all or concurrently.
func (t Tree) runnerWork(c command, at site) *work {
	w := &work{isChain: true}
	for i, word := range c.words[1:] {
		if strings.HasPrefix(word, "-") || isAmong(c.words[i], "-n --names -c --prefix-colors --max-parallel") {
			continue
		}
		asked := scriptCall{manager: t.packageAt(at.dir).manager(t.Files), name: word}
		for _, prefix := range []string{"npm:", "pnpm:", "yarn:", "bun:"} {
			asked.name = strings.TrimPrefix(asked.name, prefix)
		}
		part := t.packageScriptWork(asked, at)
		if part == nil {
			part, w.isChain = t.scriptWork(word, at, false), false
		}
		w.parts = append(w.parts, part)
	}
	return w
}

// taskRunnerCall reads a command of turbo or lerna.
func taskRunnerCall(c command) fanOut {
	f := fanOut{runner: program(c.words)}
	for i := 1; i < len(c.words); i++ {
		option, value, hasValue := strings.Cut(c.words[i], "=")
		const withValue = "--filter -F --scope --concurrency --cache-dir --output-logs --log-order --root-turbo-json"
		takesNext := isAmong(option, withValue) && !hasValue
		if takesNext && i+1 < len(c.words) {
			i++
			value = c.words[i]
		}
		switch {
		case option == "--":
			f.args = c.raw[i+1:]
			return f
		case isAmong(option, "--filter -F --scope"):
			f.filters = append(f.filters, value)
		case isAmong(option, "--affected --since"):
			f.filters = append(f.filters, "[changed]")
		case option != "run" && !strings.HasPrefix(option, "-"):
			f.scripts = append(f.scripts, option)
		}
	}
	return f
}

// fanOutWork returns nil if no package has any of the scripts.
func (t Tree) fanOutWork(f fanOut, at site) *work {
	n, _ := ReadNode(t.sub(at.dir))
	w := &work{fanOut: &f}
	f.dir, f.env = at.dir, at.env
	for _, script := range f.scripts {
		owner, name, isOwned := strings.Cut(script, "#")
		if !isOwned {
			name = script
		}
		packages := n.Members
		if owner == "//" || len(packages) == 0 {
			packages = []Package{n.Root}
		}
		for _, p := range packages {
			isTaken, isCertain := f.takes(p)
			if isOwned && owner != "//" {
				isTaken = owner == p.manifest.Name
			}
			inner := newSite(path.Join(at.dir, p.Dir), at.env)
			inner.callers, inner.condition = at.callers, at.condition
			if !isCertain {
				inner.condition = strings.Join(f.filters, " ")
			}
			runsIt := isTaken && p.Scripts.Has(name)
			if runsIt && *at.budget > 0 {
				// Each package has a budget of its own, but not for fanning out again.
				*inner.budget = min(*at.budget, 200) / (1 + len(at.callers))
				w.parts = append(w.parts, t.packageScriptWork(scriptCall{manager: n.Manager, name: name, args: f.args}, inner))
			}
		}
	}
	if w.parts == nil {
		return nil
	}
	return w
}

// takes reports whether the filters choose a package. One that goes by Git or by dependencies may choose any.
func (f fanOut) takes(p Package) (isTaken, isCertain bool) {
	isTaken = !slices.ContainsFunc(f.filters, func(filter string) bool { return !strings.HasPrefix(filter, "!") })
	for _, filter := range f.filters {
		glob, isNegated := strings.CutPrefix(filter, "!")
		if strings.Contains(glob, "...") || strings.Contains(glob, "[") {
			return true, false
		}
		glob = strings.ReplaceAll(strings.Trim(glob, "{}"), "**", "*")
		byName, _ := path.Match(glob, p.manifest.Name)
		byFolder, _ := path.Match(path.Clean(glob), p.Dir)
		matches := byName || byFolder
		if matches || glob == "*" {
			isTaken = !isNegated
		}
	}
	return isTaken, true
}
