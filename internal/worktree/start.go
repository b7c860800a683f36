package worktree

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Started is the `data` of start.
type Started struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	ID     string `json:"id"`
	// Port is 0 in a dry run.
	Port int    `json:"port"`
	From git.ID `json:"from"`
}

// Start makes a task's branch and worktree, and readies it. After a failure or
// a kill, the same call finishes the job.
func (m *Manager) Start(ctx context.Context, p *project.Project, name, from string) (*Started, error) {
	id := fmt.Sprintf("task-%06x", rand.IntN(1<<24))
	if name != "" {
		id = idFor(strings.TrimPrefix(name, p.Config.Repository.BranchPrefix))
	}
	fleet, err := List(ctx, p)
	if err != nil {
		return nil, err
	}
	s := &Started{ID: id, Path: filepath.Join(fleet.Root(), id), Branch: p.Config.Repository.BranchPrefix + id, From: fleet.Trunk.Tip}
	if from != "" {
		s.From, err = p.Repo.ResolveTyped(ctx, from)
	} else {
		err = fleet.Trunk.Need()
	}
	if err != nil {
		return nil, err
	}
	begun := intent{Path: s.Path, Branch: s.Branch}
	resuming := slices.Contains(readIntents(p.Repo.Admin), begun)
	if resuming {
		p.Repo.AwaitChanges(ctx)
		if fleet, err = List(ctx, p); err != nil {
			return nil, err
		}
	}
	add, err := m.planAdd(ctx, fleet, s, resuming)
	if err != nil {
		return nil, err
	}
	ready := effect.Effect{
		Summary: "ready it: submodules, " + includeFile + ", resources and setup commands",
		Apply:   func(ctx context.Context) error { return m.readyStarted(ctx, s) },
	}
	if len(p.Config.Worktree.Resources) > 0 {
		ready.Targets = []adminstate.Target{p.Repo.Admin.Target(adminstate.Ledger)}
	}
	err = m.run(ctx, slices.Concat(effect.Plan{begun.begin(p.Repo.Admin)}, add, effect.Plan{ready, begun.end(p.Repo.Admin)}))
	own := filepath.Join(p.Repo.Root, config.FileName)
	if err == nil && !p.Repo.IsLinked() && p.HasUncommittedConfig(ctx) && contentOf(own) != contentOf(filepath.Join(s.Path, config.FileName)) {
		m.hint("%s is not committed as it stands, so this task does not have it. %s", own, project.ShareConfig)
	}
	return s, err
}

func (m *Manager) planAdd(ctx context.Context, fleet *Fleet, s *Started, resuming bool) (effect.Plan, error) {
	repo := fleet.Project.Repo
	if !repo.IsValidBranch(ctx, s.Branch) {
		return nil, result.Fail(result.InvalidConfig, "%q is not a valid branch name", s.Branch).
			Next("Correct repository.branch_prefix in %s.", config.FileName)
	}
	// Git keeps branches as files, so agent and agent/x cannot both exist.
	if folder := filepath.Dir(s.Branch); folder != "." {
		if refs, _ := fleet.Project.Objects.Refs(ctx, git.BranchRefs+folder); refs[git.BranchRefs+folder].ID != "" {
			return nil, result.Fail(result.NameTaken, "the branch %s is in the way of %s", folder, s.Branch).
				Next("Rename that branch, or set another repository.branch_prefix in %s.", config.FileName)
		}
	}
	tip, err := repo.Resolve(ctx, git.BranchRefs+s.Branch)
	if err != nil {
		return nil, err
	}
	w, registered := fleet.At(s.Path)
	start := s.From
	// The intent may be that of a start which is still at work.
	if _, live := locks.LiveRun(w.Admin); registered && live {
		resuming = false
	}
	switch {
	case registered && resuming && IsPresent(w) && w.Branch == s.Branch:
		return nil, nil
	case registered && !IsPresent(w):
		return nil, result.Fail(result.NameTaken, "Git still lists a worktree at %s, though it is gone", s.Path).
			Next("Clear it away with `git discern worktree prune`, or choose another name.")
	case registered || exists(s.Path):
		return nil, result.Fail(result.NameTaken, "%s already exists", s.Path).
			Next("Choose another name, or go on there: cd %s", text.ShellQuote(s.Path))
	case tip != "" && resuming:
		start = ""
	case tip != "":
		return nil, result.Fail(result.NameTaken, "the branch %s already exists", s.Branch).
			Next("Choose another name. To build on that branch, add: --from %s", text.ShellQuote(s.Branch))
	}
	return effect.Plan{m.addEffect(fleet, s.Path, fmt.Sprintf("make the branch %s at %s, in %s", s.Branch, s.From.Short(), s.Path),
		func(ctx context.Context) error { return repo.AddWorktree(ctx, s.Path, s.Branch, start) })}, nil
}

// addEffect wraps the adding of a worktree at path.
func (m *Manager) addEffect(fleet *Fleet, path, summary string, add func(context.Context) error) effect.Effect {
	repo := fleet.Project.Repo
	return effect.Effect{
		Summary: summary,
		Targets: append(repo.WriteTargets(), effect.Dir(repo.LinkedAdminParent()), effect.Dir(filepath.Dir(path))),
		Apply: func(ctx context.Context) error {
			return m.underWorktreesLock(ctx, repo, func() error {
				if err := fleet.makeRoot(); err != nil {
					return err
				}
				return add(ctx)
			})
		},
	}
}

// underWorktreesLock keeps changes to the list of worktrees apart, which Git does not.
func (m *Manager) underWorktreesLock(ctx context.Context, repo *git.Repo, do func() error) error {
	held, err := m.Executor.Locks.Take(ctx, locks.Request{Admin: repo.Admin, Entry: adminstate.WorktreesLock, Dir: repo.Dir()})
	if err != nil {
		return err
	}
	defer held.Release()
	return do()
}

const ignoreAll = "# git discern keeps worktrees here.\n*\n"

// makeRoot hides a root that lies inside a checkout, which it would make dirty.
func (f *Fleet) makeRoot() error {
	root := f.Root()
	if exists(root) {
		return nil
	}
	if err := os.MkdirAll(root, 0o777); err != nil || !isWithin(root, f.Home()) {
		return err
	}
	return os.WriteFile(filepath.Join(root, ".gitignore"), []byte(ignoreAll), 0o666)
}

// removeEmptyRoot takes away what makeRoot made, once nothing else is in it.
func (f *Fleet) removeEmptyRoot() {
	marker := filepath.Join(f.Root(), ".gitignore")
	if entries, _ := os.ReadDir(f.Root()); len(entries) == 1 {
		if content, _ := os.ReadFile(marker); string(content) == ignoreAll {
			_ = os.Remove(marker)
		}
	}
	if f.Project.Config.Worktree.Root == "" || isWithin(f.Root(), f.Home()) {
		_ = os.Remove(f.Root())
	}
}

func isWithin(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && relative != "." && filepath.IsLocal(relative)
}

func (m *Manager) readyStarted(ctx context.Context, s *Started) error {
	p, err := project.Open(ctx, s.Path)
	if err == nil {
		err = m.Ensure(ctx, p, "")
		id, _ := identity.Read(p.Repo.Admin)
		s.Port = id.Port
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	return result.AsFailure(err).Next("The worktree is made, but not ready. Mend that, then go on with: cd %s && git discern worktree ensure\nOr undo it with: git discern worktree drop %s",
		text.ShellQuote(s.Path), s.ID)
}
