package view

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// gitState is that of one part of the repository.
func (c *Checkout) gitState(part string) string {
	switch part {
	case infer.GitHead:
		return string(c.Tree.Head.Commit)
	case infer.GitBranch:
		if c.IsCommit() {
			return fact.Absent
		}
		return c.Tree.Head.Branch
	case infer.GitIndex, infer.GitTracked:
		return c.digestIndex(part == infer.GitIndex)
	case infer.GitClean:
		return strconv.FormatBool(c.Tree.IsClean())
	case infer.GitConfig:
		return c.Digests.File(c.Home().Repo.SettingsFile())
	}
	if name, isFile := strings.CutPrefix(part, infer.GitFile); isFile {
		return c.adminFileState(name)
	}
	if !paths.Within(part, infer.GitRefs) {
		return fact.Unknown
	}
	refs, err := c.known.refs()
	if err != nil {
		return fact.Unknown
	}
	var listed []byte
	for _, ref := range refs {
		if paths.Within(ref.Name, part) && !isOwnRef(ref.Name) {
			listed = fmt.Appendln(listed, ref.Name, ref.ID)
		}
	}
	return digests.Of(listed)
}

// adminFileState goes by the worktree's own admin directory for what Git keeps there. A fresh checkout has none of it.
func (c *Checkout) adminFileState(name string) string {
	admin := c.Home().Repo.Admin
	top, _, _ := strings.Cut(name, "/")
	switch {
	case slices.Contains([]string{"shallow", "hooks", "info"}, top):
		return c.Disk.State(filepath.Join(admin.Common, name))
	case c.IsCommit():
		return fact.Absent
	}
	return c.Disk.State(filepath.Join(admin.Worktree, name))
}

// isOwnRef knows the refs that these tools keep for themselves.
func isOwnRef(name string) bool {
	return paths.Within(name, "refs/discern") || paths.Within(name, "refs/notes/discern")
}

// digestIndex covers the paths that Git tracks, and if asked what it has staged for each.
func (c *Checkout) digestIndex(withContent bool) string {
	sum := sha256.New()
	var entry []byte
	add := func(path string, id git.RawID, mode git.Mode) {
		entry = append(append(entry[:0], path...), 0)
		if withContent {
			entry = append(strconv.AppendInt(entry, int64(mode), 8), id...)
		}
		sum.Write(entry)
	}
	if c.IsCommit() {
		for _, file := range c.Tree.Files {
			add(file.Path, file.ID, file.Mode)
		}
	} else {
		for _, staged := range c.Tree.Index().Entries {
			add(staged.Path, staged.ID, staged.Mode)
		}
	}
	return digests.Of(sum.Sum(nil))
}
