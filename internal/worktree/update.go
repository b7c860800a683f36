package worktree

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Updated is the `data` of update.
type Updated struct {
	Trunk string `json:"trunk"`
	// Merged counts the commits that came in.
	Merged int `json:"merged"`
	// BothChanged has the files that the branch and the trunk both changed.
	BothChanged []string `json:"both_changed"`
	Conflicts   []string `json:"conflicts"`
}

// Update merges the trunk into p's branch, and readies the worktree again.
func (m *Manager) Update(ctx context.Context, p *project.Project) (*Updated, error) {
	repo := p.Repo
	fleet, err := List(ctx, p)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(repo.NeedWorktree(), repo.NeedNoOperation(), NeedBranch(fleet.Here()), fleet.Trunk.Need()); err != nil {
		return nil, err
	}
	u := &Updated{Trunk: fleet.Trunk.TipName(), BothChanged: []string{}, Conflicts: []string{}}
	plan, err := m.planMerge(ctx, fleet, u)
	if err != nil {
		return u, err
	}
	return u, m.run(ctx, append(plan, effect.Effect{Summary: "ready the worktree again", Apply: func(ctx context.Context) error {
		merged, err := p.Reload(ctx)
		if err != nil {
			return err
		}
		return m.Ensure(ctx, merged, repo.Head.Commit)
	}}))
}

func (m *Manager) planMerge(ctx context.Context, fleet *Fleet, u *Updated) (effect.Plan, error) {
	p, tip := fleet.Project, fleet.Trunk.Tip
	repo, head := p.Repo, p.Repo.Head.Commit
	standings, err := repo.Standings(ctx, tip, slices.DeleteFunc([]git.ID{head}, git.ID.IsZero))
	if err != nil {
		return nil, err
	}
	standing := standings[head]
	if standing == nil || standing.Base == "" {
		return nil, NoSharedHistory(fleet, repo.Head.Branch)
	}
	u.Merged = standing.Behind
	if u.Merged == 0 {
		return nil, nil
	}
	if err := repo.NeedSignature(ctx, u.Trunk, tip); err != nil {
		return nil, err
	}
	theirs, err := repo.Diff(ctx, standing.Base, tip)
	if err != nil {
		return nil, err
	}
	slices.Sort(standing.Changed)
	for _, change := range theirs {
		if _, ours := slices.BinarySearch(standing.Changed, change.Path); ours {
			u.BothChanged = append(u.BothChanged, change.Path)
		}
	}
	// Git makes no merge commit over staged changes, even to other files.
	if standing.Ahead > 0 {
		staged, err := repo.Staged(ctx, head)
		if err != nil {
			return nil, err
		}
		if len(staged) > 0 {
			return nil, result.Fail(result.DirtyTree, "%s cannot be merged while changes to %s are staged", u.Trunk, text.Names(git.Paths(staged))).
				Next("Commit or unstage them, then run: git discern update")
		}
	}
	changes, err := previewMerge(ctx, repo, tip, u)
	if err != nil {
		return nil, err
	}
	return effect.Plan{{
		Summary: fmt.Sprintf("merge %s from %s", text.Count(u.Merged, "commit"), u.Trunk),
		Targets: append(repo.WriteTargets(), CheckoutTargets(fleet.Here(), git.Paths(changes))...),
		Apply: func(ctx context.Context) error {
			held, err := m.Executor.Lock(ctx, p, adminstate.GateLock)
			if err != nil {
				return err
			}
			defer held.Release()
			err = repo.Merge(ctx, tip, fmt.Sprintf("Merge %s into %s", u.Trunk, repo.Head.Branch))
			if err != nil && repo.Operation() == "merge" && len(u.Conflicts) > 0 {
				return result.Fail(result.Conflict, "merging %s conflicts in %s", u.Trunk, text.Names(u.Conflicts)).
					Next("Resolve the conflicts and commit, then run: git discern update\nOr go back with: git merge --abort")
			}
			return err
		},
	}}, nil
}

// previewMerge returns what the merge would change, and refuses if that would
// overwrite anything.
func previewMerge(ctx context.Context, repo *git.Repo, tip git.ID, u *Updated) (changes []git.Change, err error) {
	err = WithoutWriting(repo, func(view *git.Repo) error {
		tree, conflicts, err := view.TryMerge(ctx, repo.Head.Commit, tip)
		if err != nil {
			return err
		}
		u.Conflicts = result.List(conflicts)
		changes, err = view.Diff(ctx, repo.Head.Commit, tree)
		return err
	})
	if err != nil {
		return nil, err
	}
	tree, err := snapshot.Scan(ctx, repo)
	if err != nil {
		return nil, err
	}
	if obstacles := tree.Obstacles(changes); len(obstacles) > 0 {
		return nil, result.Fail(result.DirtyTree, "merging %s would overwrite %s", u.Trunk, text.Names(obstacles)).
			Next("Commit those files or move them away, then run: git discern update")
	}
	return changes, nil
}

// WithoutWriting calls do with a view of repo that writes no object into it.
func WithoutWriting(repo *git.Repo, do func(view *git.Repo) error) error {
	objects, err := tempdir.Work.Create()
	if err != nil {
		return result.Fail(result.IOError, "cannot try the merge in the temp directory: %v", err).
			Next("Set TMPDIR to a folder that can be written and has space.")
	}
	defer objects.Remove()
	return do(repo.Quarantined(objects.Path))
}

// CheckoutTargets are the folders of a worktree that Git writes in when paths change.
func CheckoutTargets(w git.Worktree, paths []string) []adminstate.Target {
	targets, seen := []adminstate.Target{effect.Dir(w.Admin.Worktree), effect.Dir(w.Path)}, map[string]bool{}
	for _, path := range paths {
		dir := filepath.Dir(filepath.Join(w.Path, path))
		for !seen[dir] && !isDir(dir) {
			dir = filepath.Dir(dir)
		}
		if !seen[dir] {
			seen[dir] = true
			targets = append(targets, effect.Dir(dir))
		}
	}
	return targets
}

// NoSharedHistory is the failure of a branch that cannot be merged with the trunk.
func NoSharedHistory(fleet *Fleet, branch string) error {
	failure := result.Fail(result.NoBase, "%s and %s share no history", branch, fleet.Trunk.Name)
	if fleet.Project.Repo.IsShallow() {
		return failure.Next("%s", fleet.Trunk.Remedy(true))
	}
	return failure.Next("Start from the trunk with `git discern start`, and bring the work over with `git cherry-pick`.")
}
