package audit

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

// A part is the files for which patterns start from one place.
type part struct {
	// isRead has every file, by its path from there.
	isRead map[string]bool
	// folders has those that a job listed for the names in them.
	folders map[string]bool
	// prefix is "/" where patterns must begin with "//".
	prefix string
}

// divide parts the files of the steps' own packages from those outside all packages.
func (a *auditor) divide(steps []*step) []part {
	own := part{isRead: map[string]bool{}, folders: map[string]bool{}}
	shared := part{isRead: map[string]bool{}, folders: map[string]bool{}, prefix: "/"}
	for _, s := range steps {
		place := func(name string) (part, string) {
			if s.Job.Packages == nil {
				return own, name
			}
			switch s.Job.Packages.Owner(name) {
			case s.Job.ID.Package:
				return own, strings.TrimPrefix(name, s.Job.ID.Package+"/")
			case "", ".":
				return shared, name
			}
			return part{}, ""
		}
		for _, name := range slices.Concat(a.tree.Paths(), s.tracked) {
			if in, inner := place(name); inner != "" {
				in.isRead[inner] = in.isRead[inner] || s.files[name]
			}
		}
		for _, dir := range sorted(s.folders) {
			below := a.tree.Below(dir + "/")
			isRead := slices.ContainsFunc(below, func(file snapshot.File) bool { return s.files[file.Path] })
			if in, inner := place(dir); inner != "" && len(below) > 0 && !isRead {
				in.folders[inner] = true
			}
		}
	}
	return []part{own, shared}
}

// patterns are wider than what was read, so that they also take in the files to
// come: a whole kind if most of it was read, and otherwise the file's folder.
func (p part) patterns() []string {
	read, all := map[string]int{}, map[string]int{}
	for name, isRead := range p.isRead {
		for _, group := range groupsOf(name) {
			if all[group]++; isRead {
				read[group]++
			}
		}
	}
	isMostlyRead := func(group string) bool { return 2*read[group] > all[group] }
	chosen := map[string]bool{}
	for dir := range p.folders {
		chosen[p.prefix+pattern.Literal(dir)+"/"] = true
	}
	for _, name := range sorted(p.isRead) {
		groups := groupsOf(name)
		kind, folders := groups[0], groups[1:]
		at := slices.IndexFunc(folders, isMostlyRead)
		switch isKind := p.prefix == "" && isMostlyRead(kind) && isPlainKind(kind) && (read[kind] > 1 || kind == "*.go"); {
		case p.prefix == "" && strings.Contains("/"+name, "/testdata/"):
			chosen["testdata/"] = true
		case isKind:
			chosen[kind] = true
		case at >= 0 && !p.holdsUnreadProse(folders[at]):
			chosen[p.prefix+pattern.Literal(folders[at])] = true
		case isPlainKind(kind) && !slices.Contains(prose, kind) && (len(folders) > 0 || read[kind] > 1 || kind == "*.go"):
			chosen[p.prefix+pattern.Literal(name[:len(name)-len(path.Base(name))])+kind] = true
		default:
			chosen[p.prefix+pattern.Literal(name)] = true
		}
	}
	return sorted(chosen)
}

// prose is the kinds of file that narrower inputs are meant to leave out.
var prose = []string{"*.md", "*.rst", "*.adoc"}

func (p part) holdsUnreadProse(dir string) bool {
	for name, isRead := range p.isRead {
		if !isRead && strings.HasPrefix(name, dir) && slices.Contains(prose, "*"+path.Ext(name)) {
			return true
		}
	}
	return false
}

// groupsOf returns a file's kind, like "*.go", then its folders from the outermost, like "cmd/".
func groupsOf(name string) []string {
	groups := []string{"*" + path.Ext(name)}
	for i := range len(name) {
		if name[i] == '/' {
			groups = append(groups, name[:i+1])
		}
	}
	return groups
}

func isPlainKind(kind string) bool {
	return len(kind) > len("*.") && !strings.ContainsAny(kind[1:], `*?[\{ `)
}
