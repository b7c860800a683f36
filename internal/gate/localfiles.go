package gate

import (
	"context"
	"slices"
	"sync"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/wellknown"
)

// localFiles lists the ignored files behind the passes that a fresh checkout lacks, or has otherwise.
func (r *run) localFiles(ctx context.Context) (names []string) {
	const mostListed = 200
	c := r.plan.Checkout
	if c.IsFresh {
		return nil
	}
	fresh := sync.OnceValue(func() *view.Checkout {
		fresh, err := c.AsFresh(ctx)
		if err != nil {
			debuglog.Ignore(err, "imagine a fresh checkout")
			return c
		}
		install.Ready(fresh, r.plan.Store)
		return fresh
	})
	for _, o := range r.reported() {
		if o.Result == nil {
			continue
		}
		for _, f := range r.ignoredFilesBehind(o) {
			if r.plan.ViewIn(fresh(), o.Node).State(f) != f.State {
				names = append(names, f.Name)
			}
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return names[:min(len(names), mostListed)]
}

// ignoredFilesBehind leaves out installs, and what the job or its needs made.
func (r *run) ignoredFilesBehind(o *Outcome) []fact.Fact {
	c, facts := r.plan.Checkout, o.Result.Facts
	files := slices.Collect(facts.Of(fact.File))
	if _, isUnwatched := facts.Find(fact.Ignored, ""); isUnwatched {
		files = append(files, r.plan.View(o.Node).IgnoredFiles().List()...)
	}
	return slices.DeleteFunc(files, func(f fact.Fact) bool {
		switch {
		case f.IsOutside(), f.State == fact.Absent, f.State == fact.IsFolder:
			return true
		case snapshot.IsState(f.State), f.State == fact.Unknown:
			return true
		case c.Disk.Classes.Of(f.Name, false) == wellknown.Install:
			return true
		}
		maker := c.Generated.MakerOf(f.Name, f.State)
		return maker == o.Node.Job.Name() || o.Node.FollowsJob(maker)
	})
}

func describeLocalFiles(files []string) string {
	return "The jobs may have read ignored files that a fresh checkout lacks, or has otherwise: " +
		text.Names(files) + ". So accept and a push gate a fresh checkout, which has only the main checkout's " +
		view.IncludeFile + " files. If Git ignores one by mistake, `git check-ignore -v FILE` shows why."
}
