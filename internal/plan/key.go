package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/proc"
	"github.com/git-discern/git-discern/internal/store"
)

// keyVersion changes when the same parts come to mean something else.
const keyVersion = "1"

// The labels of a key's parts. They are shown to users when a part changes.
const (
	partDefinition  = "definition"
	partTimeout     = "timeout"
	partPlatform    = "platform"
	partWorktreeEnv = "worktree.env"
	partVariable    = "environment "
	partToolchain   = "toolchain"
	partInputs      = "inputs"
	partCounted     = "per"
	partNeed        = "needs "
)

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

func digestf(format string, args ...any) string { return digest(fmt.Appendf(nil, format, args...)) }

func keyOf(parts store.Parts) store.Key {
	input := []byte(keyVersion)
	for _, label := range slices.Sorted(maps.Keys(parts)) {
		input = fmt.Appendf(input, "\n%q %s", label, parts[label])
	}
	sum := sha256.Sum256(input)
	return store.Key(hex.EncodeToString(sum[:]))
}

// Unsettled marks a context whose toolchain changed while the job ran. Nobody
// knows which one it saw, so the result matches neither.
func Unsettled(context store.Parts) store.Parts {
	marked := maps.Clone(context)
	marked[partToolchain] = "changed during the run"
	return marked
}

func changedParts(before, after store.Parts) []string {
	var changed []string
	for label, value := range after {
		if before[label] != value {
			changed = append(changed, label)
		}
	}
	for label := range before {
		if _, kept := after[label]; !kept {
			changed = append(changed, label)
		}
	}
	slices.Sort(changed)
	return changed
}

// definition covers every field of a job, and any that is added later, but for
// the timeout, which is a part of its own, and a standard's limit, which
// cannot change what is measured.
func definition(job *config.Job) string {
	defined := *job
	defined.Timeout, defined.Standard = 0, nil
	defined.Env = sortedVariables(job.Env)
	var measure config.Measure
	if job.Standard != nil {
		measure = job.Standard.Measure
	}
	return digestf("%#v %#v", defined, measure)
}

func sortedVariables(variables []config.Variable) []config.Variable {
	return slices.SortedFunc(slices.Values(variables), func(a, b config.Variable) int { return strings.Compare(a.Name, b.Name) })
}

// contexts works out the parts of keys that do not come from a job's inputs.
type contexts struct {
	survey    *Survey
	env       proc.Env
	toolchain *toolchain
	known     map[*config.Job]store.Parts
}

func newContexts(s *Survey) *contexts {
	c := &contexts{survey: s, env: git.ProjectEnv(), known: map[*config.Job]store.Parts{}}
	c.toolchain = newToolchain(s.Project.Repo.Root, s.Tree, c.env)
	return c
}

func (c *contexts) of(job *config.Job) store.Parts {
	if parts, known := c.known[job]; known {
		return parts
	}
	parts := store.Parts{
		partDefinition: definition(job), partTimeout: job.Timeout.String(), partPlatform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	// Unexpanded, so that worktrees share passes though each has its own database.
	if shared := c.survey.Config.Worktree.Env; len(shared) > 0 {
		parts[partWorktreeEnv] = digestf("%q", sortedVariables(shared))
	}
	c.addVariables(parts, job, job.Environment)
	if keepsDefaults(job.Environment) {
		c.addVariables(parts, job, c.toolchain.variables)
	}
	if len(job.Toolchain) > 0 {
		parts[partToolchain], _ = c.toolchain.declared(job.Toolchain)
	}
	if keepsDefaults(job.Toolchain) {
		maps.Copy(parts, c.toolchain.usual())
	}
	c.known[job] = parts
	return parts
}

// keepsDefaults is false only for an empty list. Naming one variable must not
// quietly take GOFLAGS out of the key.
func keepsDefaults(declared []string) bool { return declared == nil || len(declared) > 0 }

func (c *contexts) addVariables(parts store.Parts, job *config.Job, names []string) {
	repo := c.survey.Project.Repo
	for _, name := range names {
		sets := func(v config.Variable) bool { return v.Name == name }
		value, isSet := c.env.Lookup(name)
		if name == "DISCERN_ROOT" || strings.HasPrefix(name, "DISCERN_WORKTREE_") {
			value, isSet = repo.Root, true
		}
		setByJob := slices.ContainsFunc(job.Env, sets)
		setByWorktree := repo.IsLinked() && slices.ContainsFunc(c.survey.Config.Worktree.Env, sets)
		if isSet && !setByJob && !setByWorktree {
			parts[partVariable+name] = digestf("%s=%s", name, value)
		}
	}
}
