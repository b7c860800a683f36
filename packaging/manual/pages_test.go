package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/project/config"
)

var (
	repository = os.DirFS("../..")
	codeBlock  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	codeSpan   = regexp.MustCompile("`[^`\n]*`")
)

// readPages returns the text of each page of the manual, by its path.
func readPages(t *testing.T) map[string]string {
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*.md", "packaging/*/*.md"} {
		names, _ := fs.Glob(repository, pattern)
		if len(names) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, name := range names {
			content, err := fs.ReadFile(repository, name)
			if err != nil {
				t.Fatal(err)
			}
			pages[name] = string(content)
		}
	}
	return pages
}

func anchorsOf(page string) (anchors []string) {
	prose := codeBlock.ReplaceAllString(page, "")
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose, -1) {
		anchors = append(anchors, anchorOf(heading[1]))
	}
	return anchors
}

func TestLinksLeadSomewhereAndReachEachPage(t *testing.T) {
	pages, reached := readPages(t), map[string]bool{}
	for name, page := range pages {
		prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(page, ""), "")
		for _, match := range regexp.MustCompile(`\]\(([^):]+)\)`).FindAllStringSubmatch(prose, -1) {
			relative, anchor, _ := strings.Cut(match[1], "#")
			target := name
			if relative != "" {
				target = path.Join(path.Dir(name), relative)
				reached[target] = true
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s: %v", name, match[1], err)
			} else if anchor != "" && !slices.Contains(anchorsOf(pages[target]), anchor) {
				t.Errorf("%s links to %s, which is no heading", name, match[1])
			}
		}
	}
	for name := range pages {
		if strings.HasPrefix(name, "docs/") && !reached[name] {
			t.Errorf("no page links to %s", name)
		}
	}
}

func TestSampleConfigsLoadWithNoHint(t *testing.T) {
	samples := 0
	for name, page := range readPages(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
			if block[1] != "toml" {
				continue
			}
			samples++
			if c, err := config.Parse([]byte(block[2])); err != nil {
				t.Errorf("%s: %v, in:\n%s", name, err, block[2])
			} else if len(c.Hints) > 0 {
				t.Errorf("%s: %v, in:\n%s", name, c.Hints, block[2])
			}
		}
	}
	if samples == 0 {
		t.Error("there is no sample")
	}
}

func TestSampleCommandsHaveTheirOptions(t *testing.T) {
	pages := readPages(t)
	sections := strings.Split(pages["docs/reference/commands.md"], "\n### ")
	typed := regexp.MustCompile("(?m)(?:^|[`(]|\\$ |&& )git discern ([a-z][^`#|&)\n]*)")
	for name, page := range pages {
		for _, match := range typed.FindAllStringSubmatch(page, -1) {
			line, _, _ := strings.Cut(match[1], " -- ")
			// A subcommand's section follows that of its command.
			own := ""
			for _, section := range sections[1:] {
				if verb, _, _ := strings.Cut(section, "\n"); strings.HasPrefix(line+" ", verb+" ") {
					own = section
				}
			}
			if own == "" && name != "docs/reference/commands.md" {
				t.Errorf("%s has the unknown command %s", name, line)
			}
			for _, option := range regexp.MustCompile(`--[a-z][a-z-]*`).FindAllString(line, -1) {
				if !regexp.MustCompile(option + "[ `]").MatchString(sections[0] + own) {
					t.Errorf("%s has `%s`, but that command has no %s", name, line, option)
				}
			}
		}
	}
}
