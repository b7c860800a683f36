package setup

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/setup/hosts"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
	"github.com/git-discern/git-discern/internal/state/effect"
)

// Refresh compiles the guidance into the host files.
func Refresh(ctx context.Context, p *project.Project, dryRun bool) (r Report, err error) {
	if err := needConfig(p); err != nil {
		return r, err
	}
	r.DryRun = dryRun
	plan, err := r.planRefresh(ctx, p.Repo, p.Config)
	if err == nil {
		err = r.run(ctx, plan)
	}
	if err != nil {
		return Report{}, err
	}
	if hosts.Any(p.Config) {
		for _, finding := range hosts.Unread(p.Config, detect.OnDisk(p.Repo.Root)) {
			r.Hints = append(r.Hints, text.Sentence(finding.Message)+" "+finding.Fix)
		}
		r.conclude("The host files are current. Commit them with the guidance.", "The host files were already current.")
	} else {
		r.conclude("The host files are removed, since project.agents names no agent host.",
			"Nothing to refresh: project.agents names no agent host.")
	}
	r.Hints = setupstate.Remind(p.Repo, p.Config, r.Hints)
	return r, nil
}

func (r *Report) planRefresh(ctx context.Context, repo *git.Repo, c *config.Config) (effect.Plan, error) {
	// The gate judges by the same list, so the two always agree.
	tree, err := snapshot.Scan(ctx, repo)
	if err != nil {
		return nil, err
	}
	paths, tools := tree.PathsWithAbsent(), hosts.InstalledTools()
	r.Hints = append(r.Hints, tools.Hints(c)...)
	ignored := slices.DeleteFunc(guidanceOnDisk(repo.Root, c), func(name string) bool { return slices.Contains(paths, name) })
	if len(ignored) > 0 && hosts.Any(c) {
		r.Hints = append(r.Hints, "Git ignores "+text.Names(ignored)+", so it is left out of AGENTS.md.")
	}
	changes, kept, err := hosts.Changes(repo.Root, c, hosts.ReadSources(c, paths, detect.OnDisk(repo.Root)), tools)
	if len(kept) > 0 {
		r.Hints = append(r.Hints, config.FileName+" does not ask for what "+text.Names(kept)+" has of git discern. It stays, since someone wrote or edited it.")
	}
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	r.Hints = append(r.Hints, hosts.RescueHints(changes)...)
	// A folder that was empty before is the user's.
	emptied := slices.DeleteFunc(hosts.Folders(), func(folder string) bool {
		return !slices.ContainsFunc(changes, func(change hosts.Change) bool { return change.Delete && strings.HasPrefix(change.Name, folder+"/") })
	})
	plan := hostEffects(repo.Root, changes, emptied)
	for i, change := range changes {
		if change.StaleHooks != nil {
			r.RemovedHooks = append(r.RemovedHooks, change.StaleHooks...)
			plan[i].Summary += ", dropping " + text.Count(len(change.StaleHooks), "stale DevRites hook") + ": " + text.Names(change.StaleHooks)
		}
	}
	return append(keepOriginals(repo.Admin, changes), plan...), nil
}
