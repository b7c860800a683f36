package importer

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/detect"
)

const noSuchPattern = "no .gitignore pattern selects the same files"

// The other tools match a pattern against a file's path. A .gitignore pattern
// also selects all that lies in a folder which it matches.

// A rule is one pattern of a list.
type rule struct {
	list                   pattern.List
	isNegated, ignoresCase bool
}

func rulesOf(patterns []string) (rules []rule) {
	for _, line := range patterns {
		glob, isNegated := strings.CutPrefix(line, "!")
		glob, ignoresCase := strings.CutPrefix(glob, detect.IgnoreCase)
		if ignoresCase {
			glob = strings.ToLower(glob)
		}
		rules = append(rules, rule{pattern.Compile([]string{glob}), isNegated, ignoresCase})
	}
	return rules
}

// selects goes by the last rule that matches the file or, with inFolders, a folder above it.
func selects(rules []rule, file string, inFolders bool) (isSelected bool, through string) {
	for _, r := range slices.Backward(rules) {
		for name := file; name != "."; name = path.Dir(name) {
			tried := name
			if r.ignoresCase {
				tried = strings.ToLower(name)
			}
			if _, matches := r.list.Decide(tried, name != file); matches {
				return !r.isNegated, name
			}
			if !inFolders {
				break
			}
		}
	}
	return false, ""
}

// exactly adds the patterns that make a list select only the files whose own paths it matches.
func exactly(tree detect.Tree, patterns []string) ([]string, bool) {
	const mostAdded = 16
	meant := rulesOf(patterns)
	exact := withoutSubfolders(patterns)
	rules := rulesOf(exact)
	for _, file := range tree.Paths() {
		want, _ := selects(meant, file, false)
		got, folder := selects(rules, file, true)
		isExtra := got && !want
		if isExtra && folder != file {
			// The folder goes, and what the list means within it comes back.
			inside, _ := within(folder, patterns)
			exact = slices.Concat(exact, []string{"!" + pattern.Literal(folder) + "/"}, inside)
			rules = rulesOf(exact)
			got, _ = selects(rules, file, true)
		}
		if got != want {
			exact = append(exact, map[bool]string{false: "!"}[want]+pattern.Literal(file))
			rules = rulesOf(exact)
		}
		if len(exact) > 2*len(patterns)+mostAdded {
			return nil, false
		}
	}
	return exact, true
}

// withoutSubfolders keeps a pattern such as /src/* from the folders that someone adds there later.
func withoutSubfolders(patterns []string) []string {
	var first, others []string
	for _, line := range patterns {
		isOneLevel := strings.HasSuffix(line, "/*") && !strings.Contains(line, "**")
		if isOneLevel && !strings.HasPrefix(line, "!") {
			first = append(first, line, "!"+line+"/")
		} else {
			others = append(others, line)
		}
	}
	return append(first, others...)
}
