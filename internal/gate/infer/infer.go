// Package infer works out the facts of a job before it runs, from its definition and
// from what its commands name. It runs no command.
package infer

import (
	"slices"
	"sync"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// The names of the settings and of the sets of files. Users see them when one changes.
const (
	Definition    = "definition"
	Platform      = "platform"
	WorktreeEnv   = "worktree.env"
	EnvMode       = "gate.env_mode"
	Arguments     = "arguments"
	SetupCommands = "setup commands"
	LinkTargets   = "link targets"

	DeclaredInputs = "inputs"
	DefaultInputs  = "default inputs"
	AllFiles       = "all files"
	// Attributes is every .gitattributes, which say what bytes a checkout makes of a file.
	Attributes = ".gitattributes"
	// Untracked is those of a job's inputs that the index lacks, which `git grep` would not see.
	Untracked = "untracked inputs"
	// Counted is what a standard's `per` counts, and FileArgs what takes the place of {files}.
	Counted  = "per"
	FileArgs = "files"
)

// A Source is all that facts are inferred from.
type Source struct {
	toolchain.Source
	Config *config.Config
	// FileFilter narrows the files that jobs are handed to these sorted paths, unless it is nil.
	FileFilter []string
	// IsLinked says that the worktree gets [worktree.env].
	IsLinked bool
	Env      proc.Env
	// Platform is like "linux/amd64".
	Platform string
}

// An Inferrer serves one snapshot. What several jobs share is hashed once. It is not safe for concurrent use.
type Inferrer struct {
	// source is what was given, with its variables made to fit this checkout.
	given, source Source
	// Inputs selects among the snapshot's files.
	Inputs *Inputs
	// Toolchain looks at the tree on its first call.
	Toolchain func() *toolchain.Toolchain

	setupDigest func() string
	attributes  func() string
	ambient     func() []string
	jobs        map[*graph.Node]*Job
	keys        map[*graph.Node]string
}

// A Job is what is known of a job before it runs.
type Job struct {
	Invocation run.Invocation
	Use        *toolchain.Use
	// Foreign has its installs that lead into another checkout.
	Foreign []toolchain.Foreign
	// Facts hold for every result of the job, watched or not. They leave out its needs.
	Facts fact.Set
	// Variables has the value behind each Variable and Ambient fact.
	Variables map[string]string
	// MatchesNothing says that its `inputs` select no file, so that they say nothing of what it reads.
	MatchesNothing bool
	// HasNoFiles says that the job is for files, and that there is none.
	HasNoFiles bool
}

// New reads nothing yet.
func New(source Source) *Inferrer {
	given := source
	source.Env = source.ForThisCheckout(source.Env)
	in := &Inferrer{
		given: given, source: source, Inputs: newInputs(source.Tree, source.Config.Neutral),
		jobs: map[*graph.Node]*Job{}, keys: map[*graph.Node]string{},
	}
	in.Toolchain = sync.OnceValue(func() *toolchain.Toolchain {
		return toolchain.New(source.Source, in.Inputs.manifests())
	})
	in.setupDigest = sync.OnceValue(in.digestSetup)
	in.attributes = sync.OnceValue(in.digestAttributes)
	in.ambient = sync.OnceValue(in.ambientNames)
	return in
}

// WithNewTools returns an Inferrer that has yet to look at the tools. The keys stay those of the run's start.
func (in *Inferrer) WithNewTools() *Inferrer {
	renewed := New(in.given)
	renewed.Inputs, renewed.keys = in.Inputs, in.keys
	return renewed
}

// Job works the facts out on its first call for a node.
func (in *Inferrer) Job(node *graph.Node) *Job {
	if j := in.jobs[node]; j != nil {
		return j
	}
	job := node.Job
	j := &Job{Invocation: run.NewInvocation(job, in.envFor(job)), Variables: map[string]string{}}
	commands := slices.Concat(j.Invocation.Commands, j.Invocation.Extract)
	j.Use = in.Toolchain().Of(commands, j.Invocation.Dir, j.Invocation.Inherited, j.Invocation.Own)
	facts := slices.Concat(in.settings(node, j), in.variables(job, j), in.tools(job, j), in.files(node, j))
	j.Facts = fact.NewSet(slices.DeleteFunc(facts, func(f fact.Fact) bool {
		isWaived := job.Portable && IsOfThisMachine(f)
		return f.State == fact.Absent || isWaived
	})...)
	if len(node.Args) > 0 {
		j.Invocation.Commands = run.WithArgs(job.Run, node.Args)
	}
	in.jobs[node] = j
	return j
}

func (in *Inferrer) settings(node *graph.Node, j *Job) []fact.Fact {
	facts := []fact.Fact{
		setting(Definition, define(node.Job, j.Invocation)),
		{Kind: fact.Setting, Name: Platform, State: in.source.Platform},
		{Kind: fact.Setting, Name: SetupCommands, State: in.setupDigest()},
	}
	if len(node.Args) > 0 {
		var f fields
		f.list(Arguments, node.Args)
		facts = append(facts, setting(Arguments, f))
	}
	if node.Job.Cache.PerCommit {
		facts = append(facts, fact.Fact{Kind: fact.Setting, Name: "commit", State: string(in.source.Tree.Head.Commit)})
	}
	return facts
}

func setting(name string, encoded fields) fact.Fact {
	return fact.Fact{Kind: fact.Setting, Name: name, State: digests.Of(encoded)}
}

func (in *Inferrer) tools(job *config.Job, j *Job) []fact.Fact {
	tools := in.Toolchain()
	facts := []fact.Fact{{Kind: fact.Utility, Name: "sh", State: tools.Implementation("sh", j.Use)}}
	for name, sum := range j.Use.Digests {
		facts = append(facts, fact.Fact{Kind: fact.Program, Name: name, State: sum})
	}
	if len(job.Toolchain) > 0 {
		sum, _ := tools.Declared(job.Toolchain, in.source.Env.Get("HOME"))
		facts = append(facts, fact.Fact{Kind: fact.Toolchain, State: sum})
	}
	if keepsDefaults(job.Toolchain) {
		for _, stack := range j.Use.Stacks {
			found := tools.Stack(stack, j.Use)
			facts = append(facts, fact.Fact{Kind: fact.Toolchain, Name: stack.Name, State: found.Digest})
			j.Foreign = append(j.Foreign, found.Foreign...)
		}
	}
	var targets fields
	_, outside := in.Inputs.linkTargets(job, j.Use.Inputs)
	for _, link := range outside {
		if !pattern.Compile(in.source.Config.Gate.Unread).Matches(link.Path) {
			targets.text(link.Path, tools.Outside(link.Target))
		}
	}
	if targets != nil {
		facts = append(facts, setting(LinkTargets, targets))
	}
	return facts
}

// IsOfThisMachine knows the facts that a portable job leaves out. The files
// that its own `toolchain` names stay, as do lockfiles, which are inputs.
func IsOfThisMachine(f fact.Fact) bool {
	switch f.Kind {
	case fact.Program, fact.Command, fact.Utility:
		return true
	case fact.Toolchain:
		return f.Name != ""
	}
	return f.Kind == fact.Setting && f.Name == Platform
}

// HasToolchainFiles reports whether a job's `toolchain` patterns select a file.
func (in *Inferrer) HasToolchainFiles(patterns []string) bool {
	_, count := in.Toolchain().Declared(patterns, in.source.Env.Get("HOME"))
	return count > 0
}

// keepsDefaults is false only for an empty list. Naming one variable must not
// quietly take GOFLAGS out of the facts.
func keepsDefaults(declared []string) bool { return declared == nil || len(declared) > 0 }

// Key names a job together with its inputs, its tools and those of its needs. A teammate's result is looked up by it,
// and so is a scope's at a base that the user vouches for. It has nothing of any variable's value.
func (in *Inferrer) Key(node *graph.Node) string {
	if key, known := in.keys[node]; known {
		return key
	}
	facts := slices.DeleteFunc(in.Job(node).Facts.List(), func(f fact.Fact) bool {
		isFileArgs := f.Kind == fact.Files && f.Name == FileArgs
		return isFileArgs || slices.Contains([]fact.Kind{fact.Variable, fact.Ambient}, f.Kind)
	})
	facts = append(facts, fact.Fact{Kind: fact.Files, Name: DefaultInputs, State: in.Files(node, DefaultInputs)})
	for _, need := range CountedNeeds(node) {
		facts = append(facts, fact.Fact{Kind: fact.Need, Name: need.Job.Name(), State: in.Key(need)})
	}
	in.keys[node] = fact.NewSet(facts...).Digest()
	return in.keys[node]
}

// CountedNeeds are those that count for a job which is not watched. So that a scope's gate can
// be skipped at all, a build that it waits for by default counts only if it says what it reads or makes.
func CountedNeeds(node *graph.Node) []*graph.Node {
	if node.Job.Kind != config.ScopeGate || node.Job.Needs != nil {
		return node.Needs
	}
	return slices.DeleteFunc(slices.Clone(node.Needs), func(need *graph.Node) bool { return need.Job.Inputs == nil })
}
