// Package local keeps track of the ignored files that a fresh checkout would
// not have, and of which of them the jobs read.
//
// An ignored file is local unless it is accounted for: part of an install, a
// well-known cache or editor file, made by a job or a lifecycle command, in
// another worktree, or matched by gate.unread.
package local

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A File is an ignored file or symlink.
type File struct {
	Path  string
	Stamp digests.Stamp
}

// Files are the ignored files of one worktree. They are not safe for concurrent use.
type Files struct {
	repo   *git.Repo
	config *config.Config
	// ignored is a snapshot's list of them.
	ignored []string
	memo    *digests.Memo
	// outputs has those of each job that declares any.
	outputs  func() []jobOutputs
	unread   pattern.List
	made     func() madeFiles
	included func() pattern.List
	// isFresh narrows them to what a new worktree gets copies of.
	isFresh bool
	// isRemade reports whether a lifecycle command rewrites the copy of a file.
	isRemade func(path string) bool

	// The rest remember what many jobs ask.
	knownDirs    map[string]bool
	digests      map[string]string
	settingFiles []File
}

// In reads nothing yet. ignored is a snapshot's.
func In(repo *git.Repo, c *config.Config, ignored []string, memo *digests.Memo) *Files {
	f := &Files{repo: repo, config: c, ignored: ignored, memo: memo, unread: pattern.Compile(c.Gate.Unread)}
	f.knownDirs, f.digests = map[string]bool{}, map[string]string{}
	f.outputs = sync.OnceValue(func() (all []jobOutputs) {
		for _, job := range c.Jobs {
			if patterns := job.OutputPatterns(); len(patterns) > 0 {
				listed := sync.OnceValue(func() outputs.Listed { return outputs.ListedFor(repo.Root, repo.Admin, job.Name()) })
				all = append(all, jobOutputs{job.ID, pattern.Compile(patterns), listed})
			}
		}
		return all
	})
	f.made = sync.OnceValue(func() madeFiles { return readMade(repo.Admin, c) })
	f.included = sync.OnceValue(func() pattern.List {
		list, _ := Included(repo.Root)
		return list
	})
	return f
}

// List returns the local files, sorted.
func (f *Files) List() []File {
	files, _ := f.walk(f.ignored)
	return slices.DeleteFunc(files, f.isMade)
}

func (f *Files) isMade(file File) bool {
	if f.isFresh {
		return f.isRemade(file.Path)
	}
	if f.made().has(file) {
		return true
	}
	_, isIntact := f.outputOf(file)
	return isIntact
}

type jobOutputs struct {
	job      config.JobID
	patterns pattern.List
	listed   func() outputs.Listed
}

// outputOf goes by what a job left there, since somebody's own file may match its
// patterns too. It returns nil for a file that no job has listed.
func (f *Files) outputOf(file File) (job *config.JobID, isIntact bool) {
	for _, each := range f.outputs() {
		if each.patterns.Matches(file.Path) {
			if isListed, isIntact := each.listed().Has(file.Path, file.Stamp); isListed {
				return &each.job, isIntact
			}
		}
	}
	return nil, false
}

// walk lists, sorted, the files and the folders at or below some entries that may
// be local. A folder's entry ends in a slash.
func (f *Files) walk(entries []string) (files []File, dirs []string) {
	for _, entry := range entries {
		top, isDir := strings.CutSuffix(entry, "/")
		if f.liesInWellKnown(top) {
			continue
		}
		if !isDir {
			files = f.appendFile(files, top)
			continue
		}
		_ = filepath.WalkDir(f.absolute(top), func(path string, found fs.DirEntry, err error) error {
			switch path = path[len(f.repo.Root)+1:]; {
			case err != nil:
				return fs.SkipDir // What cannot be listed, no job can list either.
			case !found.IsDir():
				files = f.appendFile(files, path)
			case found.Name() == ".git" || f.isAccountedFor(path, true) || f.isCheckout(path):
				return fs.SkipDir
			default:
				dirs = append(dirs, path)
			}
			return nil
		})
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(files), dirs
}

func (f *Files) appendFile(files []File, path string) []File {
	if f.isAccountedFor(path, false) || f.isFresh && !f.included().Matches(path) {
		return files
	}
	if stamp := digests.Lstat(f.absolute(path)); stamp.IsFile() || stamp.IsLink() {
		return append(files, File{path, stamp})
	}
	return files
}

func (f *Files) isAccountedFor(path string, isDir bool) bool {
	if unread, _ := f.unread.Decide(path, isDir); unread || !isDir && f.unread.Matches(path) {
		return true
	}
	return detect.IsWellKnown(f.repo.Root, path, isDir) || strings.HasPrefix(filepath.Base(path), adminstate.ProbePrefix)
}

// liesInWellKnown is for a cache that ignores its own files, or a folder such as
// .idea of which a part is tracked.
func (f *Files) liesInWellKnown(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if f.wellKnownDir(dir) {
			return true
		}
	}
	return false
}

func (f *Files) wellKnownDir(dir string) bool {
	known, asked := f.knownDirs[dir]
	if !asked {
		known = detect.IsWellKnown(f.repo.Root, dir, true)
		f.knownDirs[dir] = known
	}
	return known
}

func (f *Files) isCheckout(dir string) bool {
	return digests.Lstat(f.absolute(dir)+"/.git").Exists() && f.repo.IsOwnCheckout(f.absolute(dir))
}

func (f *Files) absolute(path string) string { return filepath.Join(f.repo.Root, path) }

// digest is "" for a path at which nothing is. A path that ends in a slash asks only whether a folder is there.
func (f *Files) digest(path string) string {
	absolute := f.absolute(path)
	switch stamp := digests.Stat(absolute); {
	case path == everything:
		return f.digestAll()
	case f.isFresh && !f.included().Matches(path):
		return ""
	case stamp.IsDir() && strings.HasSuffix(path, "/"):
		return "folder"
	case stamp.IsDir():
		return f.digestLinkedFolder(absolute)
	}
	return f.memo.File(absolute)
}

func (f *Files) digestLinkedFolder(link string) string {
	target, _ := filepath.EvalSymlinks(link)
	if inside, isInside := strings.CutPrefix(target+"/", f.repo.Root+"/"); isInside {
		return "link to /" + inside
	}
	return f.memo.Folder(target, func(path string, isDir bool) bool {
		return filepath.Base(path) == ".git" || detect.IsWellKnown(target, path, isDir)
	})
}

func (f *Files) digestAll() string {
	var paths []string
	for _, file := range f.List() {
		paths = append(paths, file.Path)
	}
	return f.memo.Files("local files", f.repo.Root, paths)
}
