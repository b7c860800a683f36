package observe

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/run/trace"
)

// A Layout has the real paths of the folders that a job's checkout and environment name. It never changes.
type Layout struct {
	env proc.Env
	// root is where the job runs, and home the worktree. They differ for a copy of the index.
	root, home string
	// admin has Git's folders.
	admin          []string
	temp, userHome string
	caches         *trace.Folders
	// disposable has the folders in which any program keeps only what it can do without.
	disposable []string
	// pathDirs has the folders of PATH, and firstDir the one in which every search of it begins.
	pathDirs map[string]bool
	firstDir string
	// onTheWay has what only leads to the worktree, to temp or to a folder of PATH.
	onTheWay map[string]bool
	// toTheJob has those of them that lead to the worktree or to temp.
	toTheJob map[string]bool
	// token is in the name of everything that is the worktree's own.
	token string
}

// Layouts serves the jobs of one run, most of which have the same. The zero value is ready, and is not safe for
// concurrent use. A folder that becomes a symlink during the run keeps its old path here. What a job uses behind it
// then counts file by file, like anything else outside the worktree.
type Layouts struct {
	links  paths.Resolver
	latest *Layout
}

// For returns the layout of a job that is about to start.
func (all *Layouts) For(c *view.Checkout, env proc.Env) *Layout {
	if all.latest == nil {
		all.links = paths.Resolver{}
	} else if all.latest.root == c.Project.Repo.Root && slices.Equal(all.latest.env, env) {
		return all.latest
	}
	all.latest = newLayout(c, env, all.links)
	return all.latest
}

func newLayout(c *view.Checkout, env proc.Env, links paths.Resolver) *Layout {
	repo, home := c.Project.Repo, c.Home().Repo
	l := &Layout{
		env: env, root: repo.Root, home: home.Root, caches: &trace.Folders{}, pathDirs: map[string]bool{},
		temp: links.Real(cmp.Or(env.Get("TMPDIR"), "/tmp")), userHome: links.Real(cmp.Or(env.Get("HOME"), "/root")),
	}
	if c.IsInCopy() {
		l.admin = []string{links.Real(filepath.Dir(repo.IndexPath()))}
	}
	l.admin = append(l.admin, links.Real(home.Admin.Worktree), links.Real(home.Admin.Common))
	for _, folder := range wellknown.Caches(env) {
		l.caches.Add(links.Real(folder))
	}
	if handles := c.Handles(); len(handles) > 0 {
		l.token = handles[0]
	}

	for _, folder := range wellknown.Disposable(env) {
		l.disposable = append(l.disposable, links.Real(folder))
	}
	if !paths.Within(l.home, l.temp) && !paths.Within(l.userHome, l.temp) {
		l.disposable = append(l.disposable, l.temp)
	}

	l.toTheJob = foldersOn([]string{l.root, l.home, l.temp})
	ways := []string{l.root, l.home, l.temp, env.Get("TMPDIR")}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if filepath.IsAbs(dir) {
			resolved := links.Real(dir)
			l.firstDir, l.pathDirs[resolved] = cmp.Or(l.firstDir, resolved), true
			ways = append(ways, filepath.Clean(dir), resolved)
		}
	}
	l.onTheWay = foldersOn(ways)
	return l
}

func foldersOn(ways []string) map[string]bool {
	isOn := map[string]bool{}
	for _, way := range ways {
		for dir := way; filepath.IsAbs(dir) && !isOn[dir]; dir = filepath.Dir(dir) {
			isOn[dir] = true
		}
	}
	return isOn
}

// Options has the job watched.
func (l *Layout) Options() *trace.Options {
	isGit := func(started trace.Command) bool { return filepath.Base(started.Program) == "git" }
	return &trace.Options{Skip: l.caches, Apart: isGit}
}
