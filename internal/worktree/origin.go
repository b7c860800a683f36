package worktree

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// An origin is what a task starts from.
type origin struct {
	commit git.ID
	// parent is the branch of another task, if it starts from one.
	parent string
	// branch is set for a branch that exists, and remoteRef if only a remote has it so far.
	branch, remoteRef string
}

func findOrigin(ctx context.Context, fleet *tasks.Fleet, request StartRequest) (origin, error) {
	switch {
	case request.Branch != "":
		return findExisting(ctx, fleet, request.Branch)
	case request.From != "":
		return findFrom(ctx, fleet, request.From)
	}
	return origin{commit: fleet.Trunk.Tip}, fleet.Trunk.Need()
}

// findFrom takes from for a revision first, and then for a task's name.
func findFrom(ctx context.Context, fleet *tasks.Fleet, from string) (origin, error) {
	commit, unknown := fleet.Project.Repo.ResolveTyped(ctx, from)
	if unknown != nil && !result.Is(unknown, result.UnknownRevision) {
		return origin{}, unknown
	}
	if from == "HEAD" && fleet.Here().Branch != "" {
		from = fleet.Here().Branch
	}
	task, err := fleet.FindBranch(ctx, strings.TrimPrefix(from, git.BranchRefs))
	if unknown != nil && result.Is(err, result.AmbiguousName) {
		return origin{}, err
	}
	if err != nil || task.Commit == "" || unknown == nil && task.Commit != commit {
		return origin{commit: commit}, unknown
	}
	prefix := fleet.Project.Config.Repository.BranchPrefix
	isTask := task.Path != "" && !task.Main || prefix != "" && strings.HasPrefix(task.Branch, prefix)
	if !isTask || task.Branch == fleet.Trunk.Name {
		return origin{commit: task.Commit}, nil
	}
	return origin{commit: task.Commit, parent: task.Branch}, nil
}

// findExisting takes a local branch, REMOTE/BRANCH, or a branch that one remote has.
func findExisting(ctx context.Context, fleet *tasks.Fleet, name string) (origin, error) {
	repo := fleet.Project.Repo
	settings, err := repo.Settings(ctx)
	if err != nil {
		return origin{}, err
	}
	refs, err := repo.Refs(ctx, git.BranchRefs, git.RemoteRefs)
	if err != nil {
		return origin{}, err
	}
	local := map[string]git.ID{}
	var found []origin
	var known []string
	for _, ref := range refs {
		if branch, isLocal := strings.CutPrefix(ref.Name, git.BranchRefs); isLocal {
			local[branch], known = ref.ID, append(known, branch)
		}
		for _, remote := range settings.Subsections("remote", "url") {
			branch, isTheirs := strings.CutPrefix(ref.Name, git.RemoteRefs+remote+"/")
			if isTheirs && branch != "HEAD" && (name == branch || name == remote+"/"+branch) {
				found = append(found, origin{commit: ref.ID, branch: branch, remoteRef: ref.Name})
			}
		}
	}
	switch {
	case local[name] != "":
		return origin{commit: local[name], branch: name}, nil
	case len(found) == 0:
		return origin{}, result.Fail(result.UnknownRevision, "there is no branch %q%s", name, text.DidYouMean(name, slices.Compact(known))).
			Next("Check the name with `git branch --all`, or fetch that branch first.")
	case len(found) > 1:
		return origin{}, result.Fail(result.AmbiguousName, "more than one remote has a branch %q", name).
			Next("Name the remote too: git discern start --branch %s", text.ShellQuote(strings.TrimPrefix(found[0].remoteRef, git.RemoteRefs)))
	case local[found[0].branch] != "":
		return origin{commit: local[found[0].branch], branch: found[0].branch}, nil
	}
	return found[0], nil
}
