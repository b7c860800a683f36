package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// Load reads the config of the worktree at root. Without one, it detects jobs,
// and may call paths for the worktree's files. That may be nil if no job is needed.
func Load(root string, paths func() []string) (*Config, error) {
	source, err := ReadSource(root)
	if errors.Is(err, fs.ErrNotExist) {
		return detectOnDisk(root, paths)
	} else if err != nil {
		return defaults(), result.Fail(result.InvalidConfig, "%v", err).Next("Make %s a file that can be read.", FileName)
	}
	return Parse(source)
}

// detectOnDisk refuses where a config is there under a wrong name, since the
// detected jobs would quietly stand in for the project's own.
func detectOnDisk(root string, paths func() []string) (*Config, error) {
	for _, name := range []string{"." + FileName, "git-" + FileName, FileName + ".txt", "Discern.toml", "discern.TOML"} {
		if _, err := os.Lstat(filepath.Join(root, name)); err == nil {
			return defaults(), result.Fail(result.InvalidConfig, "there is a %s, but only %s is read", name, FileName).
				Next("Rename it to %s.", FileName)
		}
	}
	return Detect(detect.NewTree(detect.OnDisk(root), paths))
}

// ReadSource returns the bytes of discern.toml, up to just past their limit.
func ReadSource(root string) ([]byte, error) {
	path := filepath.Join(root, FileName)
	source, err := smallfile.Read(path, MaxBytes)
	if _, isLink := os.Readlink(path); errors.Is(err, fs.ErrNotExist) && isLink == nil {
		return nil, errors.New(path + " is a symlink to nothing")
	}
	return source, err
}

// Detect makes the config of a project that has none.
func Detect(tree detect.Tree) (*Config, error) {
	jobs := detect.Jobs(tree)
	config, err := Parse([]byte(detect.TOML(jobs)))
	config.Detected, config.Proposed = true, jobs
	return config, err
}
