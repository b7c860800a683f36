package gate

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/observe"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/wellknown"
)

// scans is what a run knows of its worktree since jobs began to run there. A pass is only worth as much as
// the certainty that nobody touched its inputs meanwhile, so each is confirmed by a later scan.
type scans struct {
	// latest is nil until the worktree has been scanned again.
	latest *rescan
	// isOutdated says that a job has ended since then.
	isOutdated bool
	// cost is how long a scan takes.
	cost time.Duration
	// unconfirmed has the jobs whose results wait for a scan.
	unconfirmed []*jobRun
	oddities    *observe.Oddities
	// hasUnwatched says that a job may have written files that are in no record.
	hasUnwatched bool
	// awaitStore is nil until the last results are on their way to the store.
	awaitStore func()
}

// A rescan is the worktree some time after the plan's scan of it.
type rescan struct {
	tree *snapshot.Tree
	snapshot.Difference
	// checkout has the touched files as matching no content.
	checkout *view.Checkout
}

// beforeJob looks at what a job that is about to start could change.
func (r *run) beforeJob(isWatched bool) {
	c := r.plan.Checkout
	if r.oddities == nil {
		c.Tree.Settle()
		r.oddities = observe.OdditiesOf(c)
	}
	if !isWatched {
		r.follower().MissesWrites()
	}
	if !isWatched || r.Audit != nil {
		c.UsersFiles()
	}
}

// afterJob confirms a result at once where that costs little beside the job, so that a kill
// does not lose it and another worktree can have it.
func (r *run) afterJob(ctx context.Context, j *jobRun) {
	r.unconfirmed, r.isOutdated = append(r.unconfirmed, j), true
	r.hasUnwatched = r.hasUnwatched || j.Result.Unobserved != ""
	const shortest = 25 * time.Millisecond
	isWorthAScan := j.duration() >= max(shortest, 5*r.cost)
	switch {
	case j.Node.Job.Stage == config.Fix && !j.isQuiet(): // The fix stage scans anyway.
	case isWorthAScan, j.Status.Red():
		if err := r.rescan(ctx); err != nil {
			debuglog.Ignore(err, "scan after "+j.Node.Job.Name())
			return
		}
		// What another job is writing just now may be gone at the end.
		r.store(ctx, r.confirmEach(func(each *jobRun) bool { return each.Status.Red() }))
	}
}

// confirmEach returns the jobs whose results the latest scan settles.
func (r *run) confirmEach(isFinal func(*jobRun) bool) (settled []*jobRun) {
	var waiting []*jobRun
	for _, j := range r.unconfirmed {
		if j.confirm(isFinal(j)) {
			settled = append(settled, j)
		} else {
			waiting = append(waiting, j)
		}
	}
	r.unconfirmed = waiting
	return settled
}

// finish makes the last scan, if any job has run since the one before. A green run's results are
// stored while its receipt is written, and close waits for that.
func (r *run) finish(ctx context.Context) error {
	settled, err := r.confirmTheRest(ctx)
	if err != nil {
		return err
	}
	r.noteRewritten()
	r.tellFollower()
	stored, noted := parallel.Go(func() { r.store(ctx, settled) }), parallel.Go(r.writeHistory)
	r.awaitStore = func() {
		stored()
		noted()
	}
	if len(r.red) > 0 {
		r.awaitStore() // It may add a hint.
	}
	return nil
}

// confirmAll stores the results of all the jobs that have ended.
func (r *run) confirmAll(ctx context.Context) error {
	settled, err := r.confirmTheRest(ctx)
	r.store(ctx, settled)
	return err
}

func (r *run) confirmTheRest(ctx context.Context) ([]*jobRun, error) {
	if r.isOutdated {
		if err := r.rescan(ctx); err != nil {
			return nil, err
		}
	}
	return r.confirmEach(func(*jobRun) bool { return true }), nil
}

func (r *run) rescan(ctx context.Context) error {
	started, before := time.Now(), r.plan.Checkout
	tree, err := before.Tree.Rescan(ctx)
	if err != nil {
		return err
	}
	latest := &rescan{tree: tree, Difference: tree.Since(before.Tree)}
	latest.Touched = slices.DeleteFunc(latest.Touched, r.mayBeRewritten())
	if r.hasUnwatched {
		r.noteLikelyOutputs(before.WithTree(tree), false)
	}
	latest.checkout = before.WithTree(tree.Invalidate(latest.Touched))
	r.latest, r.isOutdated, r.cost = latest, false, time.Since(started)
	return nil
}

// mayBeRewritten knows the files that may be written again with the same bytes: those that the config
// says a job writes, and those that a fixer wrote.
func (r *run) mayBeRewritten() func(name string) bool {
	var lists []pattern.List
	for _, job := range r.start.Config.Jobs {
		if len(job.Artifacts) > 0 {
			lists = append(lists, pattern.Compile(job.Artifacts))
		}
		if job.Kind == config.Generator {
			lists = append(lists, pattern.Compile(job.Paths))
		}
	}
	return func(name string) bool {
		if r.mayHaveFixed(name) {
			return true
		}
		return slices.ContainsFunc(lists, func(list pattern.List) bool { return list.Matches(name) })
	}
}

// confirm checks that the job's facts still held at the latest scan. If they did not and
// that is final, they become unknown. It reports whether the result is settled.
func (j *jobRun) confirm(isFinal bool) bool {
	ended, latest := j.Result, j.latest
	mismatches := slices.Collect(fact.Check(j.fromTheScan(), j.plan.ViewIn(latest.checkout, j.Node)))
	if j.hasGaps() {
		mismatches = append(mismatches, j.unseenChanges()...)
	}
	if len(mismatches) > 0 && !isFinal {
		return false
	}
	j.asRun, j.mismatches = ended.Facts, mismatches
	unknown := make([]fact.Fact, len(mismatches))
	for i, m := range mismatches {
		slog.Debug("changed while the job ran", "job", ended.Name, "what", m.Label())
		unknown[i] = fact.Fact{Kind: m.Kind, Name: m.Name, State: fact.Unknown}
	}
	ended.Facts = ended.Facts.With(unknown...)
	j.changedTree = j.hasChangedTree()
	if j.Node.Job.PerFile && j.Status.Passed() {
		ended.Passed = store.PassedOf(slices.DeleteFunc(slices.Clone(j.fileArgs), func(file snapshot.File) bool {
			now, _ := latest.checkout.Tree.Find(file.Path)
			return now.State() != file.State()
		}))
		plan.Absorb(ended, j.decision.Earlier)
	}
	return true
}

// fromTheScan picks the facts that were not taken from the trace. Those of the trace were
// checked against what the job found.
func (j *jobRun) fromTheScan() fact.Set {
	tree, hasGaps := j.view.Checkout().Tree, j.hasGaps()
	isOfTheScan := func(f fact.Fact) bool {
		switch {
		case f.IsOutside(), f.State == fact.Unknown:
			return false
		case f.Kind == fact.Age, f.Kind == fact.Duration, f.Kind == fact.Install:
			return false
		case f.Kind != fact.File:
			return true
		}
		if _, isTracked := tree.Find(f.Name); isTracked {
			return true
		}
		return hasGaps && f.Left == ""
	}
	return j.Result.Facts.Filter(func(f fact.Fact) bool {
		if isOfTheScan(f) {
			return true
		}
		_, isInferred := j.view.Facts.Find(f.Kind, f.Name)
		return isInferred
	})
}

// unseenChanges finds what may have come and gone under a job that was not watched.
func (j *jobRun) unseenChanges() (mismatches []fact.Mismatch) {
	c := j.view.Checkout()
	if j.latest.tree.HeadMovedAndBack(c.Tree) {
		mismatches = append(mismatches, fact.Mismatch{Fact: fact.Fact{Kind: fact.Git, Name: infer.GitHead}})
	}
	for f := range j.view.IgnoredFiles().All() {
		if c.DiskOf(f.Name).Stamp(f.Name).Ctime > j.started.UnixNano() {
			mismatches = append(mismatches, fact.Mismatch{Fact: f})
		}
	}
	return mismatches
}

// hasChangedTree reports whether the job changed a file that Git does not ignore, or a fixer the index.
// A replay would not.
func (j *jobRun) hasChangedTree() bool {
	changed := j.latest.Changed
	switch {
	case j.Node.Job.Stage == config.Fix && !j.latest.tree.Index().StagesAlike(j.view.Checkout().Tree.Index()):
		return true
	case j.Result.Unobserved == "" && j.seen == nil:
		return false
	case j.Result.Unobserved == "":
		changed = intersect(changed, j.seen.WroteTree)
	case j.Node.Job.Stage != config.Fix:
		return false // Whoever wrote them, those among its inputs are mismatches.
	}
	if !j.Node.Job.PerFile {
		return len(changed) > 0
	}
	isHanded := map[string]bool{}
	for _, file := range j.fileArgs {
		isHanded[file.Path] = true
	}
	return slices.ContainsFunc(changed, func(name string) bool { return !isHanded[name] })
}

// intersect keeps the order of the first list.
func intersect(names, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return !found
	})
}

// noteLikelyOutputs takes the ignored files that have appeared for the work of a job that was not watched.
// Else each run would find new files of the user's, and none would ever be replayed. Nothing is deleted
// or replaced on this guess, and a result that could have read such a file stays in its worktree.
func (r *run) noteLikelyOutputs(now *view.Checkout, withRewritten bool) {
	before := r.plan.Checkout.UsersFiles()
	included, err := view.Included(now.Project.Repo.Root)
	debuglog.Ignore(err, "read "+view.IncludeFile)
	now.Generated.Claim(outputs.Unwatched, slices.DeleteFunc(now.UsersFiles().List(), func(f fact.Fact) bool {
		if wellknown.IsSettings(f.Name) || included.Matches(f.Name) {
			return true
		}
		earlier, wasThere := before.Find(fact.File, f.Name)
		if withRewritten {
			return earlier.State == f.State
		}
		return wasThere
	}))
}

// noteRewritten does the same for the files that were there and have changed. They have cost this run its passes.
func (r *run) noteRewritten() {
	if r.hasUnwatched && r.latest != nil {
		r.noteLikelyOutputs(r.latest.checkout, true)
	}
}
