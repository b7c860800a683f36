package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/worktree/setback"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// A State is what scripts are told of a row.
type State string

// The states.
const (
	Working     State = "working"      // There is uncommitted work, nothing new, or work whose owner is unclear.
	Gating      State = "running"      // The gate is running.
	Red         State = "red"          // The gate failed on this commit, or the config cannot be read.
	NeedsDone   State = "needs_done"   // The commit has no current receipt.
	Conflicts   State = "conflicts"    // It does not merge with the trunk, or a merge has stopped.
	Rejected    State = "rejected"     // Its merge with the trunk failed the gate, or its landing was undone.
	NeedsReview State = "needs_review" // It is green, and lands only with approval or --allow-looser.
	Ready       State = "ready"        // It can land, or be pushed.
	Landing     State = "landing"      // It is being landed.
	Landed      State = "landed"       // The trunk has its changes, and the worktree can go.
)

// An Actor is who has to act on a row. It is empty if nobody has to.
type Actor string

// The actors. An agent is whoever works on the task.
const (
	Agent Actor = "agent"
	Owner Actor = "owner"
)

// A Situation is a state, told as finely as people and advice need it.
type Situation struct {
	State    State  `json:"state"`
	WaitsFor Actor  `json:"waits_for,omitempty"`
	Label    string `json:"-"`
}

var (
	folderGone  = Situation{Working, Owner, "folder gone"}
	broken      = Situation{Red, Agent, "broken"}
	beingLanded = Situation{Landing, "", "landing"}
	cutShort    = Situation{Landing, Owner, "landing cut short"}
	running     = Situation{Gating, "", "running"}
	resolving   = Situation{Conflicts, Agent, "resolving conflicts"}
	midway      = Situation{Working, Agent, "mid-operation"}
	editing     = Situation{Working, Agent, "uncommitted"}
	landed      = Situation{Landed, Owner, "landed"}
	conflicting = Situation{Conflicts, Agent, "conflicts"}
	rejected    = Situation{Rejected, Agent, "rejected"}
	undone      = Situation{Rejected, Agent, "undone"}
	unclear     = Situation{Working, Agent, "unclear"}
	red         = Situation{Red, Agent, "red"}
	green       = Situation{Working, "", "green"}
	idle        = Situation{Working, "", "nothing new"}
	unstacked   = Situation{Working, Agent, "needs update"}
	ungated     = Situation{NeedsDone, Agent, "needs done"}
	detached    = Situation{Working, Agent, "detached"}
	unreviewed  = Situation{NeedsReview, Owner, "needs review"}
	landable    = Situation{Ready, Owner, "ready to land"}
	pushable    = Situation{Ready, Agent, "ready to push"}
	pushed      = Situation{Ready, Owner, "pushed"}
)

func (v *view) byPullRequest() bool { return v.rules.Via == config.ViaPullRequest }

func (r *Row) isTrunk() bool { return r.Branch == r.Trunk.Name }

// judge says what a row is waiting for, and why. The most pressing comes first.
func (v *view) judge(ctx context.Context, r *Row) (Situation, string) {
	isUnderway := slices.Contains(v.underway, r.Branch)
	switch {
	case isUnderway && v.wasCutShort:
		return cutShort, ""
	case isUnderway:
		return beingLanded, ""
	case r.Missing:
		return folderGone, ""
	case r.Problem != "":
		return broken, r.Problem
	case r.Running != nil:
		return running, ""
	case r.Operation != "" && len(r.Conflicts) > 0:
		return resolving, fmt.Sprintf("the %s stopped at %s", r.Operation, text.Names(r.Conflicts))
	case r.Operation != "":
		return midway, ""
	case !r.Clean:
		return editing, ""
	}
	return v.judgeCommit(ctx, r)
}

// judgeCommit goes by what is committed alone.
func (v *view) judgeCommit(ctx context.Context, r *Row) (Situation, string) {
	task, isCurrent := r.Task, r.Receipt.Status == Current
	switch rejection := v.rejectionOf(task.Work); {
	case task.UndoneBy != "":
		return undone, "its landing was undone by " + task.UndoneBy.Short()
	case result.Is(task.Unclear, result.UnclearWork):
		return unclear, result.AsFailure(task.Unclear).Message
	case task.Landed:
		return landed, ""
	case len(r.Conflicts) > 0 && task.HasOwnWork():
		return conflicting, fmt.Sprintf("it conflicts with %s in %s", v.fleet.Trunk.TipName(), text.Names(r.Conflicts))
	case rejection != "":
		return rejected, rejection
	case r.Failure != nil && !isCurrent:
		return red, r.Failure.Message
	case isCurrent && !task.HasOwnWork():
		return green, ""
	case !task.HasOwnWork():
		return idle, ""
	case v.byPullRequest() && task.HoldsOthers():
		return unstacked, "it holds commits that have landed under other names, or were taken back"
	case !isCurrent:
		return ungated, ""
	case r.Branch == "":
		return detached, ""
	case v.byPullRequest() && v.isPushed(ctx, r):
		return pushed, review.Summary(r.Flags)
	case v.byPullRequest():
		return pushable, review.Summary(r.Flags)
	case v.needsReview(r):
		return unreviewed, review.Summary(r.Flags)
	}
	if task.RevertedIn != "" {
		return landable, fmt.Sprintf("%s had its changes in %s and took them back, so it lands only by name",
			v.fleet.Trunk.Name, task.RevertedIn.Short())
	}
	return landable, review.Summary(r.Flags)
}

// needsReview is also true of a looser limit, which lands only with the owner's flag.
func (v *view) needsReview(r *Row) bool {
	return v.rules.NeedApproval(r.Flags) || len(review.Loosened(r.Flags)) > 0 || v.flagsProblem != nil
}

// rejectionOf says why a landing refused this commit, or one that it carries whole.
func (v *view) rejectionOf(w *tasks.Work) string {
	if last := setback.Of(w.Admin, w.Commit); last.IsRejection() {
		message, _, _ := strings.Cut(last.Message, "\n")
		if w.Standing.Behind == 0 {
			return message
		}
		return "merged with " + v.fleet.Trunk.Name + ", " + message
	}
	// A child that has caught up with the trunk has passed with its parent's commits.
	for _, part := range w.Carried {
		if w.Standing.Behind > 0 && setback.Of(part.Of.Admin, part.Tip).IsRejection() {
			return "it carries " + tasks.Name(part.Of.Worktree) + ", which was rejected"
		}
	}
	return ""
}

// remoteOf is where a branch is pushed: where it has been, or else where the trunk is.
func (v *view) remoteOf(ctx context.Context, branch string) string {
	settings, _ := v.fleet.Project.Repo.Settings(ctx)
	own := cmp.Or(settings.Get("branch."+branch+".pushremote"), settings.Get("remote.pushdefault"), settings.Get("branch."+branch+".remote"))
	if own == "." {
		own = ""
	}
	return cmp.Or(own, v.fleet.Trunk.Remote)
}

// pushedCommit is where the branch stood on its remote at the last fetch or push, or "".
func (v *view) pushedCommit(ctx context.Context, branch string) git.ID {
	name := git.RemoteRefs + v.remoteOf(ctx, branch) + "/" + branch
	refs, _ := v.fleet.Project.Objects.Refs(ctx, name)
	return refs[name].ID
}

func (v *view) isPushed(ctx context.Context, r *Row) bool {
	return v.pushedCommit(ctx, r.Branch) == r.Head
}
