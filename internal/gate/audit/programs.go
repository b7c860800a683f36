package audit

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/gate/command"
	"github.com/git-discern/git-discern/internal/run/trace"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// findPrograms lists those that the job, or a script of the project, started. What
// an outside program starts in turn is a part of that program, as a compiler's linker is.
func (s *step) findPrograms() (found []Finding) {
	if s.Trace == nil {
		return nil
	}
	isMissing := map[string]bool{}
	for _, started := range s.Trace.Programs {
		if s.isPartOfAnother(started) {
			continue
		}
		for _, program := range []string{started.Program, s.interpreterOf(started.Program)} {
			if program != "" && !s.isAccountedFor(program) {
				isMissing[program] = !s.isCovered(program)
			}
		}
	}
	for _, name := range sorted(isMissing) {
		found = append(found, Finding{Kind: Program, Path: name})
	}
	return found
}

// interpreterOf is "" but for a script of the project.
func (s *step) interpreterOf(program string) string {
	if !paths.Within(program, s.checkout.Disk.Root) {
		return ""
	}
	const longestFirstLine = 256
	head, _ := smallfile.Read(program, longestFirstLine)
	if words := command.Interpreter(head); len(words) > 0 {
		return words[0]
	}
	return ""
}

// isPartOfAnother is false for what a shell or a language's runtime starts, since those run the project's code.
func (s *step) isPartOfAnother(started trace.Command) bool {
	by := started.StartedBy
	switch {
	case by == "", paths.Within(by, s.checkout.Disk.Root), s.wasBuilt(by):
		return false
	case filepath.Base(filepath.Dir(by)) == "shims":
		return true
	case slices.Contains([]string{"go", "make", "gmake"}, filepath.Base(by)):
		return filepath.Base(by) == "go"
	}
	return !command.IsStandard(filepath.Base(by)) && !command.RunsScripts(filepath.Base(by))
}

func (s *step) wasBuilt(program string) bool {
	stamp := digests.Stat(program)
	return !stamp.Exists() || stamp.Ctime > s.Result.At.UnixNano()
}

// isAccountedFor knows the programs of POSIX, those that a job built, and those of the worktree or of an install.
func (s *step) isAccountedFor(program string) bool {
	name, target := filepath.Base(program), paths.Real(program)
	switch {
	case s.wasBuilt(program), command.IsStandard(name), strings.HasPrefix(name, suite.Dispatcher):
		return true
	case paths.Within(program, s.checkout.Disk.Root), slices.Contains(s.InOtherCheckout, program):
		return true
	}
	return strings.Contains(target, "/node_modules/") || strings.Contains(target, "/site-packages/")
}

// isCovered goes by the name, since a version manager's shim leads to another path.
func (s *step) isCovered(program string) bool {
	name, target := filepath.Base(program), paths.Real(program)
	isNamed := func(named command.Program) bool { return named.Name == name || paths.Real(named.Path) == target }
	for _, node := range s.covering {
		use := s.checkout.Infer.Job(node).Use
		if slices.ContainsFunc(use.Programs, isNamed) {
			return true
		}
		for _, stack := range use.Stacks {
			if slices.Contains(stack.Runtimes, name) {
				return true
			}
		}
	}
	return s.isInToolchain(program) || s.isInToolchain(target)
}

// sorted lists the members of a set.
func sorted(set map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(set)), func(name string) bool { return !set[name] })
}
