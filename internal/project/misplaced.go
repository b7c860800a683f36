package project

import (
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
)

// MisplacedConfig tells of a discern.toml in the current folder, or in one between
// that and the root. It is an error if detected jobs would run in its place.
func (p *Project) MisplacedConfig() (hint string, err error) {
	here, _ := os.Getwd()
	here, _ = filepath.EvalSymlinks(here)
	dir, _ := filepath.Rel(p.Repo.Root, here)
	for ; p.Repo.Root != "" && dir != "." && filepath.IsLocal(dir); dir = filepath.Dir(dir) {
		name := filepath.Join(dir, config.FileName)
		if _, err := os.Stat(filepath.Join(p.Repo.Root, name)); err != nil {
			continue
		}
		problem := text.Line(name) + " is not read: only the " + config.FileName + " at the worktree's root is"
		if !p.Config.Detected {
			return problem + ".", nil
		}
		return "", result.Fail(result.InvalidConfig, "%s", problem).Next("Move it to %s, and give its jobs: dir = %q", p.Repo.Root, dir)
	}
	return "", nil
}
