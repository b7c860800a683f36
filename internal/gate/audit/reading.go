package audit

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/detect"
	trace "github.com/git-discern/git-discern/internal/run/notify"
)

// A reading is what one job depends on, as far as its trace tells. Paths are from the root.
type reading struct {
	// files has what it opened, or asked about by name. They need not exist.
	files map[string]bool
	// folders has those that it set out to list, as opposed to those that a walk came by.
	folders map[string]bool
	written map[string]bool
	// elsewhere has the absolute paths that it opened in other checkouts.
	elsewhere map[string]bool
	programs  []*trace.Process
	unseen    []string
}

func (a *auditor) read(seen trace.Trace) *reading {
	r := &reading{files: map[string]bool{}, folders: map[string]bool{}, written: map[string]bool{}, elsewhere: map[string]bool{}, unseen: seen.Unseen}
	for _, p := range seen.Processes {
		// Go asks Git what to stamp a program with, which decides no verdict.
		if filepath.Base(p.Program) == "git" && filepath.Base(p.StartedBy) == "go" {
			continue
		}
		if p.Program != "" {
			r.programs = append(r.programs, p)
		}
		uses := map[string]trace.Use{}
		for name, use := range p.Uses {
			switch checkout := a.checkoutOf(name); {
			case paths.Within(name, a.admin):
				if filepath.Base(p.Program) == "git" && use&trace.Opened != 0 && (path.Base(name) == "index" || strings.Contains(name, "/objects/")) {
					r.unseen = append(r.unseen, "it ran git, which can read any file from the index or the history")
				}
			case strings.Contains(name+"/", "/.git/"):
			case checkout == a.root:
				uses[path.Clean("."+name[len(a.root):])] = use
			case use&trace.Opened != 0:
				r.elsewhere[name] = true
			}
		}
		r.add(uses, a.tree, filepath.Base(p.Program) == "go")
	}
	slices.Sort(r.unseen)
	r.unseen = slices.Compact(r.unseen)
	return r
}

// add takes the uses of one process. Some programs, as Go and Git do, stat all
// that they list, whatever it is. Such a stat shows no interest in the file.
func (r *reading) add(uses map[string]trace.Use, tree *snapshot.Tree, isGo bool) {
	// Go gives up on a folder at its first new file.
	swept, sweeps := map[string]bool{}, isGo
	for name, use := range uses {
		if use&trace.Listed == 0 {
			continue
		}
		kinds, isWhole := map[string]bool{}, true
		for _, file := range filesIn(tree, name) {
			kinds[path.Ext(file)], isWhole = true, isWhole && uses[file] != 0
		}
		swept[name], sweeps = isWhole || isGo, sweeps || isWhole && len(kinds) > 1
		r.folders[name] = r.folders[name] || name != "." && uses[path.Dir(name)]&trace.Listed == 0
	}
	for name, use := range uses {
		if use&trace.Written != 0 {
			r.written[name] = true
		}
		if use&trace.Opened != 0 || use&trace.Probed != 0 && (!sweeps || !swept[path.Dir(name)]) {
			r.files[name] = true
		}
		if source := detect.PythonSourceOf(name); source != "" && use&trace.Opened != 0 {
			r.files[source] = true
		}
	}
}

// filesIn lists the files that lie directly in a folder.
func filesIn(tree *snapshot.Tree, dir string) (paths []string) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	for _, file := range tree.Below(prefix) {
		if !strings.Contains(file.Path[len(prefix):], "/") {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// checkoutOf returns the innermost worktree that holds a path.
func (a *auditor) checkoutOf(name string) (innermost string) {
	for _, checkout := range a.checkouts {
		if paths.Within(name, checkout) && len(checkout) > len(innermost) {
			innermost = checkout
		}
	}
	return innermost
}

// sorted lists the members of a set.
func sorted(set map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(set)), func(name string) bool { return !set[name] })
}
