package githooks

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
)

// plainLFSHook is a pre-push hook that every Git LFS takes for its own, and upgrades.
const plainLFSHook = "#!/bin/sh\ngit lfs pre-push \"$@\"\n"

// lfsHooks are those that Git LFS installs.
var lfsHooks = []string{prePush, postCheckout, "post-commit", "post-merge"}

// displacedPrefix marks the lines of a stock hook. They are kept as comments in
// the script that took its place, so one write swaps the two.
const displacedPrefix = "#lfs "

// usesLFS reports whether the repository's store holds an object. The scripts
// ask only whether there is a store, since an upload of nothing does no harm.
func usesLFS(repo *git.Repo, settings git.Settings) (found bool) {
	store := settings.Get("lfs.storage")
	if !filepath.IsAbs(store) {
		store = filepath.Join(repo.Admin.Common, cmp.Or(store, "lfs"))
	}
	_ = fs.WalkDir(os.DirFS(store), "objects", func(_ string, entry fs.DirEntry, err error) error {
		if found = err == nil && !entry.IsDir(); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// isStockLFS recognises the hooks of each version of Git LFS, which differ only
// in how they say that it is missing.
func isStockLFS(hook Hook, content string) bool {
	const guard = `command -v git-lfs >/dev/null 2>&1 \|\| \{ (echo|printf) >&2( "[^"]*")+; exit \d; \}\n`
	if !slices.Contains(lfsHooks, hook.Name) {
		return false
	}
	return regexp.MustCompile(`^#!/bin/sh\n(` + guard + `)?git lfs ` + hook.Name + ` "\$@"\n*$`).MatchString(content)
}

func keepDisplaced(stock string) string {
	if stock == "" {
		return ""
	}
	return "\n# `git discern uninstall` gives Git LFS this hook back:\n" + displacedPrefix + strings.ReplaceAll(stock, "\n", "\n"+displacedPrefix) + "\n"
}

func displacedIn(content string) string {
	var lines []string
	for line := range strings.SplitSeq(content, "\n") {
		if kept, ok := strings.CutPrefix(line, displacedPrefix); ok {
			lines = append(lines, kept)
		}
	}
	return strings.Join(lines, "\n")
}

const lfsUpload = `\bgit[ -]lfs pre-push\b`

func callsLFS(source string) bool {
	return regexp.MustCompile(`(?m)^[^#\n]*` + lfsUpload).MatchString(source)
}

// IsOverwrittenByLFS reports whether `git lfs install --force` has replaced a manager's hook.
func (s Slot) IsOverwrittenByLFS() bool {
	return s.owner.manager == husky && isStockLFS(s.Hook, readScript(s.Path))
}

// LacksLFSUpload names the pre-push hook that runs the gate, if the repository
// uses Git LFS and nothing uploads its objects.
func (s *Inventory) LacksLFSUpload() (file string) {
	push := s.Push()
	// lefthook uploads them by itself, and pre-commit runs the hook that it displaced.
	uploads := push.owner.manager == lefthook || callsLFS(readScript(push.Path)) || callsLFS(readScript(push.owner.file)) ||
		push.owner.manager == preCommit && callsLFS(readScript(push.Path+".legacy")) ||
		slices.ContainsFunc(push.ConfigHooks, func(hook git.ConfigHook) bool { return hook.WhyOff == "" && callsLFS(hook.Command) })
	if !s.usesLFS || uploads || !push.State.IsOwn() && push.State != Chained {
		return ""
	}
	if push.owner.isScript() {
		return push.owner.file
	}
	return push.Path
}

// HowToUpload is the fix for LacksLFSUpload.
func (s *Inventory) HowToUpload() string {
	switch push := s.Push(); {
	case push.State.IsOwn():
		return "Run: git discern setup hooks pre-push"
	case push.owner.manager == preCommit:
		return "Run: git lfs update --force && pre-commit install -t pre-push"
	default:
		return "Put these lines above its first command, in place of those that run git discern:\n" + sharingRefs(push.Hook, true)
	}
}
