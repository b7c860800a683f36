package landing

import (
	"context"
	"maps"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/internal/worktree/setback"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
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
	placed  placement
}

// A placement is what a command has put on the trunk, or in a candidate.
// The tasks were compared with the trunk before that.
type placement struct {
	// commits have their changes there. copied are those of them that are not in the history.
	commits, copied git.Set
	// tasks have had their earlier landings put right.
	tasks []string
}

// with leaves the placement as it is, since its candidate may be given up.
func (p placement) with(piece tasks.Piece, of []*tasks.Work, isCopied bool) placement {
	grown := placement{commits: git.Set{}, copied: git.Set{}, tasks: slices.Clone(p.tasks)}
	maps.Copy(grown.commits, p.commits)
	maps.Copy(grown.copied, p.copied)
	for _, commit := range piece.Commits {
		grown.commits[commit], grown.copied[commit] = true, isCopied
	}
	for _, task := range of {
		grown.tasks = append(grown.tasks, task.Branch)
	}
	return grown
}

func (p placement) has(part tasks.Part) bool {
	if len(part.Commits) == 0 {
		return slices.Contains(p.tasks, part.Of.Branch)
	}
	return p.commits[part.Tip]
}

// A builder makes candidates. It writes objects to repo, and moves no ref.
type builder struct {
	trunk    *trunk
	repo     *git.Repo
	strategy config.Strategy
	wording  string
	outcome  *outcome
}

// build merges branches onto the trunk in order. It rejects those that cannot
// land whatever becomes of the others.
func (m builder) build(ctx context.Context, branches []*branch) (*candidate, error) {
	described, err := m.trunk.project.Objects.Commit(ctx, m.trunk.tip)
	if err != nil {
		return nil, err
	}
	return m.extend(ctx, candidate{commit: m.trunk.tip, tree: described.Tree, placed: m.trunk.placed}, branches)
}

// extend is build on top of an earlier candidate.
func (m builder) extend(ctx context.Context, onto candidate, branches []*branch) (*candidate, error) {
	c := &onto
	for _, b := range branches {
		if slices.ContainsFunc(c.postponed, b.follows) {
			c.postponed = append(c.postponed, b)
			continue
		}
		// A branch that does not merge leaves the candidate as it was.
		grown := *c
		err := m.refuseCarrier(b)
		if err == nil {
			err = m.add(ctx, &grown, b)
		}
		switch {
		case err == nil:
			*c = grown
			c.branches = append(c.branches, b)
		case result.Is(err, result.Conflict) && c.commit != m.trunk.tip:
			c.postponed = append(c.postponed, b)
		case result.Is(err, result.Conflict):
			m.outcome.reject(b, result.AsFailure(err).Next("%s", m.trunk.adviseUpdate(b, "resolve the conflicts")))
		case result.Is(err, result.NoBase, result.ContainsRejected, result.BadSignature):
			if w, found := m.trunk.fleet.At(b.Path); found && result.Is(err, result.BadSignature) && !m.trunk.dryRun {
				setback.New(b.Commit, m.trunk.tip, setback.Landing, result.AsFailure(err), nil).Save(w.Admin)
			}
			m.outcome.reject(b, result.AsFailure(err))
		default:
			return nil, err
		}
	}
	return c, nil
}

// refuseCarrier keeps a rejected branch's commits from landing through another.
func (m builder) refuseCarrier(b *branch) error {
	for _, rejected := range m.outcome.rejected {
		holdsTip := slices.Contains(b.work.All.Commits, rejected.Commit) && !m.trunk.placed.commits[rejected.Commit]
		if holdsTip || slices.Contains(b.work.CarriedBranches(), rejected.Name) {
			return result.Fail(result.ContainsRejected, "it contains %s, which was rejected", rejected.Name).
				Next("Land that branch first.")
		}
	}
	return nil
}

func (b *branch) follows(other *branch) bool { return b.work.Follows(other.Name) }

// add puts one branch on top of the candidate. Under squash, each task that it
// carries first gets a commit of its own.
func (m builder) add(ctx context.Context, c *candidate, b *branch) error {
	w := b.work
	if w.Standing.Base == "" {
		return m.trunk.fleet.NoSharedHistory(b.Name)
	}
	// within are the carried tasks that have no commit of their own so far.
	var within []journal.Task
	var of []*tasks.Work
	include := func(task *tasks.Work) {
		if !slices.Contains(c.placed.tasks, task.Branch) && !slices.Contains(of, task) {
			of = append(of, task)
		}
	}
	for _, part := range w.Carried {
		if c.placed.has(part) {
			continue
		}
		start, err := part.Start.Commit(ctx, m.repo)
		if err != nil {
			return err
		}
		if include(part.Of); !slices.Contains(c.carried, part.Of.Branch) {
			c.carried = append(c.carried, part.Of.Branch)
		}
		step := journal.Entry{
			Branch: part.Of.Branch, Path: part.Of.Path, Parent: part.Of.BuiltOn(), Head: part.Tip, Start: start,
			Unasked: true, Partial: part.Tip != part.Of.Commit, Carried: within,
		}
		within = append(within, journal.Task{Branch: step.Branch, Head: step.Head, Start: start})
		if m.strategy != config.Squash && !w.CarriesCorrections() {
			continue
		}
		// If only the child has resolved a conflict, the child's commit holds both.
		switch err := m.join(ctx, c, joining{step: step, work: w, of: of}); {
		case err == nil:
			within, of = nil, nil
		case !result.Is(err, result.Conflict) || w.CarriesCorrections():
			return err
		}
	}
	start, err := w.Own.Start.Commit(ctx, m.repo)
	if err != nil {
		return err
	}
	include(w)
	step := journal.Entry{Branch: b.Name, Path: b.Path, Parent: w.BuiltOn(), Head: b.Commit, Start: start, Carried: within}
	return m.join(ctx, c, joining{step: step, work: w, of: of, message: m.wording})
}

func (c *candidate) names() string { return text.Names(namesOf(c.branches)) }

func namesOf(branches []*branch) []string {
	names := make([]string, len(branches))
	for i, b := range branches {
		names[i] = b.Name
	}
	return names
}
