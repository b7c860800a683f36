package view

import (
	"encoding/hex"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A listing's state is a digest of the names that no need made, then "+" and one of those that needs did.
const (
	withProducts = "+"
	// anyProducts stands for whichever names those are, in a result that has a Need fact for each need.
	anyProducts = "+*"
)

// WithAnyProducts returns a Listing fact that says nothing of what the job's needs made.
func WithAnyProducts(f fact.Fact) fact.Fact {
	own, _, _ := strings.Cut(f.State, withProducts)
	f.State = own + anyProducts
	return f
}

// DiffersOnlyInProducts reports whether a listing is the same but for what the job's needs made.
func DiffersOnlyInProducts(m fact.Mismatch) bool {
	return WithAnyProducts(m.Fact) == WithAnyProducts(fact.Fact{Kind: m.Kind, Name: m.Name, State: m.Now})
}

func digestNames(names []string) string {
	if len(names) == 0 {
		return fact.Absent
	}
	return digests.Of([]byte(strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "\x00")))
}

func (j *Job) listingState(f fact.Fact) string {
	c := j.checkout
	if f.IsOutside() {
		return c.remembered(f, c.outsideListing)
	}
	state := digestNames(append(c.trackedIn(f.Name), j.Untracked(f.Name)...))
	if strings.HasSuffix(f.State, anyProducts) {
		return state + anyProducts
	}
	if made := j.productsIn(f.Name); len(made) > 0 {
		state += withProducts + digestNames(made)
	}
	return state
}

// trackedIn names each symlink a second time, since a listing tells it from a file.
func (c *Checkout) trackedIn(dir string) []string {
	names := c.Tree.Children(dir)
	for _, link := range c.Tree.Links {
		if path.Dir(link.Path) == dir {
			names = append(names, path.Base(link.Path)+"/link")
		}
	}
	return names
}

func (c *Checkout) outsideListing(dir string) string {
	files := c.DiskOf(dir)
	stamp := files.Stamp(dir)
	if !stamp.IsDir() {
		return fact.Absent
	}
	sum := c.Digests.Sum("names in "+files.Path(dir), stamp, func() digests.Sum {
		names := slices.DeleteFunc(namesIn(files.Path(dir)), func(name string) bool { return name == "__pycache__/" })
		return digests.SumOf([]byte(digestNames(names)))
	})
	return hex.EncodeToString(sum[:])
}

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name()+"/")
		} else {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (j *Job) productsIn(dir string) (names []string) {
	if len(j.node.Needs) == 0 {
		return nil
	}
	j.products.list()
	for _, name := range j.products.children[dir] {
		state, isMade := j.products.stateFor(j.node, name)
		if isMade && j.checkout.mayList(name, state == fact.IsFolder) {
			names = append(names, path.Base(name))
		}
	}
	return names
}

// Untracked lists the names in a folder that count for a listing of it, though Git does not see them and no need
// made them. It leaves out what editors, installers and other jobs put there, or no listing would ever repeat.
// A job that goes on to use such a file has a fact about it.
func (j *Job) Untracked(dir string) (names []string) {
	c := j.checkout
	if c.IsCommit() {
		names = c.fresh.children(dir)
	} else if joined := c.remembered(fact.Fact{Kind: fact.Listing, Name: dir}, c.namesOnDisk); joined != "" {
		names = strings.Split(joined, "\x00")
	}
	return slices.DeleteFunc(names, func(entry string) bool {
		base, isDir := strings.CutSuffix(entry, "/")
		return !j.countsInListing(path.Join(dir, base), isDir)
	})
}

func (c *Checkout) namesOnDisk(dir string) string {
	return strings.Join(namesIn(c.DiskOf(dir).Path(dir)), "\x00")
}

func (j *Job) countsInListing(name string, isDir bool) bool {
	c := j.checkout
	if !c.mayList(name, isDir) {
		return false
	}
	if _, isMade := j.products.stateFor(j.node, name); isMade {
		return false
	}
	if c.IsCommit() {
		return true
	}
	if c.isOnlyOnDisk(name) || c.holdsCheckout(name) {
		return false
	}
	maker := c.Generated.Maker(name)
	if maker == "" || maker == outputs.Unwatched {
		return true
	}
	// What a need left on an earlier run is there for the job to find.
	product, isNeeded := j.products.needOf(j.node, maker)
	if !isNeeded {
		return false
	}
	return product.Result != nil || product.Node.IsSkipped
}

// mayList is false for what the tree has, and for what never counts in a listing.
func (c *Checkout) mayList(name string, isDir bool) bool {
	if _, isTracked := c.Tree.Find(name); isTracked || c.Tree.HasFolder(name) {
		return false
	}
	if c.IsUnread(name, isDir) {
		return false
	}
	classes := c.DiskOf(name).Classes
	switch classes.Of(name, isDir) {
	case wellknown.Ordinary:
		return true
	case wellknown.Install, wellknown.BuildCache:
		return classes.Of(path.Dir(name), true) != wellknown.Ordinary
	}
	return false
}

// IsUnread reports whether the config says that no verdict depends on an ignored path.
func (c *Checkout) IsUnread(name string, isDir bool) bool {
	if len(c.Config.Gate.Unread) == 0 {
		return false
	}
	isUnread, _ := pattern.Compile(c.Config.Gate.Unread).Last(name, isDir)
	return isUnread
}

// findNested lists the worktrees that lie within this one.
func (c *Checkout) findNested() (names []string) {
	repo := c.Home().Repo
	for _, admin := range repo.LinkedAdminDirs() {
		if name, isNested := strings.CutPrefix(git.CheckoutOf(admin), repo.Root+"/"); isNested {
			names = append(names, name)
		}
	}
	return names
}

func (c *Checkout) holdsCheckout(dir string) bool {
	return slices.ContainsFunc(c.known.nested(), func(nested string) bool { return paths.Within(nested, dir) })
}
