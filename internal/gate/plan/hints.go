package plan

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

const patternSyntax = "Patterns are in .gitignore syntax, from the worktree's root."

// Hints point out the patterns that do not do what their author meant.
func (p *Plan) Hints() (hints []string) {
	check := patternCheck{checkout: p.Checkout, matches: map[string]bool{}}
	for _, node := range p.Nodes {
		check.job(node)
	}
	for _, paths := range p.Checkout.Config.Neutral {
		check.neutral(paths)
	}
	return append(check.hints, p.packageHints()...)
}

// A patternCheck looks at each entry of a list alone, since one that matches
// nothing hides behind the others.
type patternCheck struct {
	checkout *view.Checkout
	matches  map[string]bool
	hints    []string
}

func (c *patternCheck) job(node *graph.Node) {
	job := node.Job
	if job.Files == nil {
		c.list(job, "inputs", job.Inputs, ", so it runs every time", c.matchesFile)
	} else if len(job.Inputs) > 0 {
		c.list(job, "inputs", job.Inputs, "", c.matchesFile)
	}
	// One package may well have none, and a commit seldom has a file for every job.
	isForAll := job.Packages == nil && c.checkout.FileFilter == nil
	if isForAll && c.checkout.Infer.Job(node).HasNoFiles {
		c.list(job, "files", job.Files, ", so it is skipped", func(string) bool { return false })
	}
	if job.Kind == config.Generator {
		// What it generates may be ignored, and not be there yet.
		c.list(job, "paths", job.Paths, "", func(line string) bool {
			isAmongIgnored := func() bool { return c.matchesIgnored(line) || c.wouldIgnore(line) }
			return c.matchesFile(line) || isAmongIgnored()
		})
	} else {
		c.list(job, "paths", job.Paths, "", c.matchesFile)
	}
	if job.Standard != nil && job.Standard.Per.Unit != "" {
		c.list(job, "`per` patterns", job.Standard.Per.Paths, "", c.matchesFile)
	}
	if len(job.Toolchain) > 0 {
		c.list(job, "toolchain patterns", job.Toolchain, "", func(line string) bool {
			return c.checkout.Infer.HasToolchainFiles([]string{line})
		})
	}
}

func (c *patternCheck) list(job *config.Job, key string, lines []string, consequence string, matches func(line string) bool) {
	entries := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.HasPrefix(line, "!") })
	idle := slices.DeleteFunc(slices.Clone(entries), matches)
	// With exceptions, the whole may match nothing though each entry does.
	isAllIdle := len(idle) == len(entries)
	if hasExclusions := len(entries) < len(lines); hasExclusions && key == "inputs" {
		isAllIdle = isAllIdle || c.checkout.Infer.Inputs.MatchNothing(lines)
	}
	if lines != nil && isAllIdle {
		cause := ""
		if len(idle) > 0 {
			cause = c.likelyCause(job, idle[0])
		}
		cause = cmp.Or(cause, "Patterns are in .gitignore syntax, from "+job.PatternStart()+".")
		c.hints = append(c.hints, fmt.Sprintf("The %s of %s match no file%s: %s. %s", key, job.Name(), consequence, quoted(lines), cause))
		return
	}
	// One entry of a list for each package need not fit every package.
	if job.Packages != nil {
		return
	}
	for _, line := range idle {
		if key != "inputs" || !c.mayNameIgnored(line) {
			c.hints = append(c.hints, fmt.Sprintf("In the %s of %s, %q matches no file. %s", key, job.Name(), line, cmp.Or(c.likelyCause(job, line), patternSyntax)))
		}
	}
}

// mayNameIgnored reports whether a pattern is for ignored files. Those count whether or not `inputs` names them.
func (c *patternCheck) mayNameIgnored(line string) bool {
	return c.checkout.IsCommit() || c.matchesIgnored(line)
}

// wouldIgnore reports whether Git may ignore what a pattern selects, though no such file is there yet.
func (c *patternCheck) wouldIgnore(line string) bool {
	example := path.Clean(strings.NewReplacer("*", "x", "?", "x").Replace("./" + line))
	if c.checkout.IsCommit() || !filepath.IsLocal(example) {
		return c.checkout.IsCommit()
	}
	ignorer := c.checkout.Tree.Ignorer()
	return ignorer.Ignores(example, false) || ignorer.Ignores(example+"/x", false)
}

func quoted(lines []string) string { return text.Line(fmt.Sprintf("%.200q", lines)) }

func (c *patternCheck) matchesFile(line string) bool {
	matches, known := c.matches[line]
	if !known {
		matches = !c.checkout.Infer.Inputs.MatchNothing([]string{line})
		c.matches[line] = matches
	}
	return matches
}

func (c *patternCheck) matchesIgnored(line string) bool {
	list := pattern.Compile([]string{line})
	return slices.ContainsFunc(c.checkout.Tree.Ignored, func(entry string) bool {
		isBelow := slices.ContainsFunc(list.Roots(), func(root string) bool { return strings.HasPrefix(root+"/", entry) })
		return isBelow || list.Matches(strings.TrimSuffix(entry, "/")) || list.Matches(entry+"any")
	})
}

// likelyCause tries the usual slips, and returns "" if mending none of them helps.
func (c *patternCheck) likelyCause(job *config.Job, line string) string {
	dir := path.Clean(job.Dir)
	for _, guess := range []struct{ pattern, cause string }{
		{"/" + path.Join(dir, line), "Patterns are from the worktree's root, not from the job's dir"},
		{strings.ReplaceAll(line, `\`, "/"), "Folders are parted by /"},
		{"**/" + strings.TrimPrefix(line, "/"), "A pattern with a slash starts at the worktree's root"},
		{strings.Replace(line, "/*", "/**/*", 1), "One * does not reach into folders"},
	} {
		if guess.pattern != line && c.matchesFile(guess.pattern) {
			return fmt.Sprintf("%s: write %q.", guess.cause, guess.pattern)
		}
	}
	if c.matchesIgnored(line) {
		return "Git ignores what it matches: name such a file with no wildcard, or list it in `toolchain`."
	}
	return ""
}

func (c *patternCheck) neutral(paths []string) {
	inputs := c.checkout.Infer.Inputs
	if inputs.MatchNothing(paths) {
		c.hints = append(c.hints, fmt.Sprintf("The paths %q of a neutral scope match no file. %s", paths, patternSyntax))
		return
	}
	for _, line := range paths {
		folder := strings.TrimSuffix(line, "/")
		switch {
		case strings.HasPrefix(line, "!"):
		case !c.matchesFile(line):
			c.hints = append(c.hints, fmt.Sprintf("In the paths of a neutral scope, %q matches no file. %s", line, patternSyntax))
		case !strings.ContainsAny(folder, "/*?[{"):
			if below := inputs.Select([]string{"/*/**/" + folder + "/"}); len(below) > 0 {
				c.hints = append(c.hints, fmt.Sprintf("The neutral path %q also hides %s from builds and tests. For the folder at the root alone, write %q.",
					line, text.Line(below[0].Path), "/"+folder+"/"))
			}
		}
	}
}

func (p *Plan) packageHints() (hints []string) {
	hasStep, seen := map[string]bool{}, map[*workspace.Workspace]bool{}
	for _, job := range p.Checkout.Config.Jobs {
		hasStep[job.ID.Name] = true
		if job.Packages == nil || seen[job.Packages.Workspace] {
			continue
		}
		seen[job.Packages.Workspace] = true
		if packages, err := job.Packages.Workspace.Graph(); err == nil && packages.Cycle() != nil {
			hints = append(hints, fmt.Sprintf(
				"Packages depend on each other in a cycle, so a change to one runs the jobs of all: %s.",
				text.Line(strings.Join(packages.Cycle(), " → "))))
		}
	}
	for _, job := range p.Checkout.Config.Definitions() {
		if !hasStep[job.Name()] {
			hints = append(hints, fmt.Sprintf("%s runs nowhere: no package has %s.", job.Name(), text.Names(job.IfExists)))
		}
	}
	return hints
}
