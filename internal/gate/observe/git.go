package observe

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/run/trace"
)

// inAdmin returns a path from the one of the repository's admin directories that holds it.
func (r *reader) inAdmin(path string) (name string, isInside bool) {
	for _, dir := range r.admin {
		if paths.Within(path, dir) {
			return strings.TrimPrefix(path[len(dir):], "/"), true
		}
	}
	return "", false
}

// joinSubtrees takes in what Git read for the job. Of this repository's own files, what counts is the
// question that Git was asked, since they differ between worktrees and change with any commit.
func (r *reader) joinSubtrees() {
	if len(r.trace.Apart) > 0 {
		r.paths = maps.Clone(r.paths) // The trace is the caller's.
	}
	for _, subtree := range r.trace.Apart {
		var inAdmin []string
		hasMoved := false
		others := map[string]*trace.Access{}
		for path, access := range subtree.Paths {
			if name, isGits := r.inAdmin(path); isGits {
				inAdmin = append(inAdmin, name)
				hasMoved = hasMoved || isMovedRef(name, path, access)
			} else {
				others[path] = access
			}
		}
		isAsked := slices.Contains(inAdmin, "HEAD")
		if isAsked && r.isForGosStamp(subtree.Command) {
			r.IsStamped = true
			continue
		}
		if isAsked {
			r.takeQuestion(subtree.Command, inAdmin)
		}
		if hasMoved {
			r.facts = append(r.facts, fact.Fact{Kind: fact.Git, Name: infer.GitRefs, State: fact.Unknown})
		}
		r.paths = joinReads(r.paths, others)
	}
}

// isForGosStamp reports whether Go itself asked. Under `go generate` it also starts what the sources say.
func (r *reader) isForGosStamp(asked trace.Command) bool {
	generates := func(started trace.Command) bool {
		return filepath.Base(started.Program) == "go" && slices.Contains(started.Args, "generate")
	}
	return filepath.Base(asked.StartedBy) == "go" && !slices.ContainsFunc(r.trace.Programs, generates)
}

// isMovedRef reports whether a ref has changed since Git read it. Its state is only asked for once the job has ended.
func isMovedRef(name, path string, access *trace.Access) bool {
	if !paths.Within(name, infer.GitRefs) || access.Before.Mode.IsDir() {
		return false
	}
	return !isUnchanged(path, access)
}

// joinReads adds the reads of another process of the same run. The trace has left out those of what the job had made.
func joinReads(into, reads map[string]*trace.Access) map[string]*trace.Access {
	if into == nil {
		into = map[string]*trace.Access{}
	}
	for path, access := range reads {
		joined := *cmp.Or(into[path], access)
		joined.Use |= access.Use
		joined.Unsteady = joined.Unsteady || access.Unsteady
		into[path] = &joined
	}
	return into
}

func (r *reader) takeQuestion(asked trace.Command, looked []string) {
	parts, readsRefs := infer.GitParts(asked.Args[min(1, len(asked.Args)):])
	if asked.ArgsAreCut {
		// What was cut off may ask for more.
		parts, readsRefs = append(parts, infer.GitHead, infer.GitIndex), true
	}
	for _, part := range parts {
		r.git[part] = true
	}
	if !readsRefs {
		return
	}
	own := git.BranchRefs + r.checkout.Tree.Head.Branch
	for _, name := range looked {
		switch {
		case name == "reftable":
			r.git[infer.GitRefs] = true
		// Git looks for a ref's own file before it asks packed-refs, so the lookups name each ref that it wanted.
		case name == infer.GitRefs, !paths.Within(name, infer.GitRefs):
		case name == own && keepsToHead(asked):
		default:
			r.git[name] = true
		}
	}
}

func keepsToHead(asked trace.Command) bool {
	return !asked.ArgsAreCut && infer.KeepsToHead(asked.Args[1:])
}

// takeAdmin is for a program that reads the repository by itself.
func (r *reader) takeAdmin(name string, access *trace.Access) {
	if name == "index" && access.Use&trace.Writes != 0 {
		r.WroteIndex = true
	}
	if infer.IsGitFile(name) && access.Use&trace.Writes == 0 {
		r.git[infer.GitFile+name] = true
	}
	if access.Use&trace.Read == 0 || access.Before.Mode.IsDir() {
		return
	}
	switch {
	case name == "HEAD":
		r.git[infer.GitHead], r.git[infer.GitBranch] = true, true
	case name == "index" && access.Use&trace.Writes == 0:
		r.git[infer.GitIndex] = true
	case name == "config":
		r.git[infer.GitConfig] = true
	case name == "packed-refs":
		r.git[infer.GitRefs] = true
	case paths.Within(name, infer.GitRefs):
		r.git[name] = true
	}
}
