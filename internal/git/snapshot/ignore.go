package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

const gitignore = ".gitignore"

// ignoreRules are one file of patterns, and those that it outranks. A file is
// read only once an untracked path has to be judged.
type ignoreRules struct {
	source *ignoreSource
	// prefix is the folder that the patterns start from.
	prefix string
	list   func() pattern.List
	outer  *ignoreRules
}

// An ignoreSource reads a repository's files of patterns.
type ignoreSource struct {
	root string
	// fromIndex reads a file that a sparse checkout leaves out.
	fromIndex func(path string) []byte
	// foldsCase says that Git and the disk both take no notice of case.
	foldsCase func() bool
}

// newIgnoreRules starts with the lists that lie outside the worktree.
func newIgnoreRules(ctx context.Context, repo *git.Repo, settings func() git.Settings) (rules *ignoreRules) {
	source := &ignoreSource{
		root: repo.Root,
		fromIndex: func(path string) []byte {
			content, _, _ := repo.ReadFile(ctx, "", path)
			return content
		},
		// Where the disk tells README from readme, the setting would hide one of them.
		foldsCase: sync.OnceValue(func() bool { return foldsCase(repo.Root) && settings().IsTrue("core.ignorecase") }),
	}
	rules = source.rules("", nil, func() []byte { return readPatterns(repo.PersonalIgnoreFile(settings())) })
	return source.rules("", rules, func() []byte { return readPatterns(repo.ExcludeFile()) })
}

// with adds a folder's own .gitignore.
func (r *ignoreRules) with(prefix string, isSparse bool) *ignoreRules {
	return r.source.rules(prefix, r, func() []byte {
		path := filepath.Join(r.source.root, prefix, gitignore)
		switch stamp := digests.Lstat(path); {
		case stamp.IsFile(): // Git does not follow a symlink here.
			return readPatterns(path)
		case isSparse:
			return r.source.fromIndex(prefix + gitignore)
		}
		return nil
	})
}

func (s *ignoreSource) rules(prefix string, outer *ignoreRules, read func() []byte) *ignoreRules {
	list := sync.OnceValue(func() pattern.List { return pattern.CompileGitignore(s.spell(string(read()))) })
	return &ignoreRules{source: s, prefix: prefix, list: list, outer: outer}
}

func (s *ignoreSource) spell(text string) string {
	if !s.foldsCase() {
		return text
	}
	folded := []byte(text)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' { // Git folds no other letters.
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

// ignore judges a path whose folder is not ignored.
func (r *ignoreRules) ignore(path string, isDir bool) bool {
	path = r.source.spell(path)
	for ; r != nil; r = r.outer {
		if ignored, decided := r.list().Decide(path[len(r.prefix):], isDir); decided {
			return ignored
		}
	}
	return false
}

// readPatterns reads a file of ignore rules or attributes, if Git would.
func readPatterns(path string) []byte {
	const mostGitReads = 100 << 20
	if stamp := digests.Stat(path); !stamp.IsFile() || stamp.Size > mostGitReads {
		return nil
	}
	content, _ := os.ReadFile(path)
	return content
}

func foldsCase(root string) bool {
	lower, err := os.Lstat(filepath.Join(root, ".git"))
	upper, upperErr := os.Lstat(filepath.Join(root, ".GIT"))
	return err == nil && upperErr == nil && os.SameFile(lower, upper)
}

// stubPaths are where agents' sandboxes put an empty, read-only file to keep a
// real one from being made: in the folder that they start in, and at the root.
var stubPaths = pattern.Compile([]string{
	".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".profile", ".gitconfig", ".gitmodules", ".ripgreprc", ".mcp.json",
	".vscode", ".idea", ".claude", ".codex", ".agents", "/HEAD", "/config", "/hooks", "/objects", "/refs",
})

// isStub recognises what is nobody's work: a sandbox's stub, or another
// command's write probe, which is gone in a moment.
func isStub(path string, stat *unix.Stat_t) bool {
	if strings.HasPrefix(filepath.Base(path), adminstate.ProbePrefix) {
		return true
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Size > 0 || stat.Mode&0o222 != 0 {
		return false
	}
	isStub, _ := stubPaths.Decide(path, false)
	return isStub || strings.Contains("/"+path, "/.claude/")
}
