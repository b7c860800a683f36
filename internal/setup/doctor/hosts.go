package doctor

import (
	"context"
	"strings"

	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/setup/hosts"
)

// checkHosts shares one audit of the host files between its two checks.
func checkHosts(ctx context.Context, files, writer *Check, p *project.Project) error {
	agents := p.Config.Project.Agents
	if len(agents) == 0 || len(agents) == 1 && agents[0] == hosts.None {
		skip("project.agents names no agent host", files, writer)
		return nil
	}
	files.Summary = strings.Join(agents, ", ")
	writer.Summary = hosts.Enforcement(p.Config)
	if !hosts.HaveRoles(p.Config) {
		skip("it is off, or no host has profiles", writer)
	}
	tree, err := snapshot.Scan(ctx, p.Repo)
	if err != nil {
		return err
	}
	for _, finding := range hosts.Audit(p.Repo.Root, p.Config, tree.PathsWithAbsent()) {
		check := files
		if finding.SingleWriter {
			check = writer
		}
		status := Problem
		if finding.IsWarning {
			status = Warning
		}
		check.found(status, finding.Fix, "%s", finding.Message)
	}
	return nil
}
