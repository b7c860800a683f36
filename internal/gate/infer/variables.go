package infer

import (
	"slices"
	"strings"
	"unicode"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/run"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// placeVariables only say where things are, or are kept by the shell itself.
// A command that names one does not depend on its value.
var placeVariables = strings.Fields(
	"HOME PWD OLDPWD PATH TMPDIR VIRTUAL_ENV DISCERN_* _ SHLVL RANDOM SECONDS LINENO PPID IFS")

// strictBase is what a job gets under env_mode = "strict", beside the variables
// that it names, gate.pass_env and those that say where its tools keep their files.
var strictBase = strings.Fields("PWD PATH TMPDIR SHELL TERM LANG LC_* DISCERN_*")

// envFor is what a job gets of the environment, before env_mode has its say.
func (in *Inferrer) envFor(job *config.Job) proc.Env {
	env := in.source.Env
	// A laptop's pass may answer in CI, so its job has to be as strict as it is there.
	if in.source.Config.Share.IsSet {
		env = env.With("CI=true")
	}
	return run.WithOwnPrograms(env, in.source.Root, job.Dir)
}

// ambientNames lists the variables that any job may turn out to read.
func (in *Inferrer) ambientNames() (names []string) {
	for _, variable := range in.source.Env {
		// Some shells drop a variable whose name is no word, so no job can count on one.
		if name, _, _ := strings.Cut(variable, "="); strings.ContainsFunc(name, unicode.IsLetter) {
			names = append(names, name)
		}
	}
	for _, variable := range in.source.Config.Worktree.Env {
		names = append(names, variable.Name)
	}
	return sortedSet(slices.DeleteFunc(append(names, "CI"), func(name string) bool {
		return wellknown.IsSession(name, in.source.Env.Get(name)) || wellknown.IsAmong(in.source.Config.Gate.PassEnv, name)
	}))
}

// variables has a fact for each variable that the job gets. Strict mode takes from it those that it does not name.
func (in *Inferrer) variables(job *config.Job, j *Job) (facts []fact.Fact) {
	gate, named := in.source.Config.Gate, in.namedVariables(job, j)
	if gate.EnvMode == config.Strict {
		j.Invocation.Inherited = in.strictEnv(j.Invocation.Inherited, named)
		facts = append(facts, setting(EnvMode, fields(strings.Join(sortedSet(gate.PassEnv), " "))))
	}
	for _, name := range sortedSet(slices.Concat(named, in.ambient())) {
		value, isSet := in.valueOf(name, j.Invocation)
		if !isSet {
			continue
		}
		if wellknown.IsOfTerminal(name) && !wellknown.IsAmong(job.Environment, name) {
			continue
		}
		kind := fact.Ambient
		if slices.Contains(named, name) {
			kind = fact.Variable
		}
		j.Variables[name] = value
		facts = append(facts, fact.Fact{Kind: kind, Name: name, State: digests.Of([]byte(name + "=" + value))})
	}
	if configured := in.source.Config.Worktree.Env; len(configured) > 0 {
		var f fields
		f.list(WorktreeEnv, sortedSet(config.Assignments(configured)))
		facts = append(facts, setting(WorktreeEnv, f))
	}
	return facts
}

// namedVariables lists those that a job declares, that its commands name, and that its stacks read.
func (in *Inferrer) namedVariables(job *config.Job, j *Job) []string {
	names := slices.Clone(j.Use.Variables)
	if keepsDefaults(job.Environment) {
		for _, stack := range j.Use.Stacks {
			names = append(names, stack.Variables...)
		}
	}
	for _, variable := range j.Invocation.Inherited {
		if name, _, _ := strings.Cut(variable, "="); wellknown.IsAmong(job.Environment, name) {
			names = append(names, name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return wellknown.IsAmong(placeVariables, name) || wellknown.IsAmong(in.source.Config.Gate.PassEnv, name)
	})
	return append(names, job.Environment...)
}

func (in *Inferrer) strictEnv(env proc.Env, named []string) proc.Env {
	allowed := slices.Concat(named, in.source.Config.Gate.PassEnv, strictBase, wellknown.Machine)
	if in.source.Config.Share.IsSet {
		allowed = append(allowed, "CI")
	}
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !wellknown.IsAmong(allowed, name)
	})
}

// valueOf spells a variable so that it is the same in each worktree where it means the same.
// One that the job sets itself is part of its definition.
func (in *Inferrer) valueOf(name string, invocation run.Invocation) (value string, isSet bool) {
	if _, isOwn := proc.Env(invocation.Own).Lookup(name); isOwn {
		return "", false
	}
	if name == "DISCERN_ROOT" || strings.HasPrefix(name, "DISCERN_WORKTREE_") {
		return in.source.Root, true
	}
	// It counts unexpanded, so worktrees share passes though each has its own database.
	for _, configured := range in.source.Config.Worktree.Env {
		if configured.Name == name && in.source.IsLinked {
			return configured.Value, true
		}
	}
	value, isSet = invocation.Inherited.Lookup(name)
	root := in.source.Root
	holdsRoot := root != "" && strings.Contains(value, root)
	if !holdsRoot || name == "PWD" {
		return value, isSet
	}
	// PYTHONPATH=$PWD:$PWD/src means the same in each worktree.
	value = strings.ReplaceAll(value+":", root+"/", "\x00/")
	value = strings.ReplaceAll(value, root+":", "\x00:")
	return strings.TrimSuffix(value, ":"), isSet
}
