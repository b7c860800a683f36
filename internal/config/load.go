package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/git-discern/git-discern/internal/detect"
	"github.com/git-discern/git-discern/internal/result"
)

// Load reads the config of the worktree at root. Without one, it detects jobs.
func Load(root string) (*Config, error) {
	source, err := ReadSource(root)
	if errors.Is(err, fs.ErrNotExist) {
		return Detect(detect.OnDisk(root))
	} else if err != nil {
		return defaults(), result.Fail(result.InvalidConfig, "%v", err).Next("Make %s a file that can be read.", FileName)
	}
	return Parse(source)
}

// ReadSource returns the bytes of discern.toml, up to just past their limit.
func ReadSource(root string) ([]byte, error) {
	path := filepath.Join(root, FileName)
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if _, isLink := os.Readlink(path); errors.Is(err, fs.ErrNotExist) && isLink == nil {
		return nil, errors.New(path + " is a symlink to nothing")
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

// Detect makes the config of a project that has none.
func Detect(files detect.Files) (*Config, error) {
	config, err := Parse([]byte(detect.TOML(detect.Jobs(files))))
	config.Detected = true
	return config, err
}
