package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
)

var oldestGit = []int{2, 39}

func checkGit(ctx context.Context, check *Check) (err error) {
	if check.Summary, err = git.Version(ctx); err != nil {
		return err
	}
	fix := fmt.Sprintf("Install Git %d.%d or later, and put it first on PATH.", oldestGit[0], oldestGit[1])
	var major, minor int
	if fields, _ := fmt.Sscanf(check.Summary, "%d.%d", &major, &minor); fields < 2 {
		check.found(Warning, fix, "Git gives its version as %q, which cannot be compared", check.Summary)
	} else if slices.Compare([]int{major, minor}, oldestGit) < 0 {
		check.found(Problem, fix, "Git %s is too old", check.Summary)
	}
	return nil
}

// checkTools takes a missing tool for a choice, since each is a package of its own.
func checkTools(ctx context.Context, check *Check) error {
	executables := []string{suite.Dispatcher}
	for _, command := range suite.Commands() {
		if !slices.Contains(executables, command.Executable()) {
			executables = append(executables, command.Executable())
		}
	}
	var paths, missing []string
	for _, executable := range executables {
		if path, err := suite.Locate(executable); err == nil {
			paths = append(paths, path)
		} else {
			missing = append(missing, strings.TrimPrefix(executable, suite.Dispatcher+"-"))
		}
	}
	check.Summary = fmt.Sprintf("%s, %s", suite.Version(), text.Count(len(paths), "executable"))
	if missing != nil {
		check.Summary += "; not installed: " + strings.Join(missing, ", ")
	}
	versions := make([]string, len(paths))
	err := parallel.Each(len(paths), len(paths), func(i int) error {
		versions[i] = versionOf(ctx, paths[i])
		return nil
	})
	const fix = "Install every git-discern package from one release, or run `make install` in a checkout of git discern."
	for i, version := range versions {
		if version == "" {
			check.found(Problem, fix, "%s does not run, or does not tell its version", paths[i])
		} else if version != suite.Version() {
			check.found(Problem, fix, "%s is version %s, but this tool is %s", paths[i], version, suite.Version())
		}
	}
	return err
}

func versionOf(ctx context.Context, path string) string {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var stdout bytes.Buffer
	var data struct{ Version string }
	err := proc.Run(ctx, proc.Command{Path: path, Args: []string{"--version", "--json"}, Env: os.Environ(), Stdout: &stdout, Detach: true})
	if err != nil || json.Unmarshal(stdout.Bytes(), &result.Result{Data: &data}) != nil {
		return ""
	}
	return data.Version
}
