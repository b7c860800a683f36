package setup

import (
	"embed"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/setup/hosts"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
	"github.com/git-discern/git-discern/internal/state/effect"
)

//go:embed text
var texts embed.FS

func embedded(name string) string {
	content, _ := texts.ReadFile("text/" + name)
	return string(content)
}

// A page is a file that setup lays as a skeleton, for someone to write.
type page struct {
	// topic names its skeleton, and its step of the brief.
	topic string
	name  string
}

func (p page) skeleton() string { return embedded("skeleton-" + p.topic + ".md") }

// pagesOf lists the pages. They are for agents, so a project with no host has none.
func pagesOf(root string, c *config.Config) []page {
	if !hosts.Any(c) {
		return nil
	}
	return allPages(root, c)
}

func allPages(root string, c *config.Config) (pages []page) {
	for _, topic := range []string{"overview", "principles", "development"} {
		pages = append(pages, page{topic, path.Join(c.Map.Dir, topic+".md")})
	}
	if name := guidanceName(root, c); name != "" {
		pages = append(pages, page{"guidance", name})
	}
	return pages
}

// removeSkeletons takes back the pages that nobody has touched. With no host
// there is no brief to fill them in, and they would keep setup from finishing.
func removeSkeletons(root string, c *config.Config) effect.Plan {
	var changes []hosts.Change
	var folders []string
	for _, p := range allPages(root, c) {
		if file, err := hosts.Open(root, p.name); err == nil && file.Content == p.skeleton() {
			changes, folders = append(changes, hosts.Change{File: file, Delete: true}), append(folders, path.Dir(p.name))
		}
	}
	slices.Sort(folders)
	slices.Reverse(folders) // An inner folder must go first.
	return hostEffects(root, changes, slices.Compact(folders))
}

func guidanceOnDisk(root string, c *config.Config) []string {
	return pattern.Compile(c.Guidance.Sources).Filter(setupstate.Pages(root, c))
}

// guidanceName is a file that guidance.sources selects: one that is there, or
// else one that can be made.
func guidanceName(root string, c *config.Config) string {
	names := guidanceOnDisk(root, c)
	for _, source := range c.Guidance.Sources {
		if strings.HasSuffix(source, "/") || strings.HasSuffix(source, "**") {
			source = strings.TrimSuffix(source, "**") + "*.md"
		}
		names = append(names, strings.NewReplacer("**/", "", "*", "guidance").Replace(strings.TrimPrefix(source, "/")))
	}
	return append(pattern.Compile(c.Guidance.Sources).Filter(names), "")[0]
}

var comments = regexp.MustCompile(`(?s)<!--.*?-->`)

// isWritten reports whether content says anything that the skeleton did not.
// Headings, comments and placeholders say nothing.
func (p page) isWritten(content string) bool {
	skeleton := " " + strings.Join(words(p.skeleton()), " ") + " "
	for line := range strings.Lines(comments.ReplaceAllString(strings.TrimPrefix(content, "\ufeff"), "")) {
		said := words(line)
		if len(said) == 0 || strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		isPlaceholder := slices.Contains([]string{"todo", "tbd", "fixme", "placeholder", "lorem"}, said[0]) || len(strings.Join(said, "")) < 4
		if !isPlaceholder && !strings.Contains(skeleton, " "+strings.Join(said, " ")+" ") {
			return true
		}
	}
	return false
}

func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
