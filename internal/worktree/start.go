package worktree

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A StartRequest is one start. Every field may be empty.
type StartRequest struct {
	Name string
	// From is a task or a revision to make the branch at. Branch is one that exists.
	From, Branch string
}

// Started is the `data` of start.
type Started struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	ID     string `json:"id"`
	// Port is 0 in a dry run.
	Port int    `json:"port"`
	From git.ID `json:"from"`
	// Parent is the branch of the task that it builds on.
	Parent string `json:"parent,omitempty"`
	// Variables are the worktree's own, as NAME=VALUE.
	Variables []string `json:"-"`
}

// Start makes a task's branch and worktree, and readies it. After a failure or
// a kill, the same call finishes the job.
func (m *Manager) Start(ctx context.Context, p *project.Project, request StartRequest) (*Started, error) {
	fleet, err := tasks.List(ctx, p)
	if err != nil {
		return nil, err
	}
	from, err := findOrigin(ctx, fleet, request)
	if err != nil {
		return nil, err
	}
	id, prefix := fmt.Sprintf("task-%06x", rand.IntN(1<<24)), p.Config.Repository.BranchPrefix
	if name := cmp.Or(request.Name, from.branch); name != "" {
		id = tasks.IDFor(strings.TrimPrefix(name, prefix))
	}
	s := &Started{ID: id, Path: filepath.Join(fleet.Root(), id), Branch: cmp.Or(from.branch, prefix+id), From: from.commit, Parent: from.parent}
	launch := &launch{Started: s, manager: m, fleet: fleet, origin: from}
	defer func() { launch.held.Release() }()
	plan, err := launch.plan(ctx)
	if err != nil {
		return nil, err
	}
	err = m.run(ctx, plan)
	if result.Is(err, result.NameTaken) {
		return nil, err
	}
	own := filepath.Join(p.Repo.Root, config.FileName)
	if err == nil && !p.Repo.IsLinked() && p.HasUncommittedConfig(ctx) && !sameContent(own, filepath.Join(s.Path, config.FileName)) {
		m.hint("%s is not committed as it stands, so this task does not have it. %s", own, project.ShareConfig)
	}
	return s, err
}

// A launch is one start at work.
type launch struct {
	*Started
	manager *Manager
	fleet   *tasks.Fleet
	origin  origin
	// hasBranch and hasWorktree say what an earlier start of this task has left.
	hasBranch, hasWorktree bool
	added                  *git.Repo
	// held is the new worktree's lifecycle lock. It tells other starts of the
	// same name that this one is alive, and not one to be resumed.
	held *locks.Held
}

func (l *launch) intent() intent { return intent{Path: l.Path, Branch: l.Branch} }

func (l *launch) plan(ctx context.Context) (effect.Plan, error) {
	p := l.fleet.Project
	if !p.Repo.IsValidBranch(ctx, l.Branch) {
		return nil, result.Fail(result.InvalidConfig, "%q is not a valid branch name", l.Branch).
			Next("Correct repository.branch_prefix in %s.", config.FileName)
	}
	if _, _, err := readIncludes(l.fleet.Home()); err != nil {
		return nil, err
	}
	if w, _ := l.fleet.At(l.Path); l.intent().isStored(p.Repo.Admin) && !isInUse(w) {
		p.Repo.AwaitChanges(ctx)
	}
	if err := l.needFreeName(ctx); err != nil {
		return nil, err
	}
	add := l.manager.addEffect(l.fleet, l.Path, "", l.add)
	add.Targets = append(add.Targets, p.Repo.Admin.Target(adminstate.WorktreeIntents))
	if l.origin.branch != "" {
		add.Summary = fmt.Sprintf("check the branch %s out in %s", l.Branch, l.Path)
	} else if !l.hasWorktree {
		add.Summary = fmt.Sprintf("make the branch %s at %s, in %s", l.Branch, l.From.Short(), l.Path)
	}
	summary := "set it up: submodules, " + view.IncludeFile + ", resources and setup commands"
	ready := effect.Effect{Summary: summary, Apply: l.ready}
	if len(p.Config.Worktree.Resources) > 0 {
		ready.Targets = []adminstate.Target{p.Repo.Admin.Target(adminstate.Ledger)}
	}
	return effect.Plan{add, {Apply: l.checkOut}, ready}, nil
}

// needFreeName refuses a name that is taken, unless by a start that did not finish.
func (l *launch) needFreeName(ctx context.Context) error {
	p := l.fleet.Project
	fleet, err := tasks.List(ctx, p)
	if err != nil {
		return err
	}
	// Git keeps branches as files, so agent and agent/x cannot both exist.
	if folder := filepath.Dir(l.Branch); folder != "." {
		if refs, _ := p.Objects.Refs(ctx, git.BranchRefs+folder); refs[git.BranchRefs+folder].ID != "" {
			return result.Fail(result.NameTaken, "the branch %s is in the way of %s", folder, l.Branch).
				Next("Rename that branch, or set another repository.branch_prefix in %s.", config.FileName)
		}
	}
	tip, err := p.Repo.Resolve(ctx, git.BranchRefs+l.Branch)
	if err != nil {
		return err
	}
	w, registered := fleet.At(l.Path)
	l.hasBranch, l.hasWorktree = tip != "", registered
	resuming := l.intent().isStored(p.Repo.Admin) && !isInUse(w)
	switch {
	case registered && resuming && tasks.IsPresent(w) && w.Branch == l.Branch:
		return nil
	case registered && !paths.Exists(w.Path):
		return result.Fail(result.NameTaken, "Git still lists a worktree at %s, though it is gone", l.Path).
			Next("Clear it away with `git discern worktree prune`, or choose another name.")
	case registered || paths.Exists(l.Path):
		return result.Fail(result.NameTaken, "%s already exists", l.Path).
			Next("Choose another name, or go on there: cd %s", text.ShellQuote(l.Path))
	case l.origin.branch != "":
		return needUnused(ctx, fleet, l.Branch)
	case l.hasBranch && !resuming:
		return result.Fail(result.NameTaken, "the branch %s already exists", l.Branch).
			Next("Choose another name, or go on with that branch: git discern start --branch %s", text.ShellQuote(l.Branch))
	}
	return nil
}

// needUnused refuses a branch that a worktree has.
func needUnused(ctx context.Context, fleet *tasks.Fleet, branch string) error {
	w, err := fleet.OfBranch(ctx, branch)
	if err != nil || w.Path == "" {
		return err
	}
	return result.Fail(result.NameTaken, "%s is checked out in %s", branch, w.Path).Next("Go on there: cd %s", text.ShellQuote(w.Path))
}

// isInUse reports whether a gate or a lifecycle command is running in w.
func isInUse(w git.Worktree) bool {
	if w.Admin.Worktree == "" {
		return false
	}
	_, live := locks.LiveRun(w.Admin)
	return live
}

// add runs under the worktrees lock, so of several starts of one name only the
// first finds it free.
func (l *launch) add(ctx context.Context) (err error) {
	repo := l.fleet.Project.Repo
	if err := l.needFreeName(ctx); err != nil {
		return err
	}
	if err := l.intent().begin(repo.Admin).Apply(ctx); err != nil {
		return err
	}
	switch {
	case l.hasWorktree:
		l.added, err = git.Open(ctx, l.Path)
	case l.hasBranch:
		l.added, err = repo.AddWorktree(ctx, l.Path, l.Branch, "")
	case l.origin.remoteRef != "":
		l.added, err = repo.AddTrackingWorktree(ctx, l.Path, l.Branch, l.origin.remoteRef)
	default:
		l.added, err = repo.AddWorktree(ctx, l.Path, l.Branch, l.From)
	}
	if err == nil && l.origin.branch == "" {
		source := tasks.Source{Ref: l.origin.ref, Commit: l.From}
		err = tasks.Beginning{Source: source, Parent: l.Parent, IsSaved: l.origin.isSaved}.Record(l.added.Admin)
	}
	if err != nil {
		return l.undo(ctx, err)
	}
	linkCheckout(l.added)
	l.held, err = l.manager.Executor.Locks.Take(ctx, locks.Request{Admin: l.added.Admin, Entry: adminstate.LifecycleLock, Dir: l.Path, NoWait: true})
	return err
}

func (l *launch) checkOut(ctx context.Context) error {
	repo := l.fleet.Project.Repo
	err := repo.FirstCheckout(ctx, l.added)
	if err == nil {
		return nil
	}
	return l.manager.underWorktreesLock(ctx, repo, func() error { return l.undo(ctx, err) })
}

// undo takes back what this launch made before Git failed, and returns that
// failure. Where it cannot, the intent stays, and the same start resumes.
func (l *launch) undo(ctx context.Context, cause error) error {
	ctx, repo := context.WithoutCancel(ctx), l.fleet.Project.Repo
	// What an earlier start left may have been worked in since.
	if l.hasBranch || l.hasWorktree || l.added == nil && paths.Exists(l.Path) {
		return cause
	}
	if l.added != nil && repo.DiscardWorktree(ctx, l.Path) != nil {
		return cause
	}
	if (intent{Branch: l.Branch, Commit: l.From}).deleteBranch(ctx, repo) == nil {
		removeEmptyRoot(l.fleet)
		_ = l.intent().end(repo.Admin).Apply(ctx)
	}
	return cause
}

func (l *launch) ready(ctx context.Context) error {
	p, err := project.Load(ctx, l.added)
	if err == nil {
		err = l.manager.ensureLocked(ctx, p, "")
		id, _ := identity.Read(p.Repo.Admin)
		l.Port, l.Variables = id.Port, id.AllVariables(p)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	return result.AsFailure(err).Next("The worktree is made, but not ready. Mend that, then go on with: cd %s && git discern worktree ensure\n"+
		"Or undo it with: git discern worktree drop %s", text.ShellQuote(l.Path), l.ID)
}
