package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/logbook"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// An UndoRequest is one undo.
type UndoRequest struct {
	// Name is empty for all that the last accept landed.
	Name string
	// Approve is the trunk's commit, at which the owner has seen the undo's flags.
	Approve     string
	AllowLooser []string
	DryRun      bool
}

// Undone is the `data` of undo.
type Undone struct {
	Trunk string `json:"trunk"`
	// Previous is where the trunk stood before, and Commit where it stands in the end.
	Previous git.ID   `json:"previous"`
	Commit   git.ID   `json:"commit"`
	Undone   []string `json:"undone"`
	// Carried are tasks that had landed within those, and go back with them.
	Carried []string      `json:"carried"`
	Flags   []review.Flag `json:"flags"`
	GateRan bool          `json:"gate_ran"`
	DryRun  bool          `json:"dry_run,omitempty"`
	Effects []string      `json:"effects,omitempty"`
}

// An undoer is the state of one UndoRequest.
type undoer struct {
	UndoRequest
	trunk *trunk
	gate  *gate.Gate
	// steps are what is to be taken back, oldest first.
	steps []journal.Entry
	// flags are those of the commit that takes them back.
	flags []review.Flag
}

// Undo takes a landing back with a new commit, which lands like any other.
func Undo(ctx context.Context, g *gate.Gate, p *project.Project, request UndoRequest) (result.Result, *Undone, error) {
	started := time.Now()
	t := newTrunk(g, p, request.DryRun)
	u, r := &undoer{UndoRequest: request, trunk: t, gate: g}, t.report
	err := u.undo(ctx)
	data := &Undone{
		Trunk: r.data.Trunk, Previous: t.previous(), Commit: t.tip, Undone: result.List(branchesOf(t.intent.Undone)),
		Carried: result.List(carriedBy(t.intent.Undone)), Flags: result.List(u.flags),
		GateRan: r.data.GateRan, DryRun: request.DryRun, Effects: r.data.Effects,
	}
	r.Data = data
	for _, flag := range u.flags {
		r.Hints = append(r.Hints, "The undo is flagged: "+text.Line(flag.Message))
	}
	if t.held != nil {
		g.Executor.Log(ctx, t.project, started, logbook.Run{Branch: text.Names(data.Undone)}, err)
	}
	switch {
	case err != nil:
	case request.DryRun:
		r.Message = "Dry run: nothing was changed."
	default:
		by := t.intent.Undone[0].UndoneBy
		r.Message = fmt.Sprintf("Undid %s on %s, with the new commit %s.", withCarried(t.intent.Undone), data.Trunk, by.Short())
		r.NextAction = takeUpAdvice(ctx, t.project, data.Undone[0], by)
	}
	return r.Result, data, err
}

func (u *undoer) undo(ctx context.Context) (err error) {
	if u.Approve != "" && !isCommitID(u.Approve) {
		return result.Fail(result.Usage, "--approve takes the id of the trunk's commit, and %q is none", u.Approve).
			Next("An undo that needs approval ends with the line that gives it: %s", u.command())
	}
	defer func() { u.trunk.held.Release() }()
	if err := u.trunk.begin(ctx); err != nil {
		return err
	}
	if left := u.trunk.intent.Undone; len(left) > 0 && (u.Name == "" || slices.ContainsFunc(left, u.isNamed)) {
		return u.trunk.clearAwayLanded(ctx)
	}
	u.trunk.intent.Undone, u.trunk.intent.Previous = nil, ""
	planned := landingPlan{
		land:      effect.Plan{{Targets: u.trunk.undoTargets(), Apply: u.takeBack, Preview: u.preview}},
		clearAway: effect.Plan{{Apply: u.trunk.clearAwayLanded}, u.trunk.installEffect()},
	}
	switch err = cmp.Or(u.trunk.needLocalLanding(), u.choose(ctx)); {
	case err != nil:
	case u.DryRun:
		u.trunk.report.data.Effects, err = planned.whole().Preview(ctx)
	default:
		if err = planned.whole().Probe(); err == nil {
			err = planned.land.Apply(ctx)
		}
	}
	if unfinished, is := errors.AsType[unfinishedError](err); is {
		u.trunk.report.hint(unfinished.hint())
		return nil
	}
	if u.trunk.held != nil {
		err = cmp.Or(err, planned.clearAway.Apply(ctx))
	}
	return err
}

func (u *undoer) newChecker() checker { return newChecker(u.gate, u.trunk, u.AllowLooser, false) }

func (u *undoer) isNamed(step journal.Entry) bool {
	return u.trunk.fleet.Means(u.Name, step.Branch, step.Path)
}

// choose finds the last landing that still stands, or the named task's.
func (u *undoer) choose(ctx context.Context) error {
	standing := u.standing()
	steps := slices.DeleteFunc(slices.Clone(standing), func(step journal.Entry) bool { return u.Name != "" && !u.isNamed(step) })
	switch {
	case len(standing) == 0:
		return result.Fail(result.NothingToUndo, "there is no landing on %s left to undo", u.trunk.name()).
			Next("undo knows only what `git discern accept` landed in this clone. For anything else, use `git revert` in a task.")
	case len(steps) == 0:
		for _, step := range slices.Backward(standing) {
			if slices.ContainsFunc(step.Carried, func(task journal.Task) bool { return u.trunk.fleet.Means(u.Name, task.Branch, "") }) {
				return result.Fail(result.NothingToUndo, "%s landed within %s, so it cannot go back alone", u.Name, step.Branch).
					Next("To take back both: git discern undo %s", text.ShellQuote(step.Branch))
			}
		}
		return result.Fail(result.NothingToUndo, "no landing of %q is left to undo", u.Name).
			Next("The latest are %s. Name one: git discern undo NAME", text.Names(newestFirst(standing)))
	}
	last := steps[len(steps)-1]
	steps = slices.DeleteFunc(steps, func(step journal.Entry) bool { return step.Batch != last.Batch })
	// The trunk may have been reset or rewritten since, and a step's commit may be gone.
	since, err := u.trunk.project.Repo.RevList(ctx, "--ignore-missing", string(u.trunk.tip), "^"+string(steps[0].Previous))
	if err != nil {
		return err
	}
	u.steps = slices.DeleteFunc(steps, func(step journal.Entry) bool { return !slices.Contains(since, step.Commit) })
	if !slices.ContainsFunc(u.steps, last.Is) {
		return result.Fail(result.NothingToUndo, "%s landed as %s, which %s no longer has", last.Branch, last.Commit.Short(), u.trunk.name()).
			Next("The history was rewritten since. Name another task, or use `git revert` in a task.")
	}
	return nil
}

// standing lists the landings on this trunk that have not been undone, oldest first.
func (u *undoer) standing() []journal.Entry {
	return slices.DeleteFunc(journal.Read(u.trunk.project.Repo.Admin), func(step journal.Entry) bool {
		return step.Trunk != u.trunk.name() || step.UndoneBy != ""
	})
}

func (u *undoer) takeBack(ctx context.Context) error {
	if _, err := u.trunk.lock(ctx, nil); err != nil {
		return err
	}
	// What a killed landing left is only cleared away.
	u.trunk.intent.Undone, u.trunk.intent.Previous = nil, ""
	checker := u.newChecker()
	defer checker.close(ctx)
	// During a wait for the lock, another undo may have taken the same steps back.
	standing := u.standing()
	if u.steps = slices.DeleteFunc(u.steps, func(step journal.Entry) bool { return !slices.ContainsFunc(standing, step.Is) }); len(u.steps) == 0 {
		return result.Fail(result.NothingToUndo, "another command has just undone that landing").Next("See where things stand: git discern status")
	}
	commit, err := u.revert(ctx, u.trunk.project.Repo)
	if err == nil {
		err = u.admit(ctx, u.trunk.rules, commit)
	}
	if err != nil {
		return err
	}
	m := &move{Old: u.trunk.tip, New: commit, Steps: slices.Clone(u.steps)}
	for i := range m.Steps {
		m.Steps[i].UndoneBy = commit
	}
	if _, err := u.trunk.inspectCheckouts(ctx, u.trunk.project.Repo, m); err != nil {
		return err
	}
	u.trunk.executor.Progress.Note(fmt.Sprintf("Gating %s without %s", u.trunk.name(), text.Names(branchesOf(u.steps))))
	var failure *result.Failure
	switch m.Receipt, failure, err = checker.judge(ctx, u.trunk.project, commit); {
	case err != nil:
		return err
	case failure == nil:
		return u.trunk.move(ctx, m)
	case failure.Code == result.LimitLoosened:
		return failure.Next("If the limit is to go back too: %s", u.approvalCommand())
	}
	return failure.Next("%s", u.wayAround(ctx))
}

func (u *undoer) preview(ctx context.Context) (summaries []string, err error) {
	err = merging.WithoutWriting(u.trunk.project.Repo, func(view *git.Repo) error {
		commit, err := u.revert(ctx, view)
		if err == nil {
			err = u.admit(ctx, u.trunk.rules.In(view), commit)
		}
		if err == nil {
			summaries, err = u.newChecker().preview(ctx, view, u.trunk.project, git.Span{From: u.trunk.tip, To: commit})
		}
		if err == nil {
			summaries = append(summaries, fmt.Sprintf("take %s back with a new commit on %s", withCarried(u.steps), u.trunk.name()))
		}
		return err
	})
	return summaries, err
}

// revert makes one commit on the trunk that takes all the steps back.
func (u *undoer) revert(ctx context.Context, repo *git.Repo) (git.ID, error) {
	names := branchesOf(u.steps)
	before, err := u.trunk.project.Objects.Commit(ctx, u.trunk.tip)
	if err != nil {
		return "", err
	}
	commit := git.NewCommit{Tree: before.Tree, Parents: []git.ID{u.trunk.tip}, Message: "Undo " + text.Names(names) + "\n\n"}
	onto := u.trunk.tip
	for _, step := range slices.Backward(u.steps) {
		reverted, err := merging.Apply(ctx, repo, onto, git.Span{From: step.Commit, To: step.Previous})
		if err != nil {
			return "", err
		}
		if len(reverted.Conflicts) > 0 {
			return "", result.Fail(result.Conflict, "undoing %s conflicts with later changes to %s", step.Branch, text.Names(reverted.Conflicts)).
				Next("%s", u.wayAround(ctx))
		}
		commit.Tree = reverted.Tree
		commit.Message += fmt.Sprintf("This reverts %s..%s, which landed %s.\n", step.Previous.Short(), step.Commit.Short(), withCarried([]journal.Entry{step}))
		if onto, err = merging.AsCommit(ctx, repo, reverted.Tree, onto); err != nil {
			return "", err
		}
	}
	if commit.Tree == before.Tree {
		return "", result.Fail(result.NothingToUndo, "%s has none of the changes of %s any more", u.trunk.name(), text.Names(names)).
			Next("Name another task: git discern undo NAME")
	}
	if commit.Sign, err = u.trunk.signs(ctx); err != nil {
		return "", err
	}
	return repo.CommitTree(ctx, commit)
}

func branchesOf(steps []journal.Entry) (branches []string) {
	for _, step := range steps {
		branches = append(branches, step.Branch)
	}
	return slices.Compact(branches)
}

func carriedBy(steps []journal.Entry) (branches []string) {
	for _, step := range steps {
		for _, task := range step.Carried {
			branches = append(branches, task.Branch)
		}
	}
	return branches
}

// withCarried names all the tasks whose changes the steps have.
func withCarried(steps []journal.Entry) string {
	names := text.Names(branchesOf(steps))
	if carried := carriedBy(steps); len(carried) > 0 {
		names += " (with the carried " + text.Names(carried) + ")"
	}
	return names
}

func newestFirst(steps []journal.Entry) []string {
	branches := branchesOf(steps)
	slices.Reverse(branches)
	return branches
}
