package view

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A Job is a checkout as one job would find it. It implements fact.View.
type Job struct {
	*infer.Job
	checkout *Checkout
	node     *graph.Node
	products *Products
	// asked is when the verdict was asked for. If that is zero, nothing has expired.
	asked time.Time
}

// For returns the view of a job whose needs have ended.
func (c *Checkout) For(node *graph.Node, products *Products, asked time.Time) *Job {
	return &Job{Job: c.Infer.Job(node), checkout: c, node: node, products: products, asked: asked}
}

// Checkout returns what the view is of.
func (j *Job) Checkout() *Checkout { return j.checkout }

// Node returns the job's own.
func (j *Job) Node() *graph.Node { return j.node }

// Product returns the result of one of the job's needs, or nil.
func (j *Job) Product(need *graph.Node) *store.Result { return j.products.Of(need) }

// Required implements fact.View.
func (j *Job) Required(set fact.Set) fact.Set {
	var more []fact.Fact
	for _, need := range j.node.Needs {
		// A file that nobody here has could be one that the job looked for.
		ended := j.products.Of(need)
		isAbsent := ended != nil && ended.IsAbsent
		if isAbsent || slices.Contains(j.node.Declared(), need) {
			more = append(more, j.NeedFact(need, true))
		}
	}
	if _, isUnwatched := set.Find(fact.Ignored, ""); isUnwatched {
		more = slices.Concat(more, j.defaultNeeds(), j.namedIgnoredFiles())
	}
	for range set.Of(fact.Available) {
		more = append(more, j.available()...)
		break
	}
	return j.Facts.With(more...)
}

// State implements fact.View.
func (j *Job) State(f fact.Fact) string {
	c := j.checkout
	switch f.Kind {
	case fact.File:
		if j.isOwnLeftover(f) {
			return fact.Absent
		}
		return j.fileState(f.Name)
	case fact.Files:
		return c.Infer.Files(j.node, f.Name)
	case fact.Listing:
		return j.listingState(f)
	case fact.Folder:
		return c.remembered(f, c.folderState)
	case fact.Above:
		return c.remembered(f, c.aboveState)
	case fact.Bytes:
		return c.bytesState(f.Name)
	case fact.Ignored:
		return j.IgnoredFiles().Digest()
	case fact.Install:
		return c.installState(f)
	case fact.Need:
		return j.needState(f)
	case fact.Git:
		return c.remembered(f, c.gitState)
	case fact.Setting, fact.Program, fact.Toolchain:
		inferred, _ := j.Facts.Find(f.Kind, f.Name)
		return inferred.State
	case fact.Variable, fact.Ambient:
		return j.variableState(f)
	case fact.Command:
		return c.Infer.Toolchain().Command(f.Name, j.Use)
	case fact.Place:
		return c.Infer.Toolchain().Place(f.Name, j.Use)
	case fact.Utility:
		return c.Infer.Toolchain().Implementation(f.Name, j.Use)
	case fact.Available:
		return c.Infer.Toolchain().Available(j.Use).Stamps[f.Name]
	case fact.Worktree:
		return c.worktreeState(f)
	case fact.Signer:
		return keptIf(f, c.trusts(f))
	case fact.Age:
		return keptIf(f, j.isYoungEnough(f))
	case fact.Duration:
		return keptIf(f, j.isQuickEnough(f))
	}
	return fact.Unknown
}

// keptIf is the state of a fact that holds for a whole range of states.
func keptIf(f fact.Fact, holds bool) string {
	if holds {
		return f.State
	}
	return fact.Unknown
}

// A thing is what a fact is about.
type thing struct {
	kind fact.Kind
	name string
}

func (c *Checkout) remembered(f fact.Fact, look func(name string) string) string {
	subject := thing{f.Kind, f.Name}
	state, known := c.known.states[subject]
	if !known {
		state = look(f.Name)
		c.known.states[subject] = state
	}
	return state
}

// Now returns the fact about one thing as it is in this view.
func (j *Job) Now(kind fact.Kind, name string) fact.Fact {
	f := fact.Fact{Kind: kind, Name: name}
	f.State = j.State(f)
	return f
}

// Defaults are the facts that stand in for what a job reads, where watching has not shown all of that.
func (j *Job) Defaults() []fact.Fact {
	facts := append(j.defaultNeeds(), j.Now(fact.Files, infer.DefaultInputs))
	if !j.node.Job.PerFile {
		facts = append(facts, j.Now(fact.Files, infer.Untracked))
	}
	for _, part := range j.GitAskedBy() {
		facts = append(facts, j.Now(fact.Git, part))
	}
	return facts
}

func (j *Job) defaultNeeds() (facts []fact.Fact) {
	for _, need := range infer.CountedNeeds(j.node) {
		if !slices.Contains(j.node.Declared(), need) {
			facts = append(facts, j.NeedFact(need, false))
		}
	}
	return facts
}

// Unwatched adds to Defaults all else that a job could have read.
func (j *Job) Unwatched() []fact.Fact {
	c := j.checkout
	facts := slices.Concat(j.Defaults(), j.namedIgnoredFiles(), []fact.Fact{j.Now(fact.Ignored, "")})
	if !j.node.Job.Portable {
		facts = append(facts, j.available()...)
	}
	if j.mayUseInstalls() && c.known.installed() != fact.Absent {
		facts = append(facts, fact.Fact{Kind: fact.Install, State: c.known.installed()})
	}
	if leftover := j.leftover(); leftover != "" {
		facts = append(facts, c.TiedBy(leftover))
	}
	return facts
}

func (j *Job) mayUseInstalls() bool {
	return slices.ContainsFunc(j.Use.Stacks, func(stack detect.Stack) bool {
		return !slices.Contains([]string{detect.Go, detect.Rust}, stack.Name)
	}) || len(j.Use.Stacks) == 0
}

func (j *Job) available() []fact.Fact {
	programs := j.checkout.Infer.Toolchain().Available(j.Use)
	facts := make([]fact.Fact, len(programs.Names))
	for i, name := range programs.Names {
		facts[i] = fact.Fact{Kind: fact.Available, Name: name, State: programs.Stamps[name]}
	}
	return facts
}

// salted begins the state of a variable in a result that has left its machine.
const salted = "salted "

// Salted spells the fact of a variable so that its value can be tested only slowly, and one guess at a time.
func Salted(f fact.Fact, salt string) fact.Fact {
	const rounds, length = 4096, 16
	sum, _ := pbkdf2.Key(sha256.New, f.State, []byte(salt), rounds, length)
	f.State = salted + salt + " " + hex.EncodeToString(sum)
	return f
}

func (j *Job) variableState(f fact.Fact) string {
	value, isSet := j.Variables[f.Name]
	if !isSet {
		return fact.Absent
	}
	now := fact.Fact{State: digests.Of([]byte(f.Name + "=" + value))}
	if rest, isSalted := strings.CutPrefix(f.State, salted); isSalted {
		salt, _, _ := strings.Cut(rest, " ")
		return Salted(now, salt).State
	}
	return now.State
}
