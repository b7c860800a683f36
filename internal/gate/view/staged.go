package view

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/workspace"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Staging is how a worktree stands to its index.
type Staging struct {
	// Home is the worktree, and Disk its scan.
	Home *project.Project
	Disk *snapshot.Tree
	// Unstaged has the sorted paths at which the disk differs from the index, untracked ones too.
	Unstaged []string
	// IsFocused says that Disk left out the folders that no job is known to read.
	IsFocused bool

	// isOnDisk says that the checkout is of the worktree's own files after all.
	isOnDisk bool
	// homeDisk is the worktree's. lends is nil unless jobs run in a copy, and tells what that takes from homeDisk.
	homeDisk *disk.Files
	lends    func(name string) bool
}

// IsUnstaged reports whether the disk differs from the index at a path.
func (s *Staging) IsUnstaged(name string) bool {
	_, found := slices.BinarySearch(s.Unstaged, name)
	return found
}

// ScanStaged looks at what p is about to commit. If the goal has only per_file
// jobs to run, it looks at no more of the disk than they are known to read.
func ScanStaged(ctx context.Context, p *project.Project, goal graph.Goal) (c *Checkout, err error) {
	c = newCheckout(ctx, p, p.StagedFiles(ctx))
	c.FileFilter = append([]string{}, p.Staged.Dirty...)
	c.BaseConfig = func() (weakening.Base, error) { return weakening.Base{}, nil }
	if p.Config.HasEach() {
		if c.Config, err = p.Config.Expand(workspace.NewFiles(p.Staged.Paths(), c.Files)); err != nil {
			return nil, err
		}
	}
	linked, err := graph.Build(c.Config, goal, nil)
	if err != nil {
		return nil, err
	}
	nodes := slices.DeleteFunc(slices.Clone(linked.Nodes), func(node *graph.Node) bool {
		hasFiles := node.Job.Files == nil || slices.ContainsFunc(c.FileFilter, pattern.Compile(node.Job.Files).Matches)
		return node.IsSkipped || !hasFiles
	})
	c.onDiskOf(p, p.Repo.Admin)
	for focus := c.focusOf(nodes); ; {
		if c, err = c.scanDisk(ctx, focus); err != nil {
			return nil, err
		}
		if focus == nil || !c.widen(focus, nodes) {
			return c, nil
		}
	}
}

func (c *Checkout) scanDisk(ctx context.Context, focus snapshot.Focus) (*Checkout, error) {
	onDisk, err := c.Project.Staged.ScanDisk(ctx, snapshot.Options{NamesOnly: true, Focus: focus})
	if err != nil {
		return nil, err
	}
	tree, unstaged := onDisk.AsStaged()
	staged := *c
	staged.Staging = &Staging{Home: c.Project, Disk: onDisk, Unstaged: unstaged, IsFocused: focus != nil, homeDisk: c.Disk}
	return staged.WithTree(tree), nil
}

// focusOf is the folders of the jobs' files and inputs, or nil if a job may read anything.
func (c *Checkout) focusOf(nodes []*graph.Node) snapshot.Focus {
	focus := snapshot.Focus{}
	for _, node := range nodes {
		job := node.Job
		if !job.PerFile || len(node.Unbuilt) > 0 {
			return nil
		}
		for _, path := range pattern.Compile(job.Files).Filter(c.FileFilter) {
			focus.AddFile(path)
		}
		for _, dir := range append(pattern.Compile(job.Inputs).Roots(), job.Dir) {
			focus.AddFile("./" + dir + "/any")
		}
	}
	return focus
}

// widen adds the folders of the tracked files that the jobs have turned out to name.
func (c *Checkout) widen(focus snapshot.Focus, nodes []*graph.Node) (isWider bool) {
	for _, node := range nodes {
		named := c.Infer.Implied(node)
		if len(node.Job.Inputs) > 0 {
			for _, file := range c.Infer.Inputs.Select(node.Job.Inputs) {
				named = append(named, file.Path)
			}
		}
		for _, path := range named {
			isWider = focus.AddFile(path) || isWider
		}
	}
	return isWider
}

// OnDisk returns the checkout of the worktree's own files, for a staged run that takes place there.
func (c *Checkout) OnDisk() *Checkout {
	there, staging := *c, *c.Staging
	staging.isOnDisk = true
	there.Staging, there.Files = &staging, detect.OnDisk(c.Project.Repo.Root)
	return there.WithTree(staging.Disk)
}

// WithWholeDisk returns a staged checkout whose scan of the disk leaves nothing out.
func (c *Checkout) WithWholeDisk(ctx context.Context) (*Checkout, error) {
	if !c.Staging.IsFocused {
		return c, nil
	}
	return c.scanDisk(ctx, nil)
}

// InCopy returns a staged checkout for a copy of the index. lends tells which of its paths lead to the worktree's.
func (c *Checkout) InCopy(ctx context.Context, copied *git.Copy, lends func(name string) bool) (*Checkout, error) {
	tree, err := snapshot.ScanWith(ctx, copied.Repo, snapshot.Options{NamesOnly: true})
	if err != nil {
		return nil, err
	}
	there, staging := *c, *c.Staging
	staging.lends = lends
	there.Staging, there.Files = &staging, detect.OnDisk(copied.Root)
	// A copy has its own files, and so its own record of who made them.
	admin := adminstate.Dirs{Common: copied.Admin.Common, Worktree: filepath.Dir(copied.IndexPath())}
	return there.onDiskOf(c.Project.In(copied), admin).WithTree(tree), nil
}

// IsInCopy reports whether jobs run in a copy of the index.
func (c *Checkout) IsInCopy() bool { return c.Staging != nil && c.Staging.lends != nil }

// IsIndex reports whether the checkout is of the index, and has no folder of its own yet.
func (c *Checkout) IsIndex() bool {
	if c.Staging == nil {
		return false
	}
	return !c.Staging.isOnDisk && !c.IsInCopy()
}

// DiskOf returns the files among which a fact's name is found. It may be called from any goroutine.
func (c *Checkout) DiskOf(name string) *disk.Files {
	if !c.IsInCopy() {
		return c.Disk
	}
	if !filepath.IsLocal(name) || c.Staging.lends(name) {
		return c.Staging.homeDisk
	}
	return c.Disk
}

// isOnlyOnDisk reports whether the index lacks a file of the worktree, or all that a folder there holds.
func (c *Checkout) isOnlyOnDisk(name string) bool {
	if !c.IsIndex() {
		return false
	}
	return c.Staging.IsUnstaged(name) || c.Staging.Disk.HasFolder(name)
}
