package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// ForThisCheckout makes an environment that was set up for another checkout of the
// repository fit this one, since a shell keeps its own when it moves to a task.
// This worktree's virtual environment takes the other's place, and its folders of
// programs go before the other's on PATH.
func (s Source) ForThisCheckout(env proc.Env) proc.Env {
	var dirs []string
	before := filepath.SplitList(env.Get("PATH"))
	active := env.Get("VIRTUAL_ENV")
	if own := s.counterpart(active); own != "" && digests.Stat(filepath.Join(own, venvConfig)).IsFile() {
		env = env.With("VIRTUAL_ENV=" + own)
	} else {
		active = ""
	}
	for _, dir := range before {
		if own := s.counterpart(dir); own != "" {
			dirs = append(dirs, own)
		}
		if active == "" || dir != filepath.Join(active, "bin") {
			dirs = append(dirs, dir)
		}
	}
	if slices.Equal(dirs, before) {
		return env
	}
	return env.With("PATH=" + strings.Join(dirs, ":"))
}

// counterpart returns this worktree's folder in the place of one of another checkout, or "".
func (s Source) counterpart(dir string) string {
	checkout := s.checkoutOf(filepath.Clean(dir))
	if s.Root == "" || checkout == "" || checkout == s.Root {
		return ""
	}
	if own := s.Root + strings.TrimPrefix(filepath.Clean(dir), checkout); digests.Stat(own).IsDir() {
		return own
	}
	return ""
}
