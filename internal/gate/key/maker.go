package key

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run"
)

// A Source is all that keys are made from.
type Source struct {
	toolchain.Source
	Config *config.Config
	// Among narrows the files that jobs are handed to these paths, unless it is nil.
	Among []string
	// Linked says that the worktree gets [worktree.env].
	Linked bool
	Env    proc.Env
	// Platform is like "linux/amd64".
	Platform string
	// Install is what the worktree's installs were made for. A commit has none.
	Install install.Record
}

// A Maker works out the keys of one snapshot. What several jobs share is
// hashed once. It is not safe for concurrent use.
type Maker struct {
	source Source
	// Inputs selects among the snapshot's files.
	Inputs *Inputs
	// Toolchain and Wanted look at the tree on their first call.
	Toolchain func() *toolchain.Toolchain
	Wanted    func() install.Wanted
	jobs      map[config.JobID]*jobFacts
}

// jobFacts are what is known of a job before its inputs are looked at.
type jobFacts struct {
	invocation run.Invocation
	use        *toolchain.Use
	context    Parts
	foreign    []toolchain.Foreign
}

// NewMaker reads nothing yet.
func NewMaker(source Source) *Maker {
	source.Env = source.ForThisCheckout(source.Env)
	m := &Maker{source: source, Inputs: newInputs(source.Tree, source.Config.Neutral), jobs: map[config.JobID]*jobFacts{}}
	m.Toolchain = sync.OnceValue(func() *toolchain.Toolchain { return toolchain.New(source.Source) })
	m.Wanted = sync.OnceValue(func() install.Wanted { return install.WantedBy(source.Config, m.Toolchain(), source.Env) })
	return m
}

// Invocation is what the job would run on this snapshot.
func (m *Maker) Invocation(job *config.Job) run.Invocation {
	invocation := m.factsOf(job).invocation
	invocation.Handed = m.Inputs.filesFor(job, m.source.Among)
	if job.Standard != nil && job.Standard.Per.Unit != "" {
		invocation.Files = m.Inputs.Select(job.Standard.Per.Paths)
	}
	return invocation
}

// Parts is a job's key but for its needs. It also reports whether the job's
// inputs match any file; if not, the key says nothing of what the job reads.
func (m *Maker) Parts(job *config.Job, invocation run.Invocation) (parts Parts, hasInputs bool) {
	parts = maps.Clone(m.Context(job))
	parts[PartInputs], hasInputs = m.Inputs.of(job)
	if implied := m.Implied(job); len(implied) > 0 {
		parts[PartInputs] = Digest([]byte(parts[PartInputs] + m.Inputs.digestPaths(implied)))
	}
	if setup := m.Wanted().Setup; setup != "" {
		parts[PartSetup] = setup
	}
	if tree := m.source.Tree; m.Use(job).AsksWhatIsStaged && !tree.IsClean() {
		parts[PartStaged] = digestStaged(tree)
	}
	if invocation.Files != nil {
		parts[PartCounted] = digestFiles(invocation.Files)
	}
	if job.Files != nil {
		parts[PartFiles], hasInputs = digestFiles(invocation.Handed), true
	}
	return parts, hasInputs
}

// Implied lists the files that are a job's inputs whatever `inputs` says: its
// scripts, its stacks' manifests, and the targets of its symlinks.
func (m *Maker) Implied(job *config.Job) []string {
	implied := m.Use(job).Inputs
	if targets, _ := m.Inputs.linkTargets(job, implied); len(targets) > 0 {
		implied = slices.Concat(implied, targets)
	}
	return implied
}

// LinkTargets lists the files that the symlinks among a scope's paths and inputs lead to.
func (m *Maker) LinkTargets(job *config.Job) []string {
	narrowed := *job
	narrowed.Inputs = append([]string{}, job.Inputs...)
	targets, _ := m.Inputs.linkTargets(&narrowed, m.Use(job).Inputs)
	return targets
}

// Context is the parts of a job's key that its commit does not decide.
func (m *Maker) Context(job *config.Job) Parts { return m.factsOf(job).context }

// Use is what a job's commands name.
func (m *Maker) Use(job *config.Job) *toolchain.Use { return m.factsOf(job).use }

// Foreign lists the job's installs that lead into another checkout.
func (m *Maker) Foreign(job *config.Job) []toolchain.Foreign { return m.factsOf(job).foreign }

func (m *Maker) factsOf(job *config.Job) *jobFacts {
	if facts := m.jobs[job.ID]; facts != nil {
		return facts
	}
	invocation := run.NewInvocation(job, m.source.Env)
	use := m.Toolchain().Of(slices.Concat(invocation.Commands, invocation.Extract), invocation.Dir, invocation.Inherited, invocation.Own)
	facts := &jobFacts{invocation: invocation, use: use}
	facts.context = Parts{PartDefinition: Digest(define(job, invocation)), PartPlatform: m.source.Platform}
	if invocation.Timeout != config.DefaultTimeout {
		facts.context[PartTimeout] = invocation.Timeout.String()
	}
	if job.Cache.PerCommit {
		facts.context[PartCommit] = string(m.source.Tree.Head.Commit)
	}
	if ranOn := m.source.Install.StepsRanOn; ranOn != "" && ranOn != m.Wanted().Steps {
		facts.context[PartOldSetup] = ranOn
	}
	m.addVariables(facts, job)
	m.addTools(facts, job)
	if job.Portable {
		maps.DeleteFunc(facts.context, isOfThisMachine)
	}
	m.jobs[job.ID] = facts
	return facts
}

func (m *Maker) addTools(facts *jobFacts, job *config.Job) {
	tools := m.Toolchain()
	for name, sum := range facts.use.Digests {
		facts.context[PartProgram+name] = sum
	}
	if len(job.Toolchain) > 0 {
		facts.context[PartToolchain], _ = tools.Declared(job.Toolchain, m.source.Env.Get("HOME"))
	}
	for _, stack := range facts.use.Stacks {
		if keepsDefaults(job.Toolchain) {
			found := tools.Stack(stack, facts.use)
			facts.context[PartToolchain+" "+stack.Name], facts.foreign = found.Digest, append(facts.foreign, found.Foreign...)
		}
	}
	var targets fields
	_, outside := m.Inputs.linkTargets(job, facts.use.Inputs)
	for _, link := range outside {
		if !matchesAny([][]string{m.source.Config.Gate.Unread})(link.Path) {
			targets.text(link.Path, tools.Outside(link.Target))
		}
	}
	if targets != nil {
		facts.context[PartLinks] = Digest(targets)
	}
}

// isOfThisMachine knows the parts that a portable job leaves out. The files
// that its own `toolchain` names stay, as do lockfiles, which are inputs.
func isOfThisMachine(label, _ string) bool {
	return label == PartPlatform || strings.HasPrefix(label, PartProgram) || strings.HasPrefix(label, PartToolchain+" ")
}

// HasToolchainFiles reports whether a job's `toolchain` patterns select a file.
func (m *Maker) HasToolchainFiles(patterns []string) bool {
	_, count := m.Toolchain().Declared(patterns, m.source.Env.Get("HOME"))
	return count > 0
}

// keepsDefaults is false only for an empty list. Naming one variable must not
// quietly take GOFLAGS out of the key.
func keepsDefaults(declared []string) bool { return declared == nil || len(declared) > 0 }
