package plan

import (
	"context"
	"maps"
	"slices"

	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

// NoFilesReason is why a job with `files` is skipped.
const NoFilesReason = "no file to run on"

// HasNoFiles reports whether the job is for files, and there is none. It is
// skipped, and holds up no job that needs it.
func (n *Node) HasNoFiles() bool { return n.Job.Files != nil && len(n.Invocation.Handed) == 0 }

// RemembersFiles reports whether each file that the job passes is stored as such.
func (n *Node) RemembersFiles() bool { return n.Job.PerFile && n.Storable && n.Job.Cache.For == 0 }

// OnlyChanged returns the snapshot in which jobs get only the files that differ from the base.
func (s *Snapshot) OnlyChanged(ctx context.Context) (*Snapshot, error) {
	paths, _, err := s.changedPaths(ctx, s.Base)
	narrowed := *s
	narrowed.Among = append([]string{}, paths...)
	return narrowed.WithTree(s.Tree), err
}

// leaveOutPassed hands a per_file job only the files that have not passed, and
// replays it if that is none. Its Pass then has the local files that those rest on.
func (p *Plan) leaveOutPassed(ctx context.Context, n *Node) {
	if n.Action != Run || !n.RemembersFiles() || p.Goal.Rerun || p.FilePasses == nil {
		return
	}
	groups := n.Parts.GroupFiles(n.Invocation.Handed)
	known := p.FilePasses.Lookup(ctx, slices.Collect(maps.Keys(groups)))
	n.FilePasses = map[key.Key]cache.Pass{}
	hasPassed := make([]bool, len(n.Invocation.Handed))
	for groupKey, group := range groups {
		variants := known[groupKey].Variants()
		at := slices.IndexFunc(variants, func(pass cache.Pass) bool {
			return len(p.Snapshot.Differing(n.Job, pass.Local)) == 0 && p.Snapshot.distrusted(pass.BuiltOn) == ""
		})
		if at < 0 || len(variants[at].Files) == 0 {
			continue
		}
		n.Pass.Local = together(variants[at].Local, n.Pass.Local, len(n.FilePasses) == 0)
		n.Pass.BuiltOn = n.Pass.BuiltOn.With(variants[at].BuiltOn...)
		n.FilePasses[groupKey] = variants[at]
		for place := range group.Among(variants[at].Files) {
			hasPassed[place] = true
		}
	}
	var rest []snapshot.File
	for i, passed := range hasPassed {
		if !passed {
			rest = append(rest, n.Invocation.Handed[i])
		}
	}
	if rest == nil {
		n.Action, n.Why = Replay, "each of its files has passed"
		return
	}
	n.PassedFiles, n.Invocation.Handed = len(hasPassed)-len(rest), rest
}

// together is what two passes rest on: all that either read, and only what both did without.
func together(a, b local.Seen, isFirst bool) local.Seen {
	if !isFirst {
		a.Unused = slices.DeleteFunc(slices.Clone(a.Unused), func(name string) bool { return !slices.Contains(b.Unused, name) })
	}
	return a.With(b)
}
