package hosts

import (
	"embed"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
)

const (
	agentsFile     = "AGENTS.md"
	specialistsDir = "discern/specialists/"
)

//go:embed text
var texts embed.FS

func builtInText(name string) string {
	content, _ := texts.ReadFile("text/" + name + ".md")
	return prose(content)
}

// Sources are what the project's people wrote for agents.
type Sources struct {
	// Unread has the files that the tree lists and that could not be read, as
	// in a sparse checkout. With any, the rest is incomplete.
	Unread []string

	guidance string
	roles    []role
	// variables are those that the jobs take from the environment.
	variables func() []string
}

// ReadSources gathers the guidance and the specialists from a tree's files.
// Guidance comes in the order of its patterns, then by path.
func ReadSources(c *config.Config, paths []string, read detect.Files) Sources {
	sources := Sources{roles: builtInRoles(), variables: func() []string { return jobVariables(c, paths) }}
	load := func(name string) string {
		content, found := read(name)
		if !found || checkEncoding(string(content)) != nil {
			sources.Unread = append(sources.Unread, name)
		}
		return prose(content)
	}
	var pages []string
	for _, name := range guidanceFiles(c, paths) {
		// A skeleton's questions are no guidance.
		if page := load(name); strings.TrimSpace(page) != "" && !setupstate.IsMarked([]byte(page)) {
			pages = append(pages, withoutMarks(page))
		}
	}
	sources.guidance = strings.Join(pages, "\n\n")
	for _, name := range filesIn(specialistsDir, paths) {
		if c.Project.SingleWriter {
			sources.roles = append(sources.roles, specialist(name, load(name), sources.roles))
		}
	}
	return sources
}

func guidanceFiles(c *config.Config, paths []string) []string {
	files := slices.DeleteFunc(pattern.Compile(c.Guidance.Sources).Filter(paths), isGenerated)
	rank := func(name string) int {
		return slices.IndexFunc(c.Guidance.Sources, func(line string) bool { return pattern.Compile([]string{line}).Matches(name) })
	}
	slices.Sort(files)
	slices.SortStableFunc(files, func(a, b string) int { return rank(a) - rank(b) })
	return slices.Compact(files)
}

// isGenerated keeps a wide pattern such as *.md from compiling the output into itself.
func isGenerated(name string) bool {
	return name == agentsFile || slices.ContainsFunc(allHosts, func(h host) bool {
		return name == h.importer || h.profiles != nil && strings.HasPrefix(name, h.profiles.dir+rolePrefix)
	})
}

// filesIn returns, sorted, the paths that lie directly in dir.
func filesIn(dir string, paths []string) (files []string) {
	for _, name := range paths {
		if base, ok := strings.CutPrefix(name, dir); ok && !strings.Contains(base, "/") && !setupstate.IsScratch(base) {
			files = append(files, name)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// instructions is the built-in part of AGENTS.md.
func instructions(c *config.Config, guidance string) string {
	parts := []string{builtInText("gate")}
	if HaveRoles(c) {
		parts = append(parts, builtInText("one-writer"))
	}
	if guidance != "" {
		parts = append(parts, guidanceSum(guidance))
	}
	builtIn := strings.ReplaceAll(strings.Join(parts, "\n\n"), "{map}", withoutMarks(path.Clean(c.Map.Dir))+"/")
	return withSum(builtIn+"\n\n", "<!-- %s -->")
}
