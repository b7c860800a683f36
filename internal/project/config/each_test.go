package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/project/workspace"
)

func expand(source string, paths ...string) (*Config, error) {
	c, err := Parse([]byte(source))
	if err != nil {
		return nil, err
	}
	slices.Sort(paths)
	return c.Expand(workspace.NewFiles(paths, func(string) ([]byte, bool) { return nil, false }))
}

func TestPatternsAreFromThePackagesFolder(t *testing.T) {
	c, err := expand(`jobs.test = { each = "p/*", run = "true", inputs = [
		"*.ts", "src/", "./a", "b/c", "!*.md", "//base.json", "!//x//y", "../z", "../../top"] }
		jobs.lint = { run = "true", inputs = "//a" }`, "p/[a]/x")
	if err != nil {
		t.Fatal(err)
	}
	want := `/p/\[a]/**/*.ts /p/\[a]/**/src/ /p/\[a]/a /p/\[a]/b/c !/p/\[a]/**/*.md /base.json !/x/y /p/z /top, /a`
	if got := strings.Join(c.Jobs[0].Inputs, " ") + ", " + c.Jobs[1].Inputs[0]; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestIfExistsDoesNotLookIntoAnInnerPackage(t *testing.T) {
	c, err := expand(`jobs.test = { each = [".", "a", "a/b"], run = "true", if_exists = "*.t" }`, "a/x", "a/b/deep/x.t")
	if err != nil || !slices.Equal(c.JobNames(), []string{"test@a/b"}) {
		t.Errorf("got %v, %v", c, err)
	}
}

func TestTheLimitOfSteps(t *testing.T) {
	var paths []string
	for i := range MaxSteps / 2 {
		paths = append(paths, fmt.Sprintf("%d/x", i))
	}
	const two = "jobs.lint = { each = '*', run = 'true' }\njobs.test = { each = '*', run = 'true' }\n"
	if c, err := expand(two, paths...); err != nil || len(c.Jobs) != MaxSteps {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := expand(two+"jobs.build = 'true'", paths...); err == nil || !strings.Contains(err.Error(), "20,000") {
		t.Errorf("past the limit: %v", err)
	}
}
