package proc

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/suite"
)

// The variables that hold the secrets of sharing. No job, hook or filter gets them.
const (
	ShareKeyVariable   = "DISCERN_SHARE_KEY"
	ShareTokenVariable = "DISCERN_SHARE_TOKEN" //nolint:gosec // This is only its name.
)

// An Env is a list of NAME=value. Its methods return copies.
type Env []string

// Lookup returns the value of name.
func (e Env) Lookup(name string) (string, bool) {
	for _, variable := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(variable, name); ok && strings.HasPrefix(value, "=") {
			return value[1:], true
		}
	}
	return "", false
}

// Get returns the value of name, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Without drops the named variables.
func (e Env) Without(names ...string) Env {
	kept := make(Env, 0, len(e)+len(names))
	for _, variable := range e {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains(names, name) {
			kept = append(kept, variable)
		}
	}
	return kept
}

// WithoutSecrets drops the secrets of sharing.
func (e Env) WithoutSecrets() Env { return e.Without(ShareKeyVariable, ShareTokenVariable) }

// With sets variables, each given as NAME=value.
func (e Env) With(variables ...string) Env {
	names := make([]string, len(variables))
	for i, variable := range variables {
		names[i], _, _ = strings.Cut(variable, "=")
	}
	return append(e.Without(names...), variables...)
}

// LookPath finds a program as a shell in dir would, with this PATH.
func (e Env) LookPath(program, dir string) (string, bool) {
	dirs := filepath.SplitList(e.Get("PATH"))
	if strings.Contains(program, "/") {
		dirs, program = []string{filepath.Dir(program)}, filepath.Base(program)
	}
	for i, entry := range dirs {
		if !filepath.IsAbs(entry) {
			dirs[i] = filepath.Join(dir, entry)
		}
	}
	return suite.FindExecutable(program, dirs)
}
