// Package config reads and edits discern.toml.
package config

import (
	"runtime"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/project/detect"
)

// FileName is the config's name at the worktree's root.
const FileName = "discern.toml"

// The limits of a config.
const (
	MaxBytes = 1 << 20
	MaxDepth = 32
	MaxJobs  = 1000
)

// DefaultTimeout is a job's time limit where the config gives none.
const DefaultTimeout = 10 * time.Minute

// Config is a project's whole definition, with defaults filled in.
type Config struct {
	// Source is the text that this was read from.
	Source []byte
	// Detected says that there is no discern.toml, and Source was made up.
	Detected bool
	// Unreadable says that Source is not TOML, so that all has its default.
	Unreadable bool
	// Proposed has the jobs that were detected.
	Proposed []detect.Job
	// Hints tell of what was ignored.
	Hints []string

	Project    Project
	Repository Repository
	Gate       Gate
	// Jobs has every step of the gate in file order: [jobs], then generators,
	// scope gates and standards.
	Jobs []*Job
	// definitions is what Jobs was before Expand.
	definitions []*Job
	// Neutral has the paths of each neutral scope.
	Neutral  [][]string
	Hooks    []Hook
	Worktree Worktree
	Share    Share
	Map      Map
	Guidance Guidance
	Meta     Meta

	Landing     Landing
	Checkpoints []*Checkpoint
}

// Project is the [project] table.
type Project struct {
	Name string
	Slug string
	// Agents is nil when the key is absent.
	Agents       []string
	SingleWriter bool
	Logbook      bool
}

// Repository is the [repository] table.
type Repository struct {
	Trunk        string
	BranchPrefix string
	Ensure       []string
}

// Gate is the [gate] table.
type Gate struct {
	// Observe has jobs watched, where the system allows it.
	Observe            bool
	FailFast           bool
	Timeout            time.Duration
	StageFixes         bool
	Stream             bool
	MaxParallel        int
	ConcurrentTestRuns int
	// EnvMode says which variables jobs get. PassEnv reach them, and are in no key.
	EnvMode EnvMode
	PassEnv []string
	// Unread has the patterns of ignored files that no job reads.
	Unread []string
	// StoreLimit is the most bytes that stored outputs may take.
	StoreLimit int64
}

// An EnvMode is how much of the environment jobs get.
type EnvMode string

// Loose is all of it. Strict is the keyed variables, gate.pass_env and a small base.
const (
	Loose  EnvMode = "loose"
	Strict EnvMode = "strict"
)

// Worktree is the [worktree] table and those below it.
type Worktree struct {
	Root      string
	Env       []Variable
	Steps     []string
	Ensure    []string
	Teardown  []string
	Resources []*Resource
}

// A Resource is something outside the repository that each worktree gets its
// own of.
type Resource struct {
	Name     string
	Create   []string
	Destroy  []string
	Ensure   []string
	Retries  int
	Required bool
	GC       bool
}

// A Variable is one entry of an env table.
type Variable struct{ Name, Value string }

// Map is the [map] table.
type Map struct{ Dir string }

// Guidance is the [guidance] table.
type Guidance struct{ Sources []string }

// Meta is the [meta] table.
type Meta struct{ Bootstrapped bool }

func defaults() *Config {
	return &Config{
		Project:    Project{SingleWriter: true, Logbook: true},
		Repository: Repository{BranchPrefix: "agent/"},
		Gate: Gate{
			EnvMode: Loose, FailFast: true, Observe: true, StoreLimit: DefaultStoreLimit, Timeout: DefaultTimeout,
			MaxParallel: max(runtime.NumCPU(), 4),
		},
		Share:    Share{Signers: DefaultSigners, Timeout: defaultShareTimeout, StoreLimit: defaultShareLimit},
		Map:      Map{Dir: "discern/map/"},
		Guidance: Guidance{Sources: []string{"discern/guidance.md"}},
		Landing:  Landing{Approval: ApproveFlagged, Strategy: Merge, Via: ViaAccept},
	}
}

// Job finds a job by its step name, or by jobs.NAME.
func (c *Config) Job(name string) *Job {
	at := slices.IndexFunc(c.Jobs, func(job *Job) bool {
		return job.Name() == name || job.Kind == PlainJob && "jobs."+job.Name() == name
	})
	if at < 0 {
		return nil
	}
	return c.Jobs[at]
}

// JobNames lists every step's name.
func (c *Config) JobNames() []string {
	names := make([]string, len(c.Jobs))
	for i, job := range c.Jobs {
		names[i] = job.Name()
	}
	return names
}

// StandardNames lists the standards by their own names.
func (c *Config) StandardNames() []string {
	var names []string
	for _, job := range c.Jobs {
		if job.Kind == StandardJob {
			names = append(names, job.ShortName())
		}
	}
	return names
}

// SetupCommands lists all the commands that put files into a new worktree.
func (c *Config) SetupCommands() []string {
	return slices.Concat(c.Repository.Ensure, c.Worktree.Steps, c.Worktree.Ensure)
}

// HasOwnEnsure reports whether the project says how to install. A detected
// command will do for a scratch checkout, and is never run on somebody's own install.
func (c *Config) HasOwnEnsure() bool { return len(c.Repository.Ensure) > 0 && !c.Detected }

// StepNames lists those of Jobs.
func (c *Config) StepNames() []string {
	names := make([]string, len(c.Jobs))
	for i, job := range c.Jobs {
		names[i] = job.Name()
	}
	return names
}
