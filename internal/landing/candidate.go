package landing

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/worktree"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/internal/worktree/setback"
)

// A candidate is what the trunk would become.
type candidate struct {
	commit, tree git.ID
	branches     []*branch
	// postponed conflict with another branch of the batch, which may yet be rejected.
	postponed []*branch
	// steps has what each branch adds, for the journal.
	steps []journal.Entry
	// carried are tasks that were not asked for, and come with a child.
	carried []string
}

// build merges branches onto the trunk in order. It rejects those that cannot
// land whatever becomes of the others.
func (l *lander) build(ctx context.Context, repo *git.Repo, branches []*branch) (*candidate, error) {
	described, err := l.project.Objects.Commit(ctx, l.tip)
	if err != nil {
		return nil, err
	}
	c := &candidate{commit: l.tip, tree: described.Tree}
	for _, b := range branches {
		if slices.ContainsFunc(c.postponed, b.carries) {
			c.postponed = append(c.postponed, b)
			continue
		}
		// A branch that does not merge leaves the candidate as it was.
		grown := *c
		err := l.refuseCarrier(ctx, b)
		if err == nil {
			err = l.add(ctx, repo, &grown, b)
		}
		switch {
		case err == nil:
			*c = grown
			c.branches = append(c.branches, b)
		case result.Is(err, result.Conflict) && c.commit != l.tip:
			c.postponed = append(c.postponed, b)
		case result.Is(err, result.Conflict):
			l.reject(b, result.AsFailure(err).Next("%s", l.adviseUpdate(b, "resolve the conflicts")))
		case result.Is(err, result.NoBase, result.ContainsRejected, result.BadSignature):
			if w, found := l.fleet.At(b.Path); found && result.Is(err, result.BadSignature) && !l.DryRun {
				setback.New(b.Commit, l.tip, setback.Landing, result.AsFailure(err), nil).Save(w.Admin)
			}
			l.reject(b, result.AsFailure(err))
		default:
			return nil, err
		}
	}
	return c, nil
}

// refuseCarrier keeps a rejected branch's commits from landing through another.
func (l *lander) refuseCarrier(ctx context.Context, b *branch) error {
	repo := l.project.Repo
	for _, rejected := range l.data.Rejected {
		carries, err := repo.Contains(ctx, b.Commit, rejected.commit)
		if err != nil {
			return err
		}
		if !carries && !slices.Contains(b.work.CarriedBranches(), rejected.Branch) {
			continue
		}
		landed, err := repo.Contains(ctx, l.tip, rejected.commit)
		if err != nil {
			return err
		}
		if !landed {
			return result.Fail(result.ContainsRejected, "it contains %s, which was rejected", rejected.Branch).Next("Land that branch first.")
		}
	}
	return nil
}

func (b *branch) carries(other *branch) bool {
	return slices.Contains(b.work.CarriedBranches(), other.Name)
}

// add puts one branch on top of the candidate. Under squash, each task that it
// carries first gets a commit of its own.
func (l *lander) add(ctx context.Context, repo *git.Repo, c *candidate, b *branch) error {
	absorbed := slices.Clone(b.work.Absorbed)
	for _, part := range b.work.Carried {
		if l.hasPlaced(c, part) {
			absorbed = append(absorbed, part.Tips...)
			continue
		}
		c.carried = append(c.carried, part.Of.Branch)
		if l.data.Strategy != config.Squash {
			continue
		}
		step := journal.Entry{Branch: part.Of.Branch, Path: part.Of.Path, Parent: part.Of.BuiltOn(), Head: part.Span.To}
		step.Partial = part.Span.To != part.Of.Commit
		// If only the child has resolved a conflict, the child's commit holds both.
		switch err := l.join(ctx, repo, c, piece{Entry: step, absorbed: absorbed}); {
		case err == nil:
			absorbed = append(absorbed, part.Tips...)
		case !result.Is(err, result.Conflict):
			return err
		}
	}
	step := journal.Entry{Branch: b.Name, Path: b.Path, Parent: b.work.BuiltOn(), Head: b.Commit}
	return l.join(ctx, repo, c, piece{Entry: step, absorbed: absorbed, message: l.Wording, landed: b.work.Landed})
}

// hasPlaced reports whether this landing has already put a carried task on the
// trunk, or in the candidate.
func (l *lander) hasPlaced(c *candidate, part worktree.Part) bool {
	isIt := func(b *branch) bool { return b.Name == part.Of.Branch }
	return slices.ContainsFunc(c.branches, isIt) || slices.ContainsFunc(l.intent.Landed, isIt) ||
		slices.ContainsFunc(c.steps, func(step journal.Entry) bool { return step.Head == part.Span.To }) ||
		slices.ContainsFunc(l.data.Branches, func(arrival Arrival) bool { return arrival.Head == part.Span.To })
}

func (c *candidate) names() string { return text.Names(namesOf(c.branches)) }

func namesOf(branches []*branch) []string {
	names := make([]string, len(branches))
	for i, b := range branches {
		names[i] = b.Name
	}
	return names
}
