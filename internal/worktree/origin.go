package worktree

import (
	"cmp"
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
	// ref is the full name of the branch that it starts from, if that is no task's.
	ref string
	// isSaved says that it starts from what a removal saved.
	isSaved bool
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
	return origin{commit: fleet.Trunk.Tip, ref: fleet.Trunk.TipRef()}, fleet.Trunk.Need()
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
		if unknown != nil {
			return origin{}, unknown
		}
		ref := remoteBranch(ctx, fleet, from, commit)
		return origin{commit: commit, ref: ref, isSaved: strings.HasPrefix(from, savedRefs)}, nil
	}
	prefix := fleet.Project.Config.Repository.BranchPrefix
	isTask := task.Path != "" && !task.Main || prefix != "" && strings.HasPrefix(task.Branch, prefix)
	if !isTask || task.Branch == fleet.Trunk.Name {
		if task.Branch == "" {
			return origin{commit: task.Commit}, nil
		}
		return origin{commit: task.Commit, ref: git.BranchRefs + task.Branch}, nil
	}
	return origin{commit: task.Commit, parent: task.Branch}, nil
}

// remoteBranch returns the full name of the remote-tracking branch that name means, or "".
func remoteBranch(ctx context.Context, fleet *tasks.Fleet, name string, commit git.ID) string {
	ref := git.RemoteRefs + strings.TrimPrefix(strings.TrimPrefix(name, "refs/"), "remotes/")
	if refs, _ := fleet.Project.Objects.Refs(ctx, ref); refs[ref].ID == commit {
		return cmp.Or(refs[ref].Target, ref)
	}
	return ""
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
