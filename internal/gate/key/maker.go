package key

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run"
)

// A Source is all that keys are made from.
type Source struct {
	Config *config.Config
	Tree   *snapshot.Tree
	// Root is the worktree whose installs count. It is empty in a bare repository.
	Root string
	// Linked says that the worktree gets [worktree.env].
	Linked bool
	Env    proc.Env
	// Platform is like "linux/amd64".
	Platform string
}

// A Maker works out the keys of one snapshot. What several jobs share is
// hashed once. It is not safe for concurrent use.
type Maker struct {
	source Source
	// Inputs selects among the snapshot's files.
	Inputs    *Inputs
	toolchain func() *toolchain
	contexts  map[config.JobID]Parts
}

// NewMaker reads nothing yet.
func NewMaker(source Source) *Maker {
	return &Maker{
		source: source, Inputs: newInputs(source.Tree, source.Config.Neutral), contexts: map[config.JobID]Parts{},
		toolchain: sync.OnceValue(func() *toolchain { return newToolchain(source.Root, source.Tree, source.Env) }),
	}
}

// Invocation is what the job would run on this snapshot.
func (m *Maker) Invocation(job *config.Job) run.Invocation {
	invocation := run.NewInvocation(job, m.source.Env)
	invocation.Handed = m.Inputs.FilesFor(job)
	if job.Standard != nil && job.Standard.Per.Unit != "" {
		invocation.Files = m.Inputs.Select(job.Standard.Per.Paths)
	}
	return invocation
}

// Parts is a job's key but for its needs. It also reports whether the job's
// inputs match any file; if not, the key says nothing of what the job reads.
func (m *Maker) Parts(job *config.Job, invocation run.Invocation) (parts Parts, hasInputs bool) {
	parts = maps.Clone(m.context(job, invocation))
	parts[PartInputs], hasInputs = m.Inputs.of(job)
	if invocation.Files != nil {
		parts[PartCounted] = digestFiles(invocation.Files)
	}
	if job.Files != nil {
		parts[PartFiles], hasInputs = digestFiles(invocation.Handed), true
	}
	return parts, hasInputs
}

// Context is the parts of a job's key that its commit does not decide.
func (m *Maker) Context(job *config.Job) Parts {
	return m.context(job, run.NewInvocation(job, m.source.Env))
}

func (m *Maker) context(job *config.Job, invocation run.Invocation) Parts {
	if parts, known := m.contexts[job.ID]; known {
		return parts
	}
	parts := Parts{PartDefinition: Digest(define(job, invocation)), PartPlatform: m.source.Platform}
	if invocation.Timeout != config.DefaultTimeout {
		parts[PartTimeout] = invocation.Timeout.String()
	}
	// It is hashed unexpanded, so worktrees share passes though each has its own database.
	if shared := m.source.Config.Worktree.Env; len(shared) > 0 {
		var f fields
		f.list(PartWorktreeEnv, sortedSet(config.Assignments(shared)))
		parts[PartWorktreeEnv] = Digest(f)
	}
	m.addVariables(parts, invocation, job.Environment)
	if keepsDefaults(job.Environment) {
		m.addVariables(parts, invocation, m.toolchain().variables)
	}
	if len(job.Toolchain) > 0 {
		parts[PartToolchain], _ = m.toolchain().declared(job.Toolchain)
	}
	if keepsDefaults(job.Toolchain) {
		maps.Copy(parts, m.toolchain().usual())
	}
	m.contexts[job.ID] = parts
	return parts
}

// HasToolchainFiles reports whether a job's `toolchain` patterns select a file.
func (m *Maker) HasToolchainFiles(patterns []string) bool {
	_, count := m.toolchain().declared(patterns)
	return count > 0
}

// keepsDefaults is false only for an empty list. Naming one variable must not
// quietly take GOFLAGS out of the key.
func keepsDefaults(declared []string) bool { return declared == nil || len(declared) > 0 }

func (m *Maker) addVariables(parts Parts, invocation run.Invocation, names []string) {
	for _, name := range names {
		value, isSet := invocation.Inherited.Lookup(name)
		if name == "DISCERN_ROOT" || strings.HasPrefix(name, "DISCERN_WORKTREE_") {
			value, isSet = m.source.Root, true
		}
		_, setByJob := proc.Env(invocation.Own).Lookup(name)
		setByWorktree := m.source.Linked && slices.ContainsFunc(m.source.Config.Worktree.Env, func(v config.Variable) bool { return v.Name == name })
		if isSet && !setByJob && !setByWorktree {
			parts[PartVariable+name] = Digest([]byte(name + "=" + value))
		}
	}
}
