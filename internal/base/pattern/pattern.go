// Package pattern matches paths against lists in .gitignore syntax. For each
// file, the last pattern that matches it or a folder above it decides. So "!"
// takes a file out of a folder that was matched whole, which it cannot in Git.
package pattern

import (
	"slices"
	"strings"
)

// A List is compiled patterns.
type List []Pattern

// A Pattern is one line of a .gitignore file.
type Pattern struct {
	// glob has no "!" and no slash at either end.
	glob     string
	negated  bool
	dirsOnly bool
	// anchored patterns match the whole path, others its last name.
	anchored bool
}

// Compile reads a config's patterns, in which {a,b} also stands for a and for b.
func Compile(lines []string) List {
	var expanded []string
	for _, line := range lines {
		expanded = append(expanded, Expand(line)...)
	}
	return compile(expanded)
}

// compile drops blank lines and comments.
func compile(lines []string) List {
	var list List
	for _, line := range lines {
		line = trimTrailingSpaces(line)
		if line == "" || line[0] == '#' {
			continue
		}
		var p Pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.dirsOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		p.glob = strings.TrimPrefix(line, "/")
		list = append(list, p)
	}
	return list
}

// CompileGitignore reads a file exactly as Git does, to which a carriage return
// ends a line only before a newline.
func CompileGitignore(content string) List {
	return compile(strings.Split(strings.ReplaceAll(strings.TrimPrefix(content, "\ufeff")+"\n", "\r\n", "\n"), "\n"))
}

// CompileFile reads a file of patterns, as any editor saves it.
func CompileFile(content []byte) List {
	text := strings.TrimPrefix(string(content), "\ufeff")
	return compile(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }))
}

func trimTrailingSpaces(line string) string {
	end := 0
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' && i+1 < len(line) {
			i++
		} else if line[i] == ' ' {
			continue
		}
		end = i + 1
	}
	return line[:end]
}

// Matches reports whether the list selects the file at path.
func (l List) Matches(path string) bool {
	selected, _ := l.Last(path, false)
	return selected
}

// Last applies the last pattern that matches path or a folder above it, if there is one.
func (l List) Last(path string, isDir bool) (selected, decided bool) {
	for _, p := range slices.Backward(l) {
		if p.covers(path, isDir) {
			return !p.negated, true
		}
	}
	return false, false
}

func (p Pattern) covers(path string, isDir bool) bool {
	for i := range len(path) {
		if path[i] == '/' && p.matches(path[:i], true) {
			return true
		}
	}
	return p.matches(path, isDir)
}

// Filter returns the paths that the list selects.
func (l List) Filter(paths []string) []string {
	var selected []string
	for _, path := range paths {
		if l.Matches(path) {
			selected = append(selected, path)
		}
	}
	return selected
}

// Roots returns the paths at or below which everything that the list selects
// must lie. The top of the tree is "".
func (l List) Roots() []string {
	var roots []string
	for _, p := range l {
		prefix := p.literalPrefix()
		switch {
		case p.negated:
		case !p.anchored:
			return []string{""}
		case prefix == p.glob:
			roots = append(roots, prefix)
		case strings.Contains(prefix, "/"):
			roots = append(roots, prefix[:strings.LastIndexByte(prefix, '/')])
		default:
			return []string{""}
		}
	}
	return roots
}

// Literal returns the pattern that selects exactly path.
func Literal(path string) string {
	var escaped strings.Builder
	for i := range len(path) {
		if strings.IndexByte(wildcards+"{", path[i]) >= 0 || path[i] == ' ' && i == len(path)-1 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(path[i])
	}
	return "/" + escaped.String()
}

// Decide applies the last pattern that matches path itself, as Git does at each step of its walk.
func (l List) Decide(path string, isDir bool) (selected, decided bool) {
	for i := len(l) - 1; i >= 0; i-- {
		if l[i].matches(path, isDir) {
			return !l[i].negated, true
		}
	}
	return false, false
}

func (p Pattern) matches(path string, isDir bool) bool {
	if p.dirsOnly && !isDir {
		return false
	}
	if !p.anchored {
		path = path[strings.LastIndexByte(path, '/')+1:]
	}
	return matchGlob(p.glob, path)
}

const wildcards = `*?[\`

func (p Pattern) literalPrefix() string {
	if at := strings.IndexAny(p.glob, wildcards); at >= 0 {
		return p.glob[:at]
	}
	return p.glob
}

// longestLiteral is text that every matching path holds.
func (p Pattern) longestLiteral() string {
	plain := p.glob
	if at := strings.IndexAny(plain, `[\`); at >= 0 {
		plain = plain[:at]
	}
	longest := ""
	for run := range strings.FieldsFuncSeq(plain, func(r rune) bool { return r == '*' || r == '?' }) {
		// The slash after "**" may match nothing.
		if run = strings.TrimPrefix(run, "/"); len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}
