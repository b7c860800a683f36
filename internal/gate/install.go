package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/run/runner"
)

// renewInstall runs repository.ensure if the install was made for other files, and then starts
// again. It comes before the gate's lock, since lifecycle commands take theirs first.
func (g *Gate) renewInstall(ctx context.Context, s start, request Request, report *Report) (start, error) {
	found := s.checkout
	if found.IsFresh {
		return s, nil
	}
	if len(install.OutdatedSteps(found)) > 0 {
		report.hint("The setup steps ran once, on files that have changed since, so a landing gates a fresh checkout. " +
			"To have them follow those files, move them to repository.ensure.")
	}
	state, mayWrite := install.StateOf(found), !request.DryRun && !request.Staged
	if !state.IsStale {
		if mayWrite {
			state.Adopt(found.Project.Repo.Admin)
		}
		return s, nil
	}
	canEnsure := found.Config.HasOwnEnsure() && g.Ensure != nil
	if !canEnsure || !mayWrite {
		report.hint(describeStaleInstall(found, state))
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

func describeStaleInstall(s *view.Checkout, state install.State) string {
	problem := "The install is stale."
	if len(state.Changed) > 0 {
		problem = "The install is stale: it was not made for this version of " + text.Names(state.Changed) + "."
	}
	if s.Config.HasOwnEnsure() {
		return problem + " A run starts with repository.ensure."
	}
	return fmt.Sprintf("%s Install again, or set repository.ensure in %s to have that done for you.", problem, config.FileName)
}

// adviseInstall is for a red run where no command of the project installs. It
// is "" unless the lack of an install could be the cause.
func (r *run) adviseInstall(diagnostics []result.Diagnostic) string {
	s, request := r.plan.Checkout, r.request
	if len(r.red) == 0 || request.Staged {
		return ""
	}
	if len(s.Config.SetupCommands()) > 0 {
		return ""
	}
	tools := s.Infer.Toolchain()
	if installed, _ := tools.Installed(); installed != "" {
		return ""
	}
	uses := func(stack string) bool { return len(tools.Manifests(stack)) > 0 }
	isNotFound := slices.ContainsFunc(diagnostics, runner.SaysNotFound)
	install := strings.Join(detect.Install(s.Files), " && ")
	if slices.ContainsFunc(diagnostics, lacksPythonModule) {
		install, isNotFound = cmp.Or(install, detect.PipInstall(s.Files)), true
	}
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

func lacksPythonModule(d result.Diagnostic) bool {
	return strings.Contains(d.Output, "No module named")
}
