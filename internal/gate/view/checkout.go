// Package view is what facts are checked against: a worktree, its index, or a commit as a
// fresh checkout would have it. It runs no command of the project, and writes nothing.
package view

import (
	"bytes"
	"cmp"
	"context"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Checkout is some files, with a config, an environment and tools, as they stood at one moment.
// It is not safe for concurrent use, but for the fields and methods that say so.
type Checkout struct {
	// Project is where jobs run. For a commit, it supplies the environment and the tools.
	Project *project.Project
	Config  *config.Config
	Tree    *snapshot.Tree
	// Files reads from Tree.
	Files detect.Files
	Infer *infer.Inferrer
	// Digests remembers what was hashed. Whoever may write saves it.
	Digests *digests.Memo
	// Disk and Generated are those of Project's folder. They may be used from any goroutine.
	Disk      *disk.Files
	Generated *outputs.Record

	// Base is empty if there is none. TrunkTip is what it was worked out from, unless it was given.
	Base, TrunkTip git.ID
	// BaseConfig reads discern.toml from Base, and Sharing the trunk's policy, on the first call.
	BaseConfig func() (weakening.Base, error)
	Sharing    func() (*trust.Policy, error)
	// FileFilter narrows the files that jobs are handed to these sorted paths, unless it is nil.
	FileFilter []string
	// Staging is set under prepare --staged.
	Staging *Staging
	// IsFresh says that the checkout holds nothing but the commit and what readies it.
	IsFresh bool
	// ScanTook is how long the first look at the worktree took.
	ScanTook time.Duration

	// fresh is set for a commit that is not checked out. It stands in for the disk.
	fresh *freshFiles
	ask   asker
	known knowledge
}

// An asker has the questions that need a process, and so the context that the checkout was made under.
type asker struct {
	refs  func() ([]git.Ref, error)
	blobs func([]git.ID) ([]string, error)
}

// knowledge is what a checkout has found out, for the next job that asks.
type knowledge struct {
	// states has those of paths on disk, and of parts of the repository. A job that runs may outdate them.
	states map[thing]string
	refs   func() ([]git.Ref, error)
	// mayHaveNewTools says that files have been written since Infer was made.
	mayHaveNewTools bool
	// ignored and installed stay as they were first found, which is before any job has run.
	ignored   func() ignoredFiles
	installed func() string
	nested    func() []string
}

// ScanOptions say what is already known, or will be needed.
type ScanOptions struct {
	// Base replaces the merge base with the trunk.
	Base git.ID
	// Receipt is the worktree's, if it has one. It remembers a merge base.
	Receipt *receipt.Receipt
	// ForReview reads the base's config while the tree is scanned.
	ForReview bool
	// NamesOnly reads no untracked file, for a caller that checks no result on those.
	NamesOnly bool
	// Digests is for a caller that scans several worktrees of one repository. It may be nil.
	Digests *digests.Memo
}

func newCheckout(ctx context.Context, p *project.Project, files detect.Files) *Checkout {
	return &Checkout{
		Project: p, Config: p.Config, Files: files, Digests: digests.Open(p.Repo.Admin),
		Sharing: sync.OnceValues(func() (*trust.Policy, error) { return trust.Read(ctx, p) }),
		ask: asker{
			// A pass is still stored after Ctrl-C.
			refs:  func() ([]git.Ref, error) { return p.Repo.Refs(context.WithoutCancel(ctx)) },
			blobs: func(ids []git.ID) ([]string, error) { return p.Repo.ReadBlobs(ctx, ids) },
		},
	}
}

// Scan looks at a worktree. If its packages cannot be read, the checkout comes with the error, and has no step for any.
func Scan(ctx context.Context, p *project.Project, options ScanOptions) (*Checkout, error) {
	c := newCheckout(ctx, p, detect.OnDisk(p.Repo.Root))
	c.Digests = cmp.Or(options.Digests, c.Digests)
	var tree *snapshot.Tree
	err := parallel.All(
		func() (err error) {
			started := time.Now()
			tree, err = snapshot.ScanWith(ctx, p.Repo, snapshot.Options{NamesOnly: options.NamesOnly, Digests: c.Digests})
			c.ScanTook = time.Since(started)
			return err
		},
		func() error { return c.findBase(ctx, p.Repo.Head.Commit, options) },
	)
	if err != nil {
		return nil, err
	}
	expanded, err := p.Expand(tree)
	if err == nil {
		c.Config = expanded
	}
	return c.onDiskOf(p, p.Repo.Admin).WithTree(tree), err
}

func (c *Checkout) onDiskOf(p *project.Project, admin adminstate.Dirs) *Checkout {
	c.Project, c.Disk = p, disk.In(p.Repo.Root, c.Digests)
	c.Generated = outputs.OpenRecord(admin, c.Disk, c.Config.StepNames())
	return c
}

func (c *Checkout) findBase(ctx context.Context, commit git.ID, options ScanOptions) (err error) {
	c.Base = options.Base
	if c.Base == "" && commit != "" {
		if c.Base, c.TrunkTip, err = mergeBase(ctx, c.Project, commit, options.Receipt); err != nil {
			return err
		}
	}
	objects, base, own := c.Project.Objects, c.Base, c.Project.Config.Source
	isOwn := options.Receipt.WasHeldTo(base, own)
	c.BaseConfig = sync.OnceValues(func() (weakening.Base, error) {
		if base == "" {
			return weakening.Base{}, nil
		}
		if isOwn {
			return weakening.Base{Commit: base, Source: own, Found: true}, nil
		}
		source, found, err := objects.File(ctx, base, config.FileName)
		return weakening.Base{Commit: base, Source: source, Found: found}, err
	})
	if options.ForReview {
		_, err = c.BaseConfig()
	}
	return err
}

func mergeBase(
	ctx context.Context, p *project.Project, commit git.ID, known *receipt.Receipt,
) (base, tip git.ID, err error) {
	trunk, err := p.Trunk(ctx)
	if err != nil || trunk.Tip == "" {
		return "", "", err
	}
	if base := known.BaseFor(commit, trunk.Tip); base != "" {
		return base, trunk.Tip, nil
	}
	base, err = p.Repo.MergeBase(ctx, trunk.Tip, commit)
	return base, trunk.Tip, err
}

// WithTree returns the checkout for another scan of the same place. The environment and the tools are read anew.
func (c *Checkout) WithTree(tree *snapshot.Tree) *Checkout {
	later := new(*c)
	later.Tree = tree
	later.Infer = later.newInferrer()
	if c.Infer != nil && tree.HasFilesOf(c.Tree) {
		later.Infer.Inputs = c.Infer.Inputs // What it has hashed still holds.
	}
	later.known = knowledge{
		ignored: sync.OnceValue(later.findIgnored), installed: sync.OnceValue(later.digestInstalls),
		nested: sync.OnceValue(later.findNested),
	}
	later.Forget()
	return later
}

func (c *Checkout) newInferrer() *infer.Inferrer {
	repo := c.Home().Repo
	tools := toolchain.Source{
		Root: repo.Root, Tree: c.Tree, Files: c.Files, Memo: c.Digests, IsCheckout: repo.IsOwnCheckout,
	}
	return infer.New(infer.Source{
		Source: tools, Config: c.Config, IsLinked: repo.IsLinked(), FileFilter: c.FileFilter,
		Env: git.ProjectEnv(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	})
}

// DoubtTools says that files have been written, any of which may be a program or change what PATH gives.
func (c *Checkout) DoubtTools() { c.known.mayHaveNewTools = true }

// RenewTools has them looked at again, if they are in doubt.
func (c *Checkout) RenewTools() {
	if c.known.mayHaveNewTools {
		c.Infer, c.known.mayHaveNewTools = c.Infer.WithNewTools(), false
	}
}

// Forget has the disk and the refs looked at again, since a job has run.
func (c *Checkout) Forget() {
	c.known.states, c.known.refs = map[thing]string{}, sync.OnceValues(c.ask.refs)
	c.Disk.Classes.Forget()
}

// Home is the worktree itself, also while jobs run in a copy of its index.
func (c *Checkout) Home() *project.Project {
	if c.Staging != nil {
		return c.Staging.Home
	}
	return c.Project
}

// IsCommit reports whether the checkout is only imagined, and so has no folder.
func (c *Checkout) IsCommit() bool { return c.fresh != nil }

// ChangedPaths lists what differs from the base, committed or not. With no base it lists what is uncommitted.
func (c *Checkout) ChangedPaths(ctx context.Context) (paths []string, err error) {
	var committed []git.Change
	if c.Base != "" && c.Tree.Head.Commit != "" {
		committed, err = c.Project.Repo.Diff(ctx, c.Base, c.Tree.Head.Commit)
	}
	paths = append(git.Paths(committed), c.Tree.Dirty...)
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// CommittedSince lists the paths at which HEAD differs from a commit. If that is gone, it lists none.
func (c *Checkout) CommittedSince(ctx context.Context, commit git.ID) []string {
	if commit == c.Tree.Head.Commit {
		return nil
	}
	subject := fact.Fact{Kind: fact.Git, Name: "since " + string(commit)}
	joined := c.remembered(subject, func(string) string {
		changes, err := c.Project.Repo.Diff(ctx, commit, c.Tree.Head.Commit)
		debuglog.Ignore(err, "compare with an earlier commit")
		return strings.Join(git.Paths(changes), "\x00")
	})
	return strings.FieldsFunc(joined, func(r rune) bool { return r == 0 })
}

// OnlyChanged returns the checkout in which jobs get only the files that differ from the base.
func (c *Checkout) OnlyChanged(ctx context.Context) (*Checkout, error) {
	paths, err := c.ChangedPaths(ctx)
	narrowed := *c
	narrowed.FileFilter = append([]string{}, paths...)
	return narrowed.WithTree(c.Tree), err
}

// Graph links the jobs of a goal.
func (c *Checkout) Graph(goal graph.Goal) (*graph.Graph, error) {
	matchesNoFile := func(line string) bool {
		return !strings.HasPrefix(line, "!") && c.Infer.Inputs.MatchNothing([]string{line})
	}
	// What matches none of the files that Git sees is ignored, if it is anything.
	generators := slices.DeleteFunc(slices.Clone(c.Config.Jobs), func(job *config.Job) bool {
		return job.Kind != config.Generator || !slices.ContainsFunc(job.OutputPatterns(), matchesNoFile)
	})
	return graph.Build(c.Config, goal, generators)
}

// Handles are the port and the token of the worktree, which every name of its own holds.
func (c *Checkout) Handles() []string {
	id, found := identity.Read(c.Home().Repo.Admin)
	if !found {
		return nil
	}
	// Five digits occur in many a file by chance, so the port counts only where the config hands it out.
	if bytes.Contains(c.Config.Source, []byte("@port@")) || bytes.Contains(c.Config.Source, []byte("WORKTREE_PORT")) {
		return []string{id.Token, strconv.Itoa(id.Port)}
	}
	return []string{id.Token}
}
