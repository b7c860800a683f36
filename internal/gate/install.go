package gate

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/command"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/run/runner"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// renewInstall runs repository.ensure if a lockfile is not the one that the
// install was made for, and then starts again. It comes before the gate's lock,
// since lifecycle commands take theirs first.
func (g *Gate) renewInstall(ctx context.Context, s start, request Request, report *Report) (start, error) {
	found := s.snapshot
	wanted := found.Keys.Wanted()
	if ranOn := found.Install.StepsRanOn; ranOn != "" && ranOn != wanted.Steps {
		report.hint("The setup steps ran once, on files that have changed since, so a landing gates a fresh checkout. " +
			"To have them follow those files, move them to repository.ensure.")
	}
	switch {
	case found.Install.For == wanted.Ensure:
		return s, nil
	case !found.InstallIsStale():
		if !request.DryRun && !request.Staged {
			found.Install.Renewed(wanted, found.Keys.Toolchain()).Write(found.Project.Repo.Admin)
		}
		return s, nil
	case !found.Config.HasOwnEnsure() || g.Ensure == nil || request.DryRun || request.Staged:
		report.hint(describeStaleInstall(found))
		return s, nil
	}
	steps, err := g.Ensure(ctx, found.Project)
	report.installSteps = steps
	if result.Is(err, result.NestedRun) {
		return s, nil // This run is a part of that command.
	} else if err != nil {
		return s, err
	}
	p, err := found.Project.Reload(ctx)
	if err != nil {
		return s, err
	}
	return g.scan(ctx, p, request, report)
}

func describeStaleInstall(s *plan.Snapshot) string {
	problem := "The install is stale: it was not made for this version of " + text.Names(s.Keys.Wanted().Lockfiles) + "."
	if s.Config.HasOwnEnsure() {
		return problem + " A run starts with repository.ensure."
	}
	return fmt.Sprintf("%s Install again, or set repository.ensure in %s to have that done for you.", problem, config.FileName)
}

// adviseInstall is for a red run where no command of the project installs. It
// is "" unless the lack of an install could be the cause.
func adviseInstall(outcomes *Outcomes, request Request, diagnostics []result.Diagnostic) string {
	s := outcomes.Plan.Snapshot
	if len(outcomes.red) == 0 || len(s.Config.SetupCommands()) > 0 || request.Staged {
		return ""
	}
	tools := s.Keys.Toolchain()
	if installed, _ := tools.Installed(); installed != "" {
		return ""
	}
	uses := func(stack string) bool { return len(tools.Manifests(stack)) > 0 }
	isNotFound := slices.ContainsFunc(diagnostics, runner.SaysNotFound)
	install := strings.Join(detect.Install(s.Files), " && ")
	ensure := fmt.Sprintf("add this under [repository] and commit it:\nensure = %q", cmp.Or(install, "COMMAND"))
	switch {
	case request.InFreshCheckout:
		if !s.Config.Detected && (isNotFound || uses(detect.Node) || uses(detect.Python) || uses(detect.Ruby)) {
			return fmt.Sprintf("The jobs ran in a fresh checkout, where nothing is installed, since %s has no repository.ensure. "+
				"If they need an install, %s", config.FileName, ensure)
		}
	// Python's packages may well lie outside the worktree.
	case install != "" && (isNotFound || uses(detect.Node)):
		if s.Config.Detected {
			ensure = "write a " + config.FileName + " with repository.ensure: git discern setup"
		}
		return fmt.Sprintf("Nothing is installed in this worktree. If the jobs need that, run: (cd %s && %s)\nTo have it done in each worktree, %s",
			text.ShellQuote(s.Project.Repo.Root), install, ensure)
	}
	return ""
}

// adviseInstalledProgram is for a red job that names a program which the project
// has installed, in a folder that is not on the job's PATH.
func adviseInstalledProgram(outcomes *Outcomes) string {
	s := outcomes.Plan.Snapshot
	for _, red := range outcomes.red {
		job := red.Node.Job
		programs := s.Keys.Use(job).Programs
		usesVenv := slices.ContainsFunc(programs, func(p command.Program) bool { return strings.Contains(p.Path, "venv/bin/") })
		for _, program := range programs {
			bins := []string{".venv/bin", "venv/bin", "node_modules/.bin"}
			// Every system has a python3, but without the project's packages.
			if !usesVenv && filepath.IsAbs(program.Path) {
				bins = bins[:2]
			} else if program.Path != "" {
				continue
			}
			for _, bin := range bins {
				for _, dir := range []string{job.Dir, ""} {
					if !digests.Lstat(filepath.Join(s.Project.Repo.Root, dir, bin, program.Name)).Exists() {
						continue
					}
					fromJob, _ := filepath.Rel(filepath.Clean(job.Dir), filepath.Join(dir, bin, program.Name))
					remedy := "Call it as: " + fromJob
					if strings.HasSuffix(bin, "venv/bin") {
						remedy = fmt.Sprintf("Call it as %s, or first run: . %s", fromJob, filepath.Join(dir, bin, "activate"))
					}
					return fmt.Sprintf("The project's own %s is not on the PATH of %s. %s", program.Name, job.Name(), remedy)
				}
			}
		}
	}
	return ""
}
