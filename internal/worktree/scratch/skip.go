package scratch

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/trunk"
)

// whySkipped says why a ref is pushed with no gate, or "". The trunk never is.
func whySkipped(ctx context.Context, p *project.Project, found trunk.Trunk, ref string, commit git.ID) (string, error) {
	if found.Tip == "" || isTrunk(found, ref) {
		return "", nil
	}
	rules, err := p.WrittenConfigAt(ctx, found.Tip)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(rules.Landing.SkipRefs, func(pattern string) bool { return namesRef(pattern, ref) }) {
		return "landing.skip_refs names it", nil
	}
	if _, hasConfig, err := p.Objects.File(ctx, commit, config.FileName); hasConfig || err != nil {
		return "", err
	}
	// A shallow clone may hide what they share. There, only the lack of a config that the trunk has tells them apart.
	if p.Repo.IsShallow() && len(rules.Source) == 0 {
		return "", nil
	}
	if base, err := p.Repo.MergeBase(ctx, found.Tip, commit); base != "" || err != nil {
		return "", err
	}
	return "it shares no history with " + found.Name + ", and has no " + config.FileName, nil
}

// isTrunk knows a remote's ref by the trunk's name here, and by its upstream's.
func isTrunk(found trunk.Trunk, ref string) bool {
	return ref == found.Ref() || found.Upstream.Name == git.RemoteRefs+found.Remote+"/"+strings.TrimPrefix(ref, git.BranchRefs)
}

// namesRef matches a ref's whole name or its short one.
func namesRef(pattern, ref string) bool {
	anyPart := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	matches, _ := regexp.MatchString("^(refs/heads/|refs/tags/)?"+anyPart+"$", ref)
	return matches
}
