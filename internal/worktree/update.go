package worktree

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree/merging"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Updated is the `data` of update.
type Updated struct {
	Trunk string `json:"trunk"`
	// From is the branch that came in: the trunk, or a parent that has not landed.
	From string `json:"from"`
	// Merged counts the commits that came in.
	Merged int `json:"merged"`
	// Rebased says that the task's own commits were replayed.
	Rebased bool `json:"rebased,omitempty"`
	// LeftOut are other branches' commits whose changes it took out, and Adopted those that it made the task's own.
	LeftOut []git.ID `json:"left_out,omitempty"`
	Adopted []git.ID `json:"adopted,omitempty"`
	// BothChanged has the files that both sides changed.
	BothChanged []string `json:"both_changed"`
	Conflicts   []string `json:"conflicts"`
}

// An updater is one update at work.
type updater struct {
	*Updated
	manager *Manager
	fleet   *tasks.Fleet
	repo    *git.Repo
	work    *tasks.Work
	// source is the commit that comes in.
	source git.ID
	// kept is what the branch has on top of it afterwards.
	kept tasks.Piece
	// adopts says that other branches' commits may become the task's own.
	adopts bool
	// merged is the merge of the two. Its tree is in no repository yet.
	merged merging.Result
}

// An UpdateRequest is one update.
type UpdateRequest struct {
	Rebase bool
	// Adopt keeps the commits that another branch has left, as the task's own.
	Adopt bool
}

// Update brings the trunk or the task's parent into p's branch, by a merge or
// a rebase, and readies the worktree again.
func (m *Manager) Update(ctx context.Context, p *project.Project, request UpdateRequest) (_ *Updated, err error) {
	// A killed update's merge or rebase runs to its end.
	p.Repo.AwaitChanges(ctx)
	if p, err = p.Reload(ctx); err != nil {
		return nil, err
	}
	repo := p.Repo
	fleet, err := tasks.List(ctx, p)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(repo.NeedWorktree(), repo.NeedNoOperation(), tasks.NeedBranch(fleet.Here()), fleet.Trunk.Need()); err != nil {
		return nil, err
	}
	u := &updater{manager: m, fleet: fleet, repo: repo, Updated: &Updated{Trunk: fleet.Trunk.TipName(), BothChanged: []string{}, Conflicts: []string{}}}
	if err := u.findSource(ctx, request); err != nil {
		return u.Updated, err
	}
	if u.Merged > 0 {
		if err := repo.NeedSignature(ctx, u.From, u.source); err != nil {
			return u.Updated, err
		}
	}
	planStep := u.planMerge
	if request.Rebase {
		planStep = u.planRebase
	}
	plan, err := planStep(ctx)
	if err != nil {
		return u.Updated, err
	}
	if len(u.Adopted) > 0 {
		plan = slices.Insert(plan, 0, effect.Effect{
			Summary: "make " + text.Count(len(u.Adopted), "commit") + " the task's own",
			Targets: []adminstate.Target{repo.Admin.Target(adminstate.Parent)},
			Apply:   func(context.Context) error { return u.work.RecordAdoption() },
		})
	}
	const summary = "set the worktree up again"
	return u.Updated, m.run(ctx, append(plan, effect.Effect{Summary: summary, Apply: func(ctx context.Context) error {
		merged, err := p.Reload(ctx)
		if err != nil {
			return err
		}
		return m.Ensure(ctx, merged, repo.Head.Commit)
	}}))
}

// findSource picks the parent for as long as that has work to land, and then the trunk.
func (u *updater) findSource(ctx context.Context, request UpdateRequest) error {
	works, err := u.fleet.CompareWithTrunk(ctx, []git.Worktree{u.fleet.Here()})
	if err != nil {
		return err
	}
	w := works[0]
	if w.Standing.Base == "" {
		return u.fleet.NoSharedHistory(w.Branch)
	}
	if w.Unclear != nil && !result.Is(w.Unclear, result.UnclearWork) {
		return w.Unclear
	}
	if u.adopts = request.Adopt; u.adopts {
		u.Adopted = w.Adopt()
	}
	u.work, u.From, u.source = w, u.Trunk, w.UpdateSource().Commit
	if w.Parent != nil {
		u.From = w.Parent.Branch
	}
	u.kept, u.Merged = w.UpdatePiece(request.Rebase)
	u.LeftOut = w.TakenOutBy(u.kept)
	return nil
}

func (u *updater) planMerge(ctx context.Context) (effect.Plan, error) {
	if u.Merged == 0 && len(u.LeftOut) == 0 {
		return nil, nil
	}
	// Git makes no merge commit over staged changes, even to other files.
	if u.work.Standing.Ahead > 0 || !u.kept.IsPlain {
		staged, err := u.repo.Staged(ctx, u.work.Commit)
		if err != nil {
			return nil, err
		}
		if len(staged) > 0 {
			return nil, result.Fail(result.DirtyTree, "%s cannot be merged while changes to %s are staged", u.From, text.Names(git.Paths(staged))).
				Next("Commit or unstage them, then run: git discern update")
		}
	}
	changes, err := u.tryMerge(ctx)
	if err != nil {
		return nil, err
	}
	tree, err := snapshot.Scan(ctx, u.repo)
	if err != nil {
		return nil, err
	}
	if obstacles := tree.Obstacles(changes); len(obstacles) > 0 {
		return nil, result.Fail(result.DirtyTree, "merging %s would overwrite %s", u.From, text.Names(obstacles)).
			Next("Commit those files or move them away, then run: git discern update")
	}
	summary := fmt.Sprintf("merge %s from %s", text.Count(u.Merged, "commit"), u.From)
	if len(u.LeftOut) > 0 {
		summary += ", and take out " + u.work.DescribeLeftOut()
	}
	return u.step(summary, changes, func(ctx context.Context) error {
		err := u.merge(ctx)
		if err != nil && u.repo.Operation() == "" {
			u.putBack(context.WithoutCancel(ctx), changes)
		}
		return err
	}), nil
}

// putBack clears up after a Git that has failed among the files, as on a full disk.
func (u *updater) putBack(ctx context.Context, changes []git.Change) {
	head, err := u.repo.ReadHead(ctx)
	if err == nil && head.Commit == u.work.Commit {
		err = PutBack(ctx, u.repo, head.Commit, changes)
	}
	debuglog.Ignore(err, "put the files back after a failed merge")
}

func (u *updater) merge(ctx context.Context) error {
	message := fmt.Sprintf("Merge %s into %s", u.From, u.work.Branch)
	if u.kept.IsPlain {
		return u.settle(ctx, "merge", u.repo.Merge(ctx, u.source, message))
	}
	if len(u.Conflicts) == 0 {
		return u.mergeAtOnce(ctx, message)
	}
	start, err := u.kept.Start.Commit(ctx, u.repo)
	if err != nil {
		return err
	}
	return u.settle(ctx, "merge", u.repo.MergeFrom(ctx, start, u.source, u.From, message))
}

// mergeAtOnce makes the commit first, so that one Git moves the files and the branch, and a kill leaves no half of it.
func (u *updater) mergeAtOnce(ctx context.Context, message string) error {
	merged, err := u.kept.Apply(ctx, u.repo, u.source)
	if err != nil {
		return err
	}
	settings, err := u.repo.Settings(ctx)
	if err != nil {
		return err
	}
	commit, err := u.repo.CommitTree(ctx, git.NewCommit{
		Tree: merged.Tree, Parents: []git.ID{u.work.Commit, u.source},
		Message: message + "\n", Sign: settings.IsTrue("commit.gpgsign"),
	})
	if err != nil {
		return err
	}
	return u.repo.TakeMerge(ctx, commit, u.From)
}

// tryMerge learns, without writing, what conflicts and what the merge would change.
func (u *updater) tryMerge(ctx context.Context) (changes []git.Change, err error) {
	head := u.work.Commit
	var sides [][]git.FileChange
	err = merging.WithoutWriting(u.repo, func(view *git.Repo) error {
		pick, err := u.kept.Pick(ctx, view, u.source)
		if err != nil {
			return err
		}
		if sides, err = view.FileChanges(ctx, []git.Span{pick.Span, {From: pick.From, To: u.source}}); err != nil {
			return err
		}
		if u.merged, err = pick.Apply(ctx, view); err != nil {
			return err
		}
		changes, err = view.Diff(ctx, head, u.merged.Tree)
		return err
	})
	if err != nil {
		return nil, err
	}
	ours := map[string]bool{}
	for _, path := range git.PathsOf(sides[0]) {
		ours[path] = true
	}
	u.BothChanged = result.List(slices.DeleteFunc(git.PathsOf(sides[1]), func(path string) bool { return !ours[path] }))
	u.Conflicts = result.List(u.merged.Conflicts)
	return changes, nil
}

// step is the effect that moves the branch, once a gate that is under way has ended.
func (u *updater) step(summary string, changes []git.Change, move func(context.Context) error) effect.Plan {
	return effect.Plan{{
		Summary: summary, Targets: append(u.repo.WriteTargets(), CheckoutTargets(u.work.Worktree, git.Paths(changes))...),
		Apply: func(ctx context.Context) error {
			held, err := u.manager.Executor.Lock(ctx, u.fleet.Project, adminstate.GateLock)
			if err != nil {
				return err
			}
			defer held.Release()
			// The record comes first, since the user may be the one to finish.
			if err := u.work.RecordUpdate(u.kept, u.Rebased); err != nil {
				return err
			}
			if err := u.repo.RefreshFlagged(ctx, git.Paths(changes)); err != nil {
				return err
			}
			u.hintLeftOut()
			// Git runs the user's hooks, and one that runs the gate would wait for this lock forever.
			held.Release()
			return move(ctx)
		},
	}}
}

func (u *updater) hintLeftOut() {
	if len(u.LeftOut) == 0 {
		return
	}
	ids := make([]string, len(u.LeftOut))
	for i, commit := range u.LeftOut {
		ids[i] = commit.Short()
	}
	u.manager.hint("This takes out %s, which that branch no longer means to land. "+
		"To have the changes after all: git cherry-pick %s",
		u.work.DescribeLeftOut(), strings.Join(ids, " "))
}

// settle takes a merge or a rebase past each conflict that is only between two
// pins. stopped is how Git ended. Any other conflict is left as Git leaves it.
func (u *updater) settle(ctx context.Context, operation string, stopped error) error {
	for ctx = context.WithoutCancel(ctx); u.repo.Operation() == operation; stopped = u.repo.Continue(ctx, operation) {
		conflicts, err := u.repo.Unmerged(ctx)
		switch {
		case err != nil:
			return err
		case len(conflicts) > 0 || stopped == nil:
		case len(u.Conflicts) > 0:
			return u.conflict(operation) // rerere has staged a resolution, which the user should see.
		default:
			return stopped
		}
		head, err := u.repo.ReadHead(ctx)
		if err != nil {
			return err
		}
		settled, found, err := merging.SettlePins(ctx, u.repo, head.Commit, conflicts)
		if found {
			err = u.repo.Settle(ctx, settled)
		}
		if err != nil {
			return err
		}
		if left := slices.DeleteFunc(git.ConflictPaths(conflicts), func(path string) bool { return found && path == settled.Path }); len(left) > 0 {
			u.Conflicts = left
			return u.conflict(operation)
		}
	}
	u.Conflicts = []string{}
	return stopped
}

func (u *updater) conflict(operation string) error {
	if operation == "rebase" {
		return result.Fail(result.Conflict, "rebasing onto %s conflicts in %s", u.From, text.Names(u.Conflicts)).
			Next("Resolve the conflicts, add them and run `git rebase --continue`; then run: git discern update\nOr go back with: git rebase --abort")
	}
	return result.Fail(result.Conflict, "merging %s conflicts in %s", u.From, text.Names(u.Conflicts)).
		Next("Resolve the conflicts and commit, then run: git discern update\nOr go back with: git merge --abort")
}

// CheckoutTargets are the folders of a worktree that Git writes in when files change.
func CheckoutTargets(w git.Worktree, files []string) []adminstate.Target {
	targets, seen := []adminstate.Target{effect.Dir(w.Admin.Worktree), effect.Dir(w.Path)}, map[string]bool{}
	for _, path := range files {
		dir := filepath.Dir(filepath.Join(w.Path, path))
		for !seen[dir] && !paths.IsDir(dir) {
			dir = filepath.Dir(dir)
		}
		if !seen[dir] {
			seen[dir] = true
			targets = append(targets, effect.Dir(dir))
		}
	}
	return targets
}
