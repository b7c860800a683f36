package key

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/project/config"
)

// placeVariables only say where things are, or are kept by the shell itself.
// A command that names one is not keyed by it.
var placeVariables = strings.Fields("HOME PWD OLDPWD PATH TMPDIR VIRTUAL_ENV DISCERN_* _ SHLVL RANDOM SECONDS LINENO PPID IFS")

// strictBase is what a job gets under env_mode = "strict", beside its keyed
// variables and gate.pass_env: who runs it, and where its tools keep their files.
var strictBase = strings.Fields(`HOME PWD PATH TMPDIR USER LOGNAME SHELL TERM LANG LC_* XDG_* DISCERN_* GIT_CONFIG_*
	GOROOT GOPATH GOCACHE GOMODCACHE CARGO_HOME RUSTUP_HOME VIRTUAL_ENV PYENV_ROOT RBENV_ROOT ASDF_DATA_DIR MISE_DATA_DIR VOLTA_HOME`)

// isAmong takes names in which * stands for any text.
func isAmong(names []string, name string) bool {
	return slices.ContainsFunc(names, func(each string) bool {
		if !strings.Contains(each, "*") {
			return each == name
		}
		matches, _ := path.Match(each, name)
		return matches
	})
}

// addVariables keys the variables that a job declares, that its commands name,
// and that its stacks read. In strict mode, it takes the others from the job.
func (m *Maker) addVariables(facts *jobFacts, job *config.Job) {
	gate := m.source.Config.Gate
	implied := slices.DeleteFunc(slices.Clone(facts.use.Variables), func(name string) bool { return isAmong(placeVariables, name) })
	for _, stack := range facts.use.Stacks {
		if keepsDefaults(job.Environment) {
			implied = append(implied, stack.Variables...)
		}
	}
	implied = slices.DeleteFunc(implied, func(name string) bool { return isAmong(gate.PassEnv, name) })
	keyed := slices.Concat(implied, job.Environment, m.wildcardMatches(job.Environment))
	for _, name := range keyed {
		if value, counts := m.valueOf(name, facts.invocation.Own); counts {
			facts.context[PartVariable+name] = Digest([]byte(name + "=" + value))
		}
	}
	// It is hashed unexpanded, so worktrees share passes though each has its own database.
	if shared := m.source.Config.Worktree.Env; len(shared) > 0 {
		var f fields
		f.list(PartWorktreeEnv, sortedSet(config.Assignments(shared)))
		facts.context[PartWorktreeEnv] = Digest(f)
	}
	if gate.EnvMode == config.Strict {
		facts.context[PartEnvMode] = Digest([]byte(strings.Join(sortedSet(gate.PassEnv), " ")))
		facts.invocation.Inherited = slices.DeleteFunc(slices.Clone(m.source.Env), func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return !slices.Contains(keyed, name) && !isAmong(gate.PassEnv, name) && !isAmong(strictBase, name)
		})
	}
}

func (m *Maker) wildcardMatches(declared []string) (names []string) {
	if !slices.ContainsFunc(declared, func(name string) bool { return strings.Contains(name, "*") }) {
		return nil
	}
	for _, variable := range m.source.Env {
		name, _, _ := strings.Cut(variable, "=")
		if isAmong(declared, name) && !isAmong(placeVariables, name) && !isAmong(m.source.Config.Gate.PassEnv, name) {
			names = append(names, name)
		}
	}
	return names
}

// valueOf counts no variable that is unset, or that the config sets for the job.
func (m *Maker) valueOf(name string, own proc.Env) (value string, counts bool) {
	if name == "DISCERN_ROOT" || strings.HasPrefix(name, "DISCERN_WORKTREE_") {
		return m.source.Root, true
	}
	value, isSet := m.source.Env.Lookup(name)
	if root := m.source.Root; root != "" && name != "PWD" && strings.Contains(value, root) {
		// PYTHONPATH=$PWD:$PWD/src means the same in each worktree.
		value = strings.NewReplacer(root+"/", "\x00/", root+":", "\x00:").Replace(value + ":")
	}
	_, setByJob := own.Lookup(name)
	setByWorktree := m.source.Linked && slices.ContainsFunc(m.source.Config.Worktree.Env, func(v config.Variable) bool { return v.Name == name })
	return value, isSet && !setByJob && !setByWorktree
}
