package landing

import (
	"context"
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
}

// A builder makes candidates. It writes objects to repo, and moves no ref.
type builder struct {
	trunk    *trunk
	repo     *git.Repo
	strategy config.Strategy
	wording  string
	report   *report
}

// build merges branches onto the trunk in order. It rejects those that cannot
// land whatever becomes of the others.
func (m builder) build(ctx context.Context, branches []*branch) (*candidate, error) {
	described, err := m.trunk.project.Objects.Commit(ctx, m.trunk.tip)
	if err != nil {
		return nil, err
	}
	return m.extend(ctx, candidate{commit: m.trunk.tip, tree: described.Tree}, branches)
}

// extend is build on top of an earlier candidate.
func (m builder) extend(ctx context.Context, onto candidate, branches []*branch) (*candidate, error) {
	c := &onto
	for _, b := range branches {
		if slices.ContainsFunc(c.postponed, b.carries) {
			c.postponed = append(c.postponed, b)
			continue
		}
		// A branch that does not merge leaves the candidate as it was.
		grown := *c
		err := m.refuseCarrier(ctx, b)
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
			m.report.reject(b, result.AsFailure(err).Next("%s", m.trunk.adviseUpdate(b, "resolve the conflicts")))
		case result.Is(err, result.NoBase, result.ContainsRejected, result.BadSignature):
			if w, found := m.trunk.fleet.At(b.Path); found && result.Is(err, result.BadSignature) && !m.trunk.dryRun {
				setback.New(b.Commit, m.trunk.tip, setback.Landing, result.AsFailure(err), nil).Save(w.Admin)
			}
			m.report.reject(b, result.AsFailure(err))
		default:
			return nil, err
		}
	}
	return c, nil
}

// refuseCarrier keeps a rejected branch's commits from landing through another.
func (m builder) refuseCarrier(ctx context.Context, b *branch) error {
	for _, rejected := range m.report.data.Rejected {
		carries, err := m.repo.Contains(ctx, b.Commit, rejected.commit)
		if err != nil {
			return err
		}
		if !carries && !slices.Contains(b.work.CarriedBranches(), rejected.Branch) {
			continue
		}
		landed, err := m.repo.Contains(ctx, m.trunk.tip, rejected.commit)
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
func (m builder) add(ctx context.Context, c *candidate, b *branch) error {
	absorbed := slices.Clone(b.work.Absorbed)
	var within []journal.Task
	for _, part := range b.work.Carried {
		if m.hasPlaced(c, part) {
			absorbed = append(absorbed, part.Tips...)
			continue
		}
		c.carried = append(c.carried, part.Of.Branch)
		within = append(within, journal.Task{Branch: part.Of.Branch, Head: part.Span.To})
		if m.strategy != config.Squash {
			continue
		}
		step := journal.Entry{Branch: part.Of.Branch, Path: part.Of.Path, Parent: part.Of.BuiltOn(), Head: part.Span.To}
		step.Partial, step.Carried = part.Span.To != part.Of.Commit, within[:len(within)-1]
		// If only the child has resolved a conflict, the child's commit holds both.
		switch err := m.join(ctx, c, piece{Entry: step, absorbed: absorbed}); {
		case err == nil:
			absorbed, within = append(absorbed, part.Tips...), nil
		case !result.Is(err, result.Conflict):
			return err
		}
	}
	step := journal.Entry{Branch: b.Name, Path: b.Path, Parent: b.work.BuiltOn(), Head: b.Commit, Carried: within}
	return m.join(ctx, c, piece{Entry: step, absorbed: absorbed, message: m.wording, landed: b.work.Landed})
}

// hasPlaced reports whether this landing has already put a carried task on the
// trunk, or in the candidate.
func (m builder) hasPlaced(c *candidate, part tasks.Part) bool {
	isIt := func(b *branch) bool { return b.Name == part.Of.Branch }
	return slices.ContainsFunc(c.branches, isIt) || slices.ContainsFunc(m.trunk.intent.Landed, isIt) ||
		slices.ContainsFunc(c.steps, func(step journal.Entry) bool { return step.Head == part.Span.To }) ||
		slices.ContainsFunc(m.report.data.Branches, func(arrival Arrival) bool { return arrival.Head == part.Span.To })
}

func (c *candidate) names() string { return text.Names(namesOf(c.branches)) }

func namesOf(branches []*branch) []string {
	names := make([]string, len(branches))
	for i, b := range branches {
		names[i] = b.Name
	}
	return names
}
