package hosts

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// Staleness is how the generated files stand to their sources.
type Staleness struct {
	// Files no longer match the guidance or the specialists.
	Files []string
	// Hint is also set when only built-in text differs, or a file was never
	// generated. That stops no gate: teammates may run different releases, and
	// may keep a host's files out of Git.
	Hint string
}

type staleData struct {
	FailedStage result.Code `json:"failed_stage"`
	StaleFiles  []string    `json:"stale_files"`
}

// Refusal is the failure of a gate on a tree whose agents would go by other
// guidance than it holds. It is nil if no file is stale.
func (s Staleness) Refusal() error {
	if len(s.Files) == 0 {
		return nil
	}
	failure := result.Fail(result.StaleFiles, "generated files no longer match the guidance: %s", text.Names(s.Files))
	failure.Data = staleData{result.StaleFiles, s.Files}
	return failure.Next("Run `git discern refresh`, commit what it writes, then run the gate again.")
}

// Stale compares the generated files of a tree with what refresh would write.
// With no host in the config it reads nothing. paths should include those that
// a sparse checkout leaves out; if a source is among them, there is no verdict.
func Stale(c *config.Config, paths []string, read detect.Files) Staleness {
	if !Any(c) {
		return Staleness{}
	}
	sources := ReadSources(c, paths, read)
	if len(sources.Unread) > 0 {
		return Staleness{}
	}
	check := comparison{config: c, sources: sources, paths: paths, read: read}
	for _, h := range allHosts {
		if h.profiles != nil {
			check.profiles(h)
		}
	}
	check.instructions()
	switch slices.Sort(check.stale); {
	case check.stale != nil:
		return Staleness{check.stale, "The guidance has changed since these were generated: " + text.Names(check.stale) + ". Run: git discern refresh"}
	case check.outdated != nil:
		return Staleness{Hint: "Host files are missing, or not as this release writes them: " + text.Names(check.outdated) + ". Run: git discern refresh"}
	}
	return Staleness{}
}

type comparison struct {
	config  *config.Config
	sources Sources
	paths   []string
	read    detect.Files

	stale, outdated []string
	// installed says that the tree has a generated file, so that a missing
	// block was lost, and not left out by choice or by uninstall.
	installed bool
}

func (c *comparison) differs(name string, isStale bool) {
	if isStale {
		c.stale = append(c.stale, name)
	} else {
		c.outdated = append(c.outdated, name)
	}
}

func (c *comparison) profiles(h host) {
	unwanted := h.profiles.among(c.paths)
	inTree := slices.Contains(unwanted, h.profiles.path(role{name: wright}))
	c.installed = c.installed || inTree
	if h.hasRoles(c.config) {
		for _, r := range c.sources.roles {
			name := h.profiles.path(r)
			content, found := c.read(name)
			leftOut := !found && slices.Contains(unwanted, name)
			if !leftOut && !sameProse(string(content), h.profiles.render(r)) {
				c.differs(name, inTree && r.source != "" && !carries(string(content), h.profiles, r))
			}
			unwanted = slices.DeleteFunc(unwanted, func(other string) bool { return other == name })
		}
	}
	for _, name := range unwanted {
		if content, _ := c.read(name); isOwnProfile(string(content)) && originBySum(string(content)) == written {
			c.differs(name, !h.hasRoles(c.config) || strings.Contains(string(content), specialistsDir))
		}
	}
}

// carries reports whether a profile is a specialist's but for its last
// paragraph, which is built-in text.
func carries(profile string, format *profileFormat, r role) bool {
	ownPart := func(s string) string {
		s = prose([]byte(s))
		return s[:max(strings.LastIndex(s, "\n\n"), 0)]
	}
	return sameProse(ownPart(profile), ownPart(format.render(r)))
}

func (c *comparison) instructions() {
	agents, exists := c.read(agentsFile)
	for _, h := range allHosts {
		if h.importer == "" || !h.isIn(c.config) {
			continue
		}
		content, _ := c.read(h.importer)
		c.installed = c.installed || strings.Contains(string(content), beginMark) && slices.Contains(c.paths, h.importer)
		isLink := exists && string(content) == string(agents)
		if !isLink && !importsAgents(prose(content)) {
			c.differs(h.importer, false)
		}
	}
	switch found, damage := findBlock(prose(agents)); {
	case found == nil:
		ignored, _ := c.read(".gitignore")
		c.differs(agentsFile, damage != nil || c.installed && !pattern.CompileFile(ignored).Matches(agentsFile))
	case !sameProse(found.guidance, c.sources.guidance):
		c.differs(agentsFile, true)
	case !sameProse(found.builtIn, instructions(c.config, c.sources.guidance)):
		c.differs(agentsFile, false)
	}
}
