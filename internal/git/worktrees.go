package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Worktree is one of a repository's checkouts, as Git lists it.
type Worktree struct {
	Path string
	// Admin.Worktree is empty if Git's own records no longer agree on it.
	Admin  adminstate.Dirs
	Commit ID
	// Branch is a short name, empty when HEAD is detached.
	Branch string
	// Main marks the first entry: the main checkout, or the bare repository.
	Main     bool
	Bare     bool
	Locked   bool
	Prunable bool
}

// IsStillListed is false for a linked worktree that was removed after it was listed.
func (w Worktree) IsStillListed() bool { return w.Main || CheckoutOf(w.Admin) == w.Path }

// Worktrees lists the main checkout, then the linked ones.
func (r *Repo) Worktrees(ctx context.Context) ([]Worktree, error) {
	var records []string
	// Git fails on a worktree that another process is adding at that instant.
	err := retry(ctx, func() (err error) {
		records, err = r.readRecords(ctx, "worktree", "list", "--porcelain", "-z")
		return err
	})
	if err != nil {
		return nil, err
	}
	worktrees := parseWorktrees(records)
	adminOf := map[string]string{}
	for _, admin := range r.LinkedAdminDirs() {
		adminOf[CheckoutOf(admin)] = admin.Worktree
	}
	for i := range worktrees {
		w := &worktrees[i]
		w.Admin = adminstate.Dirs{Worktree: adminOf[w.Path], Common: r.Admin.Common}
		w.Main = i == 0
		if w.Main {
			w.Admin.Worktree = r.Admin.Common
		}
		if w.Main && !w.Bare {
			w.Path = r.mainCheckout(ctx, w.Path)
		}
	}
	return worktrees, nil
}

// mainCheckout corrects Git's answer for a submodule or a separate Git
// directory, where it lists the admin directory in place of the checkout.
func (r *Repo) mainCheckout(ctx context.Context, listed string) string {
	if listed != r.Admin.Common {
		return listed
	}
	if !r.IsLinked() && r.Root != "" {
		return r.Root
	}
	if main, err := Open(ctx, listed); err == nil && main.Root != "" {
		return main.Root
	}
	return listed
}

func parseWorktrees(records []string) []Worktree {
	var worktrees []Worktree
	for _, record := range records {
		label, value, _ := strings.Cut(record, " ")
		if label == "worktree" {
			worktrees = append(worktrees, Worktree{Path: value})
		}
		if len(worktrees) == 0 {
			continue
		}
		switch w := &worktrees[len(worktrees)-1]; label {
		case "HEAD":
			if !ID(value).IsZero() {
				w.Commit = ID(value)
			}
		case "branch":
			w.Branch = strings.TrimPrefix(value, BranchRefs)
		case "bare":
			w.Bare = true
		case "locked":
			w.Locked = true
		case "prunable":
			w.Prunable = true
		}
	}
	return worktrees
}

// LinkedAdminDirs lists the admin directories of the linked worktrees, also of
// those whose checkout has vanished.
func (r *Repo) LinkedAdminDirs() []adminstate.Dirs {
	parent := r.LinkedAdminParent()
	entries, _ := os.ReadDir(parent)
	var all []adminstate.Dirs
	for _, entry := range entries {
		if entry.IsDir() {
			all = append(all, adminstate.Dirs{Worktree: filepath.Join(parent, entry.Name()), Common: r.Admin.Common})
		}
	}
	return all
}

// CheckoutOf returns the path of a linked worktree from its admin directory,
// or "" if that does not say.
func CheckoutOf(admin adminstate.Dirs) string {
	content, err := os.ReadFile(filepath.Join(admin.Worktree, "gitdir"))
	link := strings.TrimSuffix(string(content), "\n")
	if err != nil || link == "" {
		return ""
	}
	if !filepath.IsAbs(link) {
		link = filepath.Join(admin.Worktree, link)
	}
	return filepath.Dir(link)
}

// In returns the repository as seen from a listed worktree, without starting
// Git. tree is the tree of that worktree's commit. It shares r's Settings, so
// it suits a report, and Open suits a verdict.
func (r *Repo) In(w Worktree, tree ID) *Repo {
	return &Repo{
		Root: w.Path, Admin: w.Admin, Format: r.Format, Head: Head{Commit: w.Commit, Tree: tree, Branch: w.Branch},
		env: r.env.With("GIT_DIR="+w.Admin.Worktree, "GIT_WORK_TREE="+w.Path), settings: r.settings,
	}
}

// OpenWorktree is Open for a listed worktree. It starts no Git while that stands
// as it was listed, unless it may have settings of its own.
func (r *Repo) OpenWorktree(ctx context.Context, w Worktree, tree ID) (*Repo, error) {
	settings, err := r.Settings(ctx)
	hasOwnSettings := slices.ContainsFunc(settings, func(setting Setting) bool {
		return setting.Key == "extensions.worktreeconfig" || strings.HasPrefix(setting.Key, "includeif.")
	})
	listed := r.In(w, tree)
	if err != nil || hasOwnSettings {
		return Open(ctx, w.Path)
	}
	if AdminDirAt(w.Path) != w.Admin.Worktree || !listed.headFilesAreUnchanged() {
		return Open(ctx, w.Path)
	}
	listed.Memo = digests.Open(w.Admin)
	return listed, nil
}

// InAdminOf is In for a worktree whose checkout has vanished.
func (r *Repo) InAdminOf(w Worktree) *Repo {
	view := r.In(w, "")
	view.Root, view.env = "", view.env.Without("GIT_WORK_TREE")
	return view
}

// AdminOf returns the admin directory that the .git file in dir names, or "".
func AdminOf(dir string) string {
	if info, err := os.Lstat(filepath.Join(dir, ".git")); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<16 {
		return ""
	}
	content, _ := os.ReadFile(filepath.Join(dir, ".git"))
	link, isLink := strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), "gitdir: ")
	if !isLink {
		return ""
	}
	if filepath.IsAbs(link) {
		return filepath.Clean(link)
	}
	return filepath.Join(dir, link)
}

// AllAdminDirs is the main checkout's admin directories, then the linked ones'.
func (r *Repo) AllAdminDirs() []adminstate.Dirs {
	return append([]adminstate.Dirs{{Worktree: r.Admin.Common, Common: r.Admin.Common}}, r.LinkedAdminDirs()...)
}

// LinkedAdminParent is the folder that holds the linked worktrees' admin directories.
func (r *Repo) LinkedAdminParent() string { return filepath.Join(r.Admin.Common, "worktrees") }
