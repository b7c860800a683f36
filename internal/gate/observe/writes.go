package observe

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/run/trace"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// takeEnsured counts an empty folder as the job's if the job would have made it. A replay has to leave it too.
func (r *reader) takeEnsured(name, path string, access *trace.Access) {
	if access.Use&trace.Ensured == 0 || !paths.Within(path, r.root) {
		return
	}
	if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
		r.Writes = append(r.Writes, outputs.Write{Name: name, Before: fact.IsFolder, IsFromScratch: true})
	}
}

func (r *reader) writeOf(name string, access *trace.Access) outputs.Write {
	wasRead := access.Use&(trace.Read|trace.Executed) != 0
	return outputs.Write{
		Name: name, Before: r.stateBefore(name, access), IsFromScratch: access.Use&trace.Created != 0,
		WasRead: wasRead && access.Before.Exists, IsLog: isOnlyAppended(access) && !wasRead,
	}
}

func (r *reader) stateBefore(name string, access *trace.Access) string {
	before := access.Before
	switch {
	case !before.Exists:
		return fact.Absent
	case before.Mode.IsDir():
		return fact.IsFolder
	case access.Unsteady:
		return fact.Unknown
	case !before.Mode.IsRegular():
		// A link that the job has replaced is most likely the one that it made last time.
		return cmp.Or(r.checkout.Generated.ListedState(name), fact.Unknown)
	}
	stamp := stampOf(before)
	if state, isKnown := r.checkout.DiskOf(name).Recall(name, stamp); isKnown {
		return state
	}
	if access.Digest != nil {
		return digests.Spell(digests.Sum(access.Digest[:]), stamp.IsExecutable())
	}
	return fact.Unknown
}

// takeWritten adds what the job depended on of a path before it wrote it. What it wrote first is no input.
func (r *reader) takeWritten(w outputs.Write, path string, access *trace.Access) {
	isInside := filepath.IsLocal(w.Name)
	switch {
	case w.Before == fact.Absent && !access.ReadBack:
		r.takeLookBeforeMaking(w.Name, access)
		return
	case r.isFolder(w.Name, access):
		isOfUse := access.ReadBack || access.Use&trace.Removed == 0
		if isInside && isOfUse {
			access = &trace.Access{Use: access.Use | trace.Ensured, Before: access.Before}
			if access.ReadBack || w.Before == fact.Absent {
				access.Use |= trace.Listed
			}
			r.takeFolder(w.Name, path, access)
		}
		return
	case w.WasRead, w.Before == fact.Absent:
	case !isInside:
		return
	case w.IsLog && !r.isDeclared(w.Name):
		return
	case access.Use&trace.Modified != 0 && !w.IsFromScratch:
	case access.Use&(trace.Probed|trace.Removed) == 0, r.isLeftover(w):
		return
	}
	r.pending = append(r.pending, pendingFact{name: w.Name, before: &w.Before})
}

// takeLookBeforeMaking is for a file that the job made. If it looked first, it may have done so for want of one.
func (r *reader) takeLookBeforeMaking(name string, access *trace.Access) {
	stamp := r.checkout.DiskOf(name).Stamp(name)
	switch {
	case access.Use&trace.Probed == 0, !filepath.IsLocal(name), stamp.IsDir():
	case stamp.Exists() && r.run.KeepsFiles: // A replay has to put it in place, and so finds any other.
	default:
		r.pending = append(r.pending, pendingFact{name: name, before: new(fact.Absent)})
	}
}

func (r *reader) isDeclared(name string) bool {
	return r.run.Outputs != nil && r.run.Outputs.Declares(name, false)
}

// isLeftover reports whether a file was left by an earlier run of a job that this one does not need.
// A job that only looks at such a file and then replaces it does as it would without it.
func (r *reader) isLeftover(w outputs.Write) bool {
	maker := r.checkout.Generated.MakerOf(w.Name, w.Before)
	return maker != "" && !r.run.Node.FollowsJob(maker)
}

func isOnlyAppended(access *trace.Access) bool {
	return access.Use&trace.Appended != 0 && !access.ReadBack
}
