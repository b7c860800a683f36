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
	"github.com/git-discern/git-discern/internal/run/trace"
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
	programs  []*process
	unseen    []string
}

// A process is a program that a job started.
type process struct {
	// Named is the path that was executed. Program and StartedBy have no symlink in them.
	Named, Program, StartedBy string
}

const (
	opened = trace.Read | trace.Executed | trace.Followed
	edited = trace.Created | trace.Modified
)

func (a *auditor) read(traces []*trace.Trace) *reading {
	r := &reading{
		files: map[string]bool{}, folders: map[string]bool{}, written: map[string]bool{}, elsewhere: map[string]bool{},
	}
	for _, seen := range traces {
		r.unseen = slices.Concat(r.unseen, seen.Gaps, []string{seen.Refused, seen.Unfaithful})
		for _, server := range seen.Servers {
			r.unseen = append(r.unseen, "it talked to "+server)
		}
		ranGo := false
		for _, c := range seen.Programs {
			r.programs = append(r.programs, &process{c.Program, resolved(c.Program), resolved(c.StartedBy)})
			ranGo = ranGo || filepath.Base(c.Program) == "go"
		}
		r.add(a.usesIn(r, seen.Paths, false), a.tree, ranGo)
		for _, git := range seen.Apart {
			// Go asks Git what to stamp a program with, which decides no verdict.
			if filepath.Base(git.Command.StartedBy) != "go" {
				r.add(a.usesIn(r, git.Paths, true), a.tree, false)
			}
		}
	}
	slices.Sort(r.unseen)
	r.unseen = slices.DeleteFunc(slices.Compact(r.unseen), func(why string) bool { return why == "" })
	return r
}

// usesIn returns the uses of the worktree, and adds the others to r.
func (a *auditor) usesIn(r *reading, seen map[string]*trace.Access, isGit bool) map[string]trace.Use {
	uses := map[string]trace.Use{}
	for name, access := range seen {
		switch checkout := a.checkoutOf(name); {
		case paths.Within(name, a.admin):
			holdsFiles := path.Base(name) == "index" || strings.Contains(name, "/objects/")
			if isGit && holdsFiles {
				r.unseen = append(r.unseen, "it ran git, which can read any file from the index or the history")
			}
		case checkout == "", strings.Contains(name+"/", "/.git/"):
		case checkout == a.root:
			uses[path.Clean("."+name[len(a.root):])] = access.Use
		case access.Use&opened != 0:
			r.elsewhere[name] = true
		}
	}
	return uses
}

// add takes the uses of a job, or of a Git in it. Some programs, as Go and Git do, stat all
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
		if use&edited != 0 {
			r.written[name] = true
		}
		wasSwept := sweeps && swept[path.Dir(name)]
		wasAskedFor := use&trace.Probed != 0 && !wasSwept
		if use&opened != 0 || wasAskedFor {
			r.files[name] = true
		}
		if source := detect.PythonSourceOf(name); source != "" && use&opened != 0 {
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
