package view

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/wellknown"
)

// freshFiles are the ignored files that a fresh checkout has once it is ready.
type freshFiles struct {
	// layers has what each step of readying brings, the latest last.
	layers []fact.Set
	// home is the checkout that the first layer is copied from. Its files there have no state yet.
	home *disk.Files
}

// inHome stands in for the state of a file that has not been read.
const inHome = "as in the main checkout"

// ScanCommit imagines a fresh checkout of a commit, by its own config, with the tools of p's worktree.
// It has no installs until Ready is called.
func ScanCommit(ctx context.Context, p *project.Project, commit, base git.ID) (*Checkout, error) {
	c := newCheckout(ctx, p, p.FilesAt(ctx, commit))
	var tree *snapshot.Tree
	err := parallel.All(
		func() error {
			described, err := p.Objects.Commit(ctx, commit)
			if err == nil {
				tree, err = snapshot.OfCommit(ctx, p.Repo, git.Head{Commit: commit, Tree: described.Tree})
			}
			return err
		},
		func() (err error) {
			c.Config, err = p.ConfigAt(ctx, commit)
			return err
		},
		func() error { return c.findBase(ctx, commit, ScanOptions{Base: base}) },
	)
	if err == nil {
		c.Config, err = p.ExpandCommit(ctx, c.Config, tree)
	}
	if err != nil {
		return nil, err
	}
	return c.onDiskOf(p, p.Repo.Admin).imagine(ctx, tree)
}

// AsFresh imagines a fresh checkout of the files that a worktree has.
func (c *Checkout) AsFresh(ctx context.Context) (*Checkout, error) {
	return new(*c).imagine(ctx, c.Tree)
}

func (c *Checkout) imagine(ctx context.Context, tree *snapshot.Tree) (*Checkout, error) {
	home, err := c.Project.Home(ctx)
	if err != nil {
		return nil, err
	}
	c.IsFresh, c.fresh = true, &freshFiles{home: disk.In(home, c.Digests)}
	included, err := c.fresh.findIncluded(ctx)
	c.Ready(included)
	return c.WithTree(tree), err
}

// Ready adds the files that an install or setup command makes in a fresh checkout.
func (c *Checkout) Ready(made fact.Set) { c.fresh.layers = append(c.fresh.layers, made) }

// findIncluded lists the files of which a new worktree gets copies.
func (f *freshFiles) findIncluded(ctx context.Context) (fact.Set, error) {
	included, err := Included(f.home.Root)
	if err != nil || len(included) == 0 {
		return fact.Set{}, err
	}
	repo, err := git.Open(ctx, f.home.Root)
	if err != nil {
		return fact.Set{}, err
	}
	tree, err := snapshot.ScanWith(ctx, repo, snapshot.Options{NamesOnly: true})
	if err != nil {
		return fact.Set{}, err
	}
	var copies []fact.Fact
	for _, entry := range tree.Ignored {
		f.home.Walk(strings.TrimSuffix(entry, "/"), func(name string, isDir bool) bool {
			isSelected, _ := included.Last(name, isDir)
			if isSelected && !isDir {
				copies = append(copies, fact.Fact{Kind: fact.File, Name: name, State: inHome})
			}
			return isSelected || f.home.Classes.Of(name, isDir) == wellknown.Ordinary
		})
	}
	return fact.NewSet(copies...), nil
}

func (f *freshFiles) state(name string) string {
	for _, layer := range slices.Backward(f.layers) {
		if file, found := layer.Find(fact.File, name); found {
			return f.resolved(file).State
		}
		for range layer.Below(fact.File, name+"/") {
			return fact.IsFolder
		}
	}
	return fact.Absent
}

func (f *freshFiles) resolved(file fact.Fact) fact.Fact {
	if file.State == inHome {
		file.State = f.home.State(file.Name)
	}
	return file
}

// children lists the names in a folder, those of folders with a slash.
func (f *freshFiles) children(dir string) (names []string) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	for _, layer := range f.layers {
		for file := range layer.Below(fact.File, prefix) {
			name, _, isAbove := strings.Cut(file.Name[len(prefix):], "/")
			if isAbove || file.State == fact.IsFolder {
				name += "/"
			}
			if len(names) == 0 || names[len(names)-1] != name {
				names = append(names, name)
			}
		}
	}
	return names
}

// all lists the files and symlinks that keep says yes to.
func (f *freshFiles) all(keep func(name string) bool) fact.Set {
	byName := map[string]fact.Fact{}
	for _, layer := range f.layers {
		for file := range layer.All() {
			if file.State != fact.IsFolder && keep(file.Name) {
				byName[file.Name] = f.resolved(file)
			}
		}
	}
	return fact.NewSet(slices.Collect(maps.Values(byName))...)
}
