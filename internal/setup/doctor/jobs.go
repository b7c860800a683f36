package doctor

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/observe"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/run"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/run/trace"
)

// shimmed are on every job's PATH, once a run has published the shim.
var shimmed = []string{"discern", suite.Dispatcher}

func checkJobs(ctx context.Context, check *Check, p *project.Project) error {
	c, err := p.Steps(ctx)
	if err != nil {
		return err
	}
	jobs := c.Jobs
	check.Summary = text.Count(len(jobs), "job")
	if len(jobs) == 0 {
		check.found(Problem, "Add one to the [jobs] table of "+config.FileName+`: test = "make test"`, "there is no job, so the gate checks nothing")
	}
	id, stored := identity.Read(p.Repo.Admin)
	if !stored {
		id = identity.Provisional(p.Repo, p.Slug())
	}
	shared := git.ProjectEnv().With(id.AllVariables(p)...)
	builds := slices.ContainsFunc(jobs, func(job *config.Job) bool { return job.Stage == config.Build || job.Kind == config.Generator })
	for _, job := range jobs {
		env := run.WithOwnPrograms(shared.With(job.Assignments()...), p.Repo.Root, job.Dir)
		followsOthers := len(job.Needs) > 0 || builds && job.Stage != config.Fix && job.Stage != config.Build
		checkJob(check, job, filepath.Join(p.Repo.Root, job.Dir), env, followsOthers)
	}
	checkCoverage(ctx, check, p)
	return checkInstalls(ctx, check, p)
}

// checkCoverage names the project's checks that no job runs, as they stand today.
func checkCoverage(ctx context.Context, check *Check, p *project.Project) {
	tree := detect.NewTree(detect.OnDisk(p.Repo.Root), func() []string { return p.Repo.Paths(ctx) })
	// A hook manager's file may stay after its jobs were imported.
	omissions := slices.DeleteFunc(detect.LeftOut(tree, p.Config.AsProposed()), detect.Omission.IsHookManager)
	if len(omissions) == 0 {
		return
	}
	lines := make([]string, len(omissions))
	for i, o := range omissions {
		lines[i] = text.Line(o.Path + ": " + o.Name + " (" + o.Reason + ")")
	}
	check.found(Warning, "Add those that can run here to "+config.FileName+".",
		"no job covers these, so a green gate says nothing of them:\n  %s", strings.Join(lines, "\n  "))
}

func checkInstalls(ctx context.Context, check *Check, p *project.Project) error {
	s, err := view.Scan(ctx, p, view.ScanOptions{NamesOnly: true})
	if err != nil {
		return err
	}
	planned, err := plan.Make(ctx, s, store.Open(p.Repo.Admin), plan.OfTheGate().Options)
	if err != nil {
		return nil //nolint:nilerr // The checks above have said what is wrong with the jobs.
	}
	checkWatching(check, planned)
	for _, foreign := range planned.Foreign() {
		check.found(Problem, toolchain.ForeignRemedy, "%s", foreign.Describe())
	}
	return nil
}

// checkWatching says why jobs run unwatched, where nobody has asked for that.
func checkWatching(check *Check, planned *plan.Plan) {
	const cost = "so any change to a job's inputs runs it again"
	if runtime.GOOS != "linux" || observe.WhyOff(planned.Checkout.Config) != "" {
		return
	}
	if err := trace.Check(); err != nil {
		check.found(Warning, "Give slow jobs narrow `inputs` in "+config.FileName+", or set gate.observe = false.",
			"jobs cannot be watched here, %s: %v", cost, err)
		return
	}
	for _, node := range planned.Nodes {
		if why := planned.WhyUnwatchable(node); why != "" && node.Job.Observe {
			check.found(Warning, "Give it `inputs` and observe = false in "+config.FileName+".",
				"%s runs unwatched, %s: %s", node.Job.Name(), cost, why)
		}
	}
}

// checkJob only warns of a missing file that something earlier may make.
func checkJob(check *Check, job *config.Job, dir string, env proc.Env, followsOthers bool) {
	unlessMade := func() Status {
		if followsOthers {
			return Warning
		}
		return Problem
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		check.found(unlessMade(), "Correct its dir in "+config.FileName+".", "%s runs in %s, which is no folder", job.Name(), job.Dir)
		return
	}
	commands := job.Run
	if job.Standard != nil {
		commands = slices.Concat(commands, job.Standard.Extract)
	}
	seen := slices.Clone(shimmed)
	for _, command := range commands {
		programs, err := programsOf(command)
		if err != nil {
			check.found(Problem, "Correct the command in "+config.FileName+".", "%s is not a valid shell command: %v", job.Name(), err)
		}
		for _, program := range programs {
			_, found := env.LookPath(program, dir)
			file := program
			if !filepath.IsAbs(file) {
				file = filepath.Join(dir, file)
			}
			switch info, err := os.Stat(file); {
			case found || slices.Contains(seen, program):
			case !strings.Contains(program, "/"):
				check.found(Problem, "Install "+text.Line(program)+", or correct the command in "+config.FileName+".",
					"%s runs %s, which is not on its PATH", job.Name(), program)
			case err == nil && info.Mode().IsRegular():
				check.found(Problem, "Run: chmod +x "+text.ShellQuote(file), "%s runs %s, which is not executable", job.Name(), program)
			default:
				check.found(unlessMade(), "Install or build it, or correct the command in "+config.FileName+".",
					"%s runs %s, which is not there", job.Name(), program)
			}
			seen, followsOthers = append(seen, program), true
		}
	}
}
