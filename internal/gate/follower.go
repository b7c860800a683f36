package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/wellknown"
)

// A Follower hears what a run does to its worktree and reads there, so that it can tell when another is due.
// Its methods may be called from any goroutine.
type Follower interface {
	// AfterFixers is called once no more jobs are meant to change files.
	AfterFixers(*config.Config)
	// BeforeWrite gets each absolute path that a watched job is about to write.
	BeforeWrite(path string)
	// MissesWrites is called if a job may write files that BeforeWrite does not hear of.
	MissesWrites()
	// DependsOn gets the facts of a result about the user's ignored files, and about the worktree's neighbours.
	DependsOn([]fact.Fact)
}

type noFollower struct{}

func (noFollower) AfterFixers(*config.Config) {}
func (noFollower) BeforeWrite(string)         {}
func (noFollower) MissesWrites()              {}
func (noFollower) DependsOn([]fact.Fact)      {}

func (r *run) follower() Follower { return cmp.Or[Follower](r.request.Follower, noFollower{}) }

func (r *run) tellFollower() {
	if r.request.Follower == nil {
		return
	}
	c := r.plan.Checkout
	ignorer := c.Tree.Ignorer()
	isUsers := func(f fact.Fact) bool {
		switch {
		case f.IsOutside():
			return strings.HasPrefix(f.Name, "../")
		case f.State == fact.IsFolder, !ignorer.Ignores(f.Name, false):
			return false
		}
		return c.Disk.Classes.Of(f.Name, false) == wellknown.Ordinary && c.Generated.Maker(f.Name) == ""
	}
	for _, o := range r.reported() {
		if o.Result == nil {
			continue
		}
		files := slices.Collect(o.Result.Facts.Of(fact.File))
		if _, isUnwatched := o.Result.Facts.Find(fact.Ignored, ""); isUnwatched {
			files = append(files, r.plan.View(o.Node).IgnoredFiles().List()...)
		}
		r.request.Follower.DependsOn(slices.DeleteFunc(files, func(f fact.Fact) bool { return !isUsers(f) }))
	}
}
