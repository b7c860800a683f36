package audit

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/gate/command"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// compilers are the programs that start others of their own suite, and those others.
var compilers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(go|cgo|link|git|cargo.*|rust.*|clippy-driver|(.*-)?(gcc|g\+\+|cc|c\+\+|clang(\+\+)?|as|ld(\.\w+)?|pkg-?conf(ig)?)(-[0-9.]+)?|collect2)$`)
})

func (a *auditor) findPrograms(s *step) (found []Finding) {
	missing := map[string]bool{}
	for _, p := range s.programs {
		if _, isJudged := missing[p.Named]; !isJudged && !isPartOfCompiler(p) {
			missing[p.Named] = !a.isAccountedFor(p) && !a.isKeyed(s, p)
		}
	}
	for _, name := range sorted(missing) {
		found = append(found, Finding{Kind: Program, Path: name})
	}
	return found
}

func isPartOfCompiler(p *process) bool {
	prefix := filepath.Dir(filepath.Dir(p.StartedBy))
	isInternal := strings.Contains(p.Program, "/lib") || strings.Contains(p.Program, "/go-build") || !strings.HasPrefix(p.Program, prefix+"/bin/") && paths.Within(p.Program, prefix)
	return compilers().MatchString(filepath.Base(p.StartedBy)) && (isInternal || compilers().MatchString(filepath.Base(p.Program)))
}

// isAccountedFor knows the programs that need no part in a key: those of POSIX,
// those that a job built, those of an install, and those that count as files of a checkout.
func (a *auditor) isAccountedFor(p *process) bool {
	stamp := digests.Stat(p.Program)
	wasBuilt := !stamp.Exists() || digests.Settled(stamp.Ctime).After(a.began)
	name := filepath.Base(p.Named)
	return wasBuilt || command.IsStandard(name) || strings.HasPrefix(name, "git-discern") || a.checkoutOf(p.Program) != "" ||
		paths.Within(p.Named, a.root) || strings.Contains(p.Program, "/node_modules/") || strings.Contains(p.Program, "/site-packages/")
}

// isKeyed goes by the name, since a version manager's shim leads to another path.
func (a *auditor) isKeyed(s *step, p *process) bool {
	name := filepath.Base(p.Named)
	for _, node := range s.keyed {
		use := a.snapshot.Keys.Use(node.Job)
		isNamed := func(program command.Program) bool { return program.Name == name || resolved(program.Path) == p.Program }
		isRuntime := func(stack detect.Stack) bool {
			return slices.ContainsFunc(stack.Runtimes, func(runtime string) bool {
				found, _ := node.Invocation.Inherited.LookPath(runtime, a.root)
				return runtime == name || resolved(found) == p.Program
			})
		}
		if slices.ContainsFunc(use.Programs, isNamed) || slices.ContainsFunc(use.Stacks, isRuntime) {
			return true
		}
	}
	return a.isInToolchain(s, p.Named) || a.isInToolchain(s, p.Program)
}

// isInToolchain reports whether `toolchain` names a path outside the worktree.
func (a *auditor) isInToolchain(s *step, name string) bool {
	for _, node := range s.keyed {
		for _, named := range a.snapshot.Keys.Toolchain().OutsidePaths(node.Job.Toolchain, node.Invocation.Inherited.Get("HOME")) {
			if paths.Within(name, named) || paths.Within(name, resolved(named)) {
				return true
			}
		}
	}
	return false
}
