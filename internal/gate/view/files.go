package view

import (
	"crypto/sha256"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/digests"
)

func (j *Job) fileState(name string) string {
	c := j.checkout
	if !filepath.IsLocal(name) {
		if state, isMade := j.products.stateFor(j.node, name); isMade {
			return state
		}
		return c.diskState(name)
	}
	if file, isTracked := c.Tree.Find(name); isTracked {
		return file.State()
	}
	if state, isMade := j.products.stateFor(j.node, name); isMade {
		return state
	}
	switch {
	case c.Tree.HasFolder(name):
		return fact.IsFolder
	case j.isAboutToBeMade(name):
		return fact.Unknown
	case c.isOnlyOnDisk(name):
		return fact.Absent
	case !c.IsCommit():
		return c.diskState(name)
	case len(c.Tree.Links) > 0 && c.Tree.Resolve(name) != name:
		return fact.Unknown // Only a checkout shows where the symlink leads.
	}
	return c.fresh.state(name)
}

// isOwnLeftover reports whether a file that the job once made for want of one is from another of its runs.
// A fresh checkout would not have it.
func (j *Job) isOwnLeftover(f fact.Fact) bool {
	wasMade := f.State == fact.Absent && f.Left != ""
	if !wasMade || j.checkout.IsCommit() {
		return false
	}
	_, isTracked := j.checkout.Tree.Find(f.Name)
	return !isTracked && j.checkout.Generated.Maker(f.Name) == j.node.Job.Name()
}

// isAboutToBeMade reports whether a file on disk is from an earlier run of a need that has yet to run.
func (j *Job) isAboutToBeMade(name string) bool {
	if !j.products.hasPending || j.checkout.IsCommit() {
		return false
	}
	product, isNeeded := j.products.needOf(j.node, j.checkout.Generated.Maker(name))
	return isNeeded && product.Result == nil
}

func (c *Checkout) diskState(name string) string {
	return c.remembered(fact.Fact{Kind: fact.File, Name: name}, c.DiskOf(name).State)
}

// Prefetch looks side by side at the files on disk that a set's facts are about.
func (c *Checkout) Prefetch(set fact.Set) {
	const worthIt = 8
	if len(set.Chunks()) < worthIt {
		return
	}
	var names []string
	for f := range set.Of(fact.File) {
		if _, isKnown := c.known.states[thing{fact.File, f.Name}]; !isKnown && c.isOnDisk(f) {
			names = append(names, f.Name)
		}
	}
	states := make([]string, len(names))
	parallel.Batches(len(names), func(i int) { states[i] = c.DiskOf(names[i]).State(names[i]) })
	for i, name := range names {
		c.known.states[thing{fact.File, name}] = states[i]
	}
}

func (c *Checkout) isOnDisk(f fact.Fact) bool {
	if f.IsOutside() {
		return true
	}
	return !c.IsCommit() && c.Tree.IsIgnored(f.Name)
}

// aboveState names the folders above the worktree that hold a path.
func (c *Checkout) aboveState(name string) string {
	var holders []string
	for dir := c.Project.Repo.Root; dir != filepath.Dir(dir); {
		if dir = filepath.Dir(dir); paths.Exists(filepath.Join(dir, name)) {
			holders = append(holders, dir)
		}
	}
	if holders == nil {
		return fact.Absent
	}
	return digests.Of([]byte(strings.Join(holders, "\x00")))
}

func (c *Checkout) bytesState(name string) string {
	if c.IsCommit() {
		return fact.Absent
	}
	stamp := c.Disk.Stamp(name)
	return c.Disk.StateWith(name, stamp) + " " + stamp.Perm().String()
}

// folderState digests the files that Git sees below a folder, and the user's ignored ones.
// Of a folder that is ignored or outside the worktree, it digests all.
func (c *Checkout) folderState(dir string) string {
	if filepath.IsLocal(dir) && c.Tree.HasFolder(dir) {
		ignored := slices.Collect(c.known.ignored().users.Below(fact.File, strings.TrimPrefix(dir+"/", "./")))
		return digests.Of([]byte(c.Infer.Inputs.Below(dir) + fact.NewSet(ignored...).Digest()))
	}
	if c.IsCommit() && filepath.IsLocal(dir) {
		return fact.Unknown
	}
	const mostFiles = 1_000_000
	files, sum, count := c.DiskOf(dir), sha256.New(), 0
	files.Walk(dir, func(name string, isDir bool) bool {
		_, _ = io.WriteString(sum, name+"\x00")
		if !isDir {
			sum.Write(files.Stamp(name).AppendTo(nil))
		}
		count++
		return count <= mostFiles
	})
	if count > mostFiles {
		return fact.Unknown
	}
	return digests.Of(sum.Sum(nil))
}

// Covers implements fact.Widener.
func (j *Job) Covers(dir string, f fact.Fact) bool {
	c := j.checkout
	if f.IsOutside() {
		return true
	}
	if !c.Tree.HasFolder(dir) {
		// Of a folder that is not there, nothing but absences is known. A commit cannot tell what else it might hold.
		return !c.IsCommit() && c.DiskOf(dir).Stamp(dir).IsDir()
	}
	_, isTracked := c.Tree.Find(f.Name)
	switch {
	case f.Kind == fact.Listing:
		return strings.TrimSuffix(f.State, anyProducts) == digestNames(c.trackedIn(f.Name))
	case isTracked, c.Tree.HasFolder(f.Name):
		return true
	}
	return f.State == fact.Absent && c.Disk.Classes.Of(f.Name, false) == wellknown.Ordinary
}
