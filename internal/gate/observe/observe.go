// Package observe turns the trace of a job into facts: what it read, listed, looked for, started and wrote.
package observe

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/run/runner"
	"github.com/git-discern/git-discern/internal/run/trace"
)

// OffVariable turns watching off when it is 0.
const OffVariable = "DISCERN_OBSERVE"

// WhyOff says how the user has turned watching off for all jobs, or is "".
func WhyOff(c *config.Config) string {
	if isOn, isSet := proc.Switch(OffVariable); isSet && !isOn {
		return OffVariable + " turns watching off"
	}
	if !c.Gate.Observe {
		return "gate.observe is false"
	}
	return ""
}

// WhyNot says why a job is not to be watched, or is "". The system may still refuse.
func WhyNot(c *config.Config, job *config.Job) string {
	if why := WhyOff(c); why != "" {
		return why
	}
	if !job.Observe {
		return "the job has observe = false"
	}
	return trace.Unsupported
}

// A Run is what is known of a watched job beside its trace.
type Run struct {
	Checkout *view.Checkout
	Node     *graph.Node
	Layout   *Layout
	// Task is what was run, and Started when.
	Task    runner.Task
	Started time.Time
	// Outputs is nil for a command that declares none.
	Outputs *outputs.Set
	// KeepsFiles says that a replay restores what it made.
	KeepsFiles bool
	// Handed has the files that a per_file job was to judge.
	Handed []snapshot.File
}

// An Observation is what a job did, as far as that can be told without its view.
type Observation struct {
	// Writes has the ignored paths that it wrote, and those outside the worktree.
	Writes []outputs.Write
	// WroteTree has those that Git does not ignore. WroteIndex says that it wrote Git's.
	WroteTree  []string
	WroteIndex bool
	// Temporary has those that it made and removed again.
	Temporary []string
	// Strays has the files that it read, which Git does not ignore and the checkout does not have.
	Strays []string
	// InOtherCheckout has the files that it read in another worktree of the repository.
	InOtherCheckout []string
	// Private is a path that it read, which is neither the project's nor the machine's own.
	Private string
	// HasBuildCache says that it keeps products in a cache, so that Writes does not tell all that it makes.
	HasBuildCache bool
	// IsStamped says that Go wrote the commit into what it built.
	IsStamped bool
	// UsedHandle says that it used a path which has the worktree's token in it.
	UsedHandle bool

	run Run
	// facts are whole. The others get their states from the view.
	facts    []fact.Fact
	tracked  []string
	listed   map[string]*trace.Access
	above    map[string]bool
	commands map[string]bool
	git      map[string]bool
	// wroteIn has each folder in which the job wrote.
	wroteIn map[string]bool
}

// Read goes through a trace. Call it as soon as the job has ended, before its files are claimed.
// It may be called from any goroutine.
func Read(t *trace.Trace, run Run) *Observation {
	run.Checkout.Disk.Classes.Forget()
	o := &Observation{
		run: run, listed: map[string]*trace.Access{},
		above: map[string]bool{}, commands: map[string]bool{}, git: map[string]bool{}, wroteIn: map[string]bool{},
	}
	r := newReader(o, t)
	r.joinSubtrees()
	r.survey()
	inOrder := slices.AppendSeq(make([]string, 0, len(r.paths)), maps.Keys(r.paths))
	slices.Sort(inOrder)
	for _, path := range inOrder {
		r.take(path, r.paths[path])
	}
	r.finish()
	return o
}

// Join returns the trace of two runs of one job, the one after the other. Either may be nil.
func Join(first, second *trace.Trace) *trace.Trace {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	return &trace.Trace{
		Paths: joinPaths(maps.Clone(first.Paths), second.Paths), Apart: slices.Concat(first.Apart, second.Apart),
		Programs: slices.Concat(first.Programs, second.Programs), Servers: slices.Concat(first.Servers, second.Servers),
		Gaps: slices.Concat(first.Gaps, second.Gaps), Refused: cmp.Or(first.Refused, second.Refused),
		Unfaithful: cmp.Or(first.Unfaithful, second.Unfaithful),
	}
}

func joinPaths(into, later map[string]*trace.Access) map[string]*trace.Access {
	if into == nil {
		into = map[string]*trace.Access{}
	}
	for path, next := range later {
		earlier := into[path]
		if earlier == nil {
			into[path] = next
			continue
		}
		joined := *earlier
		if earlier.Use&trace.Created == 0 {
			joined.Use |= next.Use
			joined.Unsteady = joined.Unsteady || next.Unsteady
		}
		if earlier.Use&trace.Writes == 0 {
			if joined.Digest = nil; next.Before == earlier.Before {
				joined.Digest = next.Digest
			}
		}
		into[path] = &joined
	}
	return into
}

// mostFacts is how many facts about paths a result has, before they widen to whole folders.
const mostFacts = 50_000

// Facts are those of the run. isStored says that its outputs are stored, and so may stand for another commit's.
func (o *Observation) Facts(j *view.Job, isStored bool) []fact.Fact {
	facts := slices.Clone(o.facts)
	for _, name := range o.tracked {
		facts = append(facts, j.Now(fact.File, name))
	}
	if len(o.tracked) > 0 {
		facts = append(facts, j.Now(fact.Files, infer.Attributes))
	}
	for dir, access := range o.listed {
		facts = append(facts, o.listing(j, dir, access))
	}
	parts := maps.Clone(o.git)
	if o.IsStamped && isStored {
		parts[infer.GitHead], parts[infer.GitClean], parts[infer.GitTags] = true, true, true
	}
	byKind := map[fact.Kind]map[string]bool{fact.Above: o.above, fact.Command: o.commands, fact.Git: parts}
	for kind, names := range byKind {
		for name := range names {
			facts = append(facts, j.Now(kind, name))
		}
	}
	if j.Node().Job.Portable {
		facts = slices.DeleteFunc(facts, func(f fact.Fact) bool { return f.Kind == fact.Command })
	}
	facts = append(facts, o.places(j)...)
	isWidened := len(facts) > mostFacts
	if isWidened {
		facts = fact.Widen(facts, mostFacts, j)
	}
	return append(facts, o.needs(j, isWidened)...)
}

// places has a fact for each script that PATH gave, if the job read files near it. Versions of a tool often
// differ only in those.
func (o *Observation) places(j *view.Job) (facts []fact.Fact) {
	if j.Node().Job.Portable {
		return nil
	}
	for name := range o.commands {
		place := j.Now(fact.Place, name)
		if place.State == fact.Absent {
			continue
		}
		script, _ := j.Checkout().Infer.Toolchain().LookPath(name, j.Use)
		if o.readBelow(filepath.Dir(filepath.Dir(paths.Real(script)))) {
			facts = append(facts, place)
		}
	}
	return facts
}

func (o *Observation) readBelow(dir string) bool {
	return slices.ContainsFunc(o.facts, func(f fact.Fact) bool {
		isFile := f.State != fact.Absent && f.State != fact.IsFolder
		return isFile && paths.Within(f.Name, dir)
	})
}

// needs has a fact for each default need that the job's other facts cannot speak for.
func (o *Observation) needs(j *view.Job, isWidened bool) (facts []fact.Fact) {
	readUntracked := slices.ContainsFunc(o.facts, func(f fact.Fact) bool {
		if f.State == fact.Absent || f.IsOutside() {
			return false
		}
		return j.Checkout().Disk.Classes.Of(f.Name, f.State == fact.IsFolder) != wellknown.Install
	})
	for _, need := range j.Node().Needs {
		ended := j.Product(need)
		isUnlisted := ended == nil || !ended.IsWhole
		mayBeMissed := isUnlisted && readUntracked
		if isWidened || mayBeMissed {
			facts = append(facts, j.NeedFact(need, true))
		}
	}
	return facts
}

// listing is Unknown if somebody put a file in the folder while the job ran.
func (o *Observation) listing(j *view.Job, dir string, access *trace.Access) fact.Fact {
	f, files := j.Now(fact.Listing, dir), j.Checkout().DiskOf(dir)
	if files.Stamp(dir).Ctime == access.Before.Ctime {
		return f
	}
	if f.IsOutside() && o.wroteIn[files.Path(dir)] {
		return f // It counts as the job left it.
	}
	if f.IsOutside() {
		f.State = fact.Unknown
		return f
	}
	for _, entry := range j.Untracked(dir) {
		stamp := files.Stamp(path.Join(dir, entry))
		if !stamp.IsDir() && stamp.Ctime > o.run.Started.UnixNano() {
			f.State = fact.Unknown
		}
	}
	return f
}

// HasWritten reports whether the job wrote a file that Git does not see. o is nil if it ran no command.
func (o *Observation) HasWritten() bool { return o != nil && len(o.Writes) > 0 }

// Tracked lists the files of the tree that the job used.
func (o *Observation) Tracked() []string { return o.tracked }
