package hosts

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// A Finding is something wrong with the host files, and how to mend it.
type Finding struct {
	Message, Fix string
	// SingleWriter says that it breaks the rule of one writer.
	SingleWriter bool
	// IsWarning says that a user's own settings may make up for it.
	IsWarning bool
}

const runRefresh = "Run: git discern refresh"

// Audit checks the host files on disk, and that on each host the wright is the
// only one of the tools' profiles that can write. paths is the tree's file list.
func Audit(root string, c *config.Config, paths []string) []Finding {
	if len(c.Project.Agents) == 0 {
		return nil
	}
	read := detect.OnDisk(root)
	sources := ReadSources(c, paths, read)
	var findings []Finding
	for _, h := range allHosts {
		if h.hasRoles(c) {
			findings = append(findings, auditWriters(root, h.profiles, sources.roles, read)...)
		}
	}
	changes, _, err := Changes(root, c, sources, InstalledTools())
	if err != nil {
		failure := result.AsFailure(err)
		return append(findings, Finding{Message: failure.Message, Fix: failure.NextAction})
	}
	findings = append(findings, Unread(c, read)...)
	var outdated []string
	for _, change := range changes {
		if change.CopyOf != "" {
			continue
		}
		if outdated = append(outdated, change.Name); change.StaleHooks != nil {
			findings = append(findings, Finding{Message: change.Name + " has " + text.Count(len(change.StaleHooks), "stale DevRites hook"), Fix: runRefresh})
		}
	}
	if outdated != nil {
		findings = append(findings, Finding{Message: "host files are missing or out of date: " + text.Names(outdated), Fix: runRefresh})
	}
	return findings
}

func auditWriters(root string, format *profileFormat, roles []role, read detect.Files) (findings []Finding) {
	wrightPath := format.path(role{name: wright})
	if content, found := read(wrightPath); !found || !format.canWrite(prose(content)) {
		findings = append(findings, Finding{Message: wrightPath + " is missing or cannot write, so no profile can", Fix: runRefresh, SingleWriter: true})
	}
	for _, name := range format.onDisk(root) {
		if content, _ := read(name); name != wrightPath && format.canWrite(prose(content)) {
			fix := runRefresh
			isRole := slices.ContainsFunc(roles, func(r role) bool { return format.path(r) == name })
			if !isOwnProfile(string(content)) || !isRole && originBySum(string(content)) != written {
				fix = "Move its text to a file in " + specialistsDir + " and delete it, then run: git discern refresh"
			}
			findings = append(findings, Finding{Message: name + " can write, which only " + wright + " may", Fix: fix, SingleWriter: true})
		}
	}
	return findings
}

// Enforcement says how far the config's hosts hold the profiles to their roles.
func Enforcement(c *config.Config) string {
	var parts []string
	for _, h := range allHosts {
		if h.hasRoles(c) {
			parts = append(parts, h.profiles.enforcement)
		}
	}
	return strings.Join(parts, "; ")
}
