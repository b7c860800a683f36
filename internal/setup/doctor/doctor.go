// Package doctor finds what would keep the suite from working in a repository.
// It writes nothing, and runs none of the project's commands.
package doctor

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
)

// A Status is how a check came out, or how much a finding matters.
type Status string

// The statuses. Only a Problem fails the command.
const (
	OK      Status = "ok"
	Skipped Status = "skipped"
	Warning Status = "warning"
	Problem Status = "problem"
)

// A Finding is one thing that is wrong, and its fix.
type Finding struct {
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// A Check is one subject that was looked into.
type Check struct {
	Name string `json:"name"`
	// Status is that of the worst finding.
	Status   Status    `json:"status"`
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
}

// A Report is every check, in a fixed order.
type Report struct {
	Checks []*Check `json:"checks"`
}

// Examine checks the installation, and the repository of the current directory.
// Whatever keeps one check from finishing is a finding, and stops only the
// checks that depend on it.
func Examine(ctx context.Context) *Report {
	r := new(Report)
	version, tools, repository, hooks := r.add("git"), r.add("tools"), r.add("repository"), r.add("hooks")
	config, trunk, jobs, hosts, writer := r.add("config"), r.add("trunk"), r.add("jobs"), r.add("hosts"), r.add("single_writer")
	version.fail(checkGit(ctx, version))
	tools.fail(checkTools(ctx, tools))

	repo, err := git.Discover(ctx)
	if err != nil {
		repository.fail(err)
		skip("there is no repository to look in", hooks, config, trunk, jobs, hosts, writer)
		return r
	}
	repository.Summary = repo.Dir()
	hooks.fail(checkHooks(ctx, hooks, repo))

	p := checkConfig(ctx, config, repo)
	if p == nil {
		skip("it needs a valid config", trunk, jobs, hosts, writer)
		return r
	}
	trunk.fail(checkTrunk(ctx, trunk, p))

	if repo.Root == "" {
		skip("a bare repository has no files to look at", jobs, hosts, writer)
		return r
	}
	jobs.fail(checkJobs(ctx, jobs, p))
	hosts.fail(checkHosts(ctx, hosts, writer, p))
	return r
}

// Verdict puts the report in the envelope: warnings are hints, and problems
// are the diagnostics of a failure.
func (r *Report) Verdict() (result.Result, error) {
	verdict := result.Result{Message: "No problem found.", Data: r}
	var problems []Finding
	for _, check := range r.Checks {
		for _, finding := range check.Findings {
			if finding.Status == Warning {
				verdict.Hints = append(verdict.Hints, finding.Message+"\n"+finding.Fix)
				continue
			}
			problems = append(problems, finding)
			verdict.Diagnostics = append(verdict.Diagnostics, result.Diagnostic{Tool: check.Name, Message: finding.Message, Output: finding.Fix})
		}
	}
	if len(problems) == 0 {
		return verdict, nil
	}
	return verdict, result.Fail(result.ProblemsFound, "found %s", text.Count(len(problems), "problem")).
		Next("Apply the fix that comes with each, then run: git discern doctor")
}

// Warn adds a check with one warning, for a subject that this package cannot look into.
func (r *Report) Warn(name, message, fix string) { r.add(name).found(Warning, fix, "%s", message) }

func (r *Report) add(name string) *Check {
	check := &Check{Name: name, Status: OK, Findings: []Finding{}}
	r.Checks = append(r.Checks, check)
	return check
}

func skip(reason string, checks ...*Check) {
	for _, check := range checks {
		check.Status, check.Summary = Skipped, reason
	}
}

func (c *Check) found(status Status, fix, format string, args ...any) {
	c.Findings = append(c.Findings, Finding{Status: status, Message: fmt.Sprintf(format, args...), Fix: fix})
	if c.Status != Problem {
		c.Status = status
	}
}

// fail makes a problem of an error, if there is one.
func (c *Check) fail(err error) {
	if err != nil {
		failure := result.AsFailure(err)
		c.found(Problem, failure.NextAction, "%s", failure.Message)
	}
}
