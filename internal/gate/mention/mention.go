// Package mention tells whether some files mention a variable or a program. Nothing shows
// which variables a job reads, but it cannot read one whose name it has no way to spell.
package mention

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"unicode"

	"github.com/git-discern/git-discern/internal/project/detect"
)

// A Name is that of a variable, or of a program.
type Name struct {
	Text      string
	IsProgram bool
}

// A Search looks for many names at once. It may be used from any goroutine.
type Search struct {
	names []Name
	found []atomic.Bool
	// inTools and inProject are matched as they are, and inFolded against a file in lower case.
	inTools, inProject, inFolded *matcher
}

// The characters that stand around a part of a name in a program's text, as in "APP_" + key or `${app}_URL`.
const (
	opening = "\x00\"'`^"
	closing = "\x00\"'`${%/("
	joining = "\"'`})"
)

// NewSearch has found none of the names yet.
func NewSearch(names []Name) *Search {
	s := &Search{names: names, found: make([]atomic.Bool, len(names))}
	var tools, project, folded []sign
	for i, name := range names {
		if name.IsProgram {
			project = append(project, sign{of: i, text: name.Text, before: isBreak, after: isBreak})
			continue
		}
		tools = append(tools, plainSigns(i, name.Text)...)
		project = append(project, partSigns(i, name.Text)...)
		folded = append(folded, foldedSigns(i, name.Text)...)
	}
	s.inTools, s.inProject, s.inFolded = newMatcher(tools), newMatcher(append(project, tools...)), newMatcher(folded)
	return s
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '_' })
}

// plainSigns count in any file: the name, the name in lower case, and a quoted start of it.
func plainSigns(of int, name string) []sign {
	const shortestStart = 4
	signs := []sign{{of: of, text: name}}
	if len(wordsOf(name)) < 2 {
		return signs
	}
	signs = append(signs, sign{of: of, text: strings.ToLower(name)}, sign{of: of, text: strings.ToUpper(name)})
	for end := shortestStart; end < len(name); end++ {
		if name[end-1] != '_' {
			continue
		}
		for _, start := range []string{strings.ToLower(name[:end]), strings.ToUpper(name[:end])} {
			signs = append(signs, sign{of: of, text: start, before: among(opening), after: among(closing)})
		}
	}
	return signs
}

// partSigns count in the project's own files: any start or end of the name that stands alone.
func partSigns(of int, name string) (signs []sign) {
	for at := 1; at < len(name)-1; at++ {
		if name[at] == '_' {
			signs = append(signs,
				sign{of: of, text: name[:at+1], before: isBreak, after: isBreak},
				sign{of: of, text: name[at:], before: among(joining), after: isBreak},
				sign{of: of, text: "%s" + name[at:], after: isBreak})
		}
	}
	return signs
}

// foldedSigns count in a file that builds the names of variables: the name's words, spelled in any way.
func foldedSigns(of int, name string) (signs []sign) {
	words := wordsOf(strings.ToLower(name))
	for _, joint := range []string{"", "_", "-", "."} {
		if len(words) > 0 {
			signs = append(signs, sign{of: of, text: strings.Join(words, joint), before: isBreak, after: isBreak})
		}
	}
	if len(words) > 1 {
		// A prefix that is given apart, as to viper or pydantic, or a list of words to be joined.
		signs = append(signs, sign{of: of, text: words[0], before: among(`"'`), after: among(`"'`)})
	}
	return signs
}

// buildsNames knows the words with which programs make the names of variables from other text.
func buildsNames(folded []byte) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(folded, []byte(word)) })
	}
	if has("basesettings", "automaticenv", "envconfig", "envprefix", "env_prefix") {
		return true
	}
	return has("env") && has("upper", "upcase", `join("_")`, `join('_')`, `"_".join`, `'_'.join`, "a-z a-z")
}

func among(chars string) func(byte) bool {
	return func(c byte) bool { return strings.IndexByte(chars, c) >= 0 }
}

func isBreak(c byte) bool {
	r := rune(c)
	return !unicode.In(r, unicode.Letter, unicode.Digit) && r != '_'
}

// Names returns those that are looked for.
func (s *Search) Names() []Name { return s.names }

// InProject searches one of the project's own files.
func (s *Search) InProject(name string, content []byte) {
	s.inProject.match(content, s.found)
	if path.Ext(name) == ".md" || detect.IsLockfile(path.Base(name)) {
		return
	}
	if folded := bytes.ToLower(content); buildsNames(folded) {
		s.inFolded.match(folded, s.found)
	}
}

// InProjectFile is InProject for a file on disk.
func (s *Search) InProjectFile(name, path string) {
	eachPart(path, func(part []byte) { s.InProject(name, part) })
}

// InToolFile searches a program, a library or a package, where loose words mean nothing.
func (s *Search) InToolFile(path string) {
	eachPart(path, func(part []byte) { s.inTools.match(part, s.found) })
}

var buffers = sync.Pool{New: func() any { return new([1 << 20]byte) }}

// eachPart reads a file of any size in parts that overlap. What cannot be read, no job can read either.
func eachPart(path string, search func([]byte)) {
	const overlap = 512
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	buffer, _ := buffers.Get().(*[1 << 20]byte)
	defer buffers.Put(buffer)
	for at := int64(0); err == nil; at += int64(len(buffer) - overlap) {
		var filled int
		filled, err = file.ReadAt(buffer[:], at)
		search(buffer[:filled])
	}
}

// Find takes a name for found.
func (s *Search) Find(name Name) { s.found[slices.Index(s.names, name)].Store(true) }

// FindAll is for files that could not be searched.
func (s *Search) FindAll() {
	for i := range s.found {
		s.found[i].Store(true)
	}
}

// Found has the names that have been found.
func (s *Search) Found() map[Name]bool {
	found := map[Name]bool{}
	for i, name := range s.names {
		found[name] = s.found[i].Load()
	}
	return found
}
