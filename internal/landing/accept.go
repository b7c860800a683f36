// Package landing is a merge queue with no server. The trunk only ever moves to
// a commit whose exact content passed the gate.
package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/state/logbook"
	"github.com/git-discern/git-discern/internal/worktree"
	"github.com/git-discern/git-discern/internal/worktree/scratch"
)

// A Request is one accept.
type Request struct {
	// Names is empty for the current worktree's branch. NAME@COMMIT is an approval.
	Names []string
	All   bool
	Keep  bool
	// Strategy is empty for the trunk's.
	Strategy config.Strategy
	// Wording is the message of the squash or the merge.
	Wording     string
	AllowLooser []string
	DryRun      bool
	Offline     bool
}

// Data is the `data` of accept.
type Data struct {
	Trunk string `json:"trunk"`
	// Previous is where the trunk stood before, and Commit where it stands in the end.
	Previous git.ID          `json:"previous"`
	Commit   git.ID          `json:"commit"`
	Strategy config.Strategy `json:"strategy"`
	Landed   []string        `json:"landed"`
	// Branches has the commit that each branch took the trunk to.
	Branches []Arrival `json:"branches"`
	// Carried are tasks that were not asked for, and whose commits came with a child.
	Carried  []string    `json:"carried"`
	Rejected []Rejection `json:"rejected"`
	// PassedOver are the tasks that --all left for the owner's approval.
	PassedOver []Rejection `json:"passed_over"`
	Flags      []Flag      `json:"flags"`
	// Kept are branches that landed, and whose worktree stays.
	Kept []worktree.Kept `json:"kept"`
	// Saved has what the removed worktrees and branches alone held.
	Saved []worktree.Saved `json:"saved,omitempty"`
	// Gates counts the candidates for which a job had to run.
	Gates       int                  `json:"gates"`
	GateRan     bool                 `json:"gate_ran"`
	GateChanges []receipt.GateChange `json:"gate_changes"`
	DryRun      bool                 `json:"dry_run,omitempty"`
	Effects     []string             `json:"effects,omitempty"`
}

// An Arrival is a branch at Head, and the trunk's Commit that has it.
type Arrival struct {
	Branch string `json:"branch"`
	Head   git.ID `json:"head"`
	Commit git.ID `json:"commit"`
}

// A Rejection is a branch that did not land.
type Rejection struct {
	Branch  string      `json:"branch"`
	Reason  result.Code `json:"reason"`
	Message string      `json:"message"`

	commit  git.ID
	failure *result.Failure
}

// A lander is the state of one Request.
type lander struct {
	Request
	result.Result
	data    *Data
	gate    *gate.Gate
	project *project.Project
	fleet   *worktree.Fleet
	rules   *review.Rules
	scratch *scratch.Gate
	// held is the landing's lock. Once it is set, intent is this landing's own.
	held   *locks.Held
	intent intent

	// tip is the trunk as this landing last saw or left it.
	tip git.ID
	// tipIsGreen spares the trunk a gate of its own when a branch fails.
	tipIsGreen bool
	// nothingNew are the branches that counted as landed with no move of the trunk.
	nothingNew []string
	// red has the failure of each tree that has been gated.
	red map[git.ID]*result.Failure
}

// Accept lands branches on the local trunk. It never pushes. Beside an error,
// the result's message tells of the branches that did land.
func Accept(ctx context.Context, g *gate.Gate, p *project.Project, request Request) (result.Result, *Data, error) {
	started := time.Now()
	l := newLander(g, p, request)
	err := l.accept(ctx)
	l.Data = l.data
	l.data.Previous, l.data.Commit = cmp.Or(l.intent.Previous, l.tip), l.tip
	l.Hints = slices.Concat(l.reviewHints(), l.Hints)
	if len(l.data.Landed)+len(l.data.Rejected) > 0 && !request.DryRun {
		g.Executor.Log(ctx, p, started, logbook.Run{Branch: text.Names(l.data.Landed)}, err)
	}
	return l.Result, l.data, err
}

func newLander(g *gate.Gate, p *project.Project, request Request) *lander {
	return &lander{
		Request: request, gate: g, project: p, scratch: scratch.New(g, p), red: map[git.ID]*result.Failure{},
		data: &Data{
			Landed: []string{}, Branches: []Arrival{}, Carried: []string{}, Rejected: []Rejection{}, PassedOver: []Rejection{},
			Flags: []Flag{}, Kept: []worktree.Kept{}, GateChanges: []receipt.GateChange{}, DryRun: request.DryRun,
		},
	}
}

func (l *lander) accept(ctx context.Context) error {
	defer func() { l.held.Release() }()
	if err := l.begin(ctx); err != nil {
		return err
	}
	branches, err := l.choose(ctx)
	if err == nil {
		branches, err = l.admit(ctx, branches)
	}
	if l.held == nil && (err != nil || len(branches) == 0) {
		return cmp.Or(err, l.verdict())
	}
	planned, planErr := l.plan(ctx, branches)
	switch err = cmp.Or(err, planErr); {
	case err != nil:
	case l.DryRun:
		l.data.Effects, err = planned.whole().Preview(ctx)
	default:
		err = l.carryOut(ctx, planned)
	}
	// After a fault of the disk the same command is run again, and must still know the names that have landed.
	mustBeRepeated := result.Is(err, result.IOError, result.GitFailed, result.WriteAccess) && len(l.data.Landed) > 0
	if l.held != nil && !mustBeRepeated {
		err = cmp.Or(err, planned.clearAway.Apply(ctx))
	}
	if err != nil {
		return l.withProgress(err)
	}
	return l.verdict()
}

// begin reads the trunk, and finishes what a killed landing left: until then,
// the branches and the checkout are not as they seem.
func (l *lander) begin(ctx context.Context) error {
	if err := l.readTrunk(ctx); err != nil || !hasIntent(l.project.Repo.Admin) {
		return err
	}
	return effect.Plan{l.lockEffect(nil)}.Run(ctx, l.DryRun)
}

// carryOut probes every write of the plan, before even a merge is written, and lands.
func (l *lander) carryOut(ctx context.Context, planned landingPlan) error {
	if err := planned.whole().Probe(); err != nil {
		return err
	}
	defer func() { l.Hints = append(l.Hints, l.scratch.Close(ctx)...) }()
	return planned.land.Apply(ctx)
}

// readTrunk reads the trunk and the worktrees again, and refuses a trunk that
// cannot be landed on.
func (l *lander) readTrunk(ctx context.Context) (err error) {
	if l.fleet, err = worktree.ListInPlace(ctx, l.project); err != nil {
		return err
	}
	found := l.fleet.Trunk
	l.data.Trunk, l.tip = found.Name, found.Local
	if err := found.Need(); err != nil {
		return err
	}
	if l.rules, err = review.RulesAt(ctx, l.project, found.Tip); err != nil {
		return err
	}
	l.data.Strategy = cmp.Or(l.Strategy, l.rules.Strategy)
	// A landing that was cut short is finished, even if it brought that rule.
	if !hasIntent(l.project.Repo.Admin) {
		err = l.needLocalLanding()
	}
	return cmp.Or(err, CheckTrunk(ctx, l.fleet))
}

// CheckTrunk refuses a local trunk that is missing, or lacks commits of its upstream.
func CheckTrunk(ctx context.Context, fleet *worktree.Fleet) error {
	found := fleet.Trunk
	if found.Local == "" {
		return result.Fail(result.NoTrunk, "there is no local branch %s to land on", found.Name).
			Next("Make it with: git branch %s %s", text.ShellQuote(found.Name), text.ShellQuote(found.UpstreamName()))
	}
	if found.Upstream.ID == "" {
		return nil
	}
	if current, err := fleet.Project.Repo.Contains(ctx, found.Local, found.Upstream.ID); err != nil || current {
		return err
	}
	return result.Fail(result.TrunkBehind, "%s is behind %s", found.Name, found.UpstreamName()).
		Next("Bring it up to date (`git merge %s` where it is checked out), then run the command again.", text.ShellQuote(found.UpstreamName()))
}

func (l *lander) reject(b *branch, failure *result.Failure) {
	l.data.Rejected = append(l.data.Rejected, Rejection{Branch: b.Name, Reason: failure.Code, Message: failure.Message, commit: b.Commit, failure: failure})
}

func (l *lander) landedMessage() string {
	var lines []string
	if moved := slices.DeleteFunc(slices.Clone(l.data.Landed), func(name string) bool { return slices.Contains(l.nothingNew, name) }); len(moved) > 0 {
		lines = append(lines, fmt.Sprintf("Landed %s on %s, which is now at %s.", text.Names(moved), l.data.Trunk, l.tip.Short()))
	}
	if len(l.nothingNew) > 0 {
		lines = append(lines, fmt.Sprintf("Nothing new to land from %s: %s has it all.", text.Names(l.nothingNew), l.data.Trunk))
	}
	return strings.Join(lines, "\n")
}

// withProgress keeps an error from hiding that something did land.
func (l *lander) withProgress(err error) error {
	if len(l.data.Landed) > 0 {
		l.Hints = slices.Insert(l.Hints, 0, l.landedMessage())
	}
	return err
}

func (l *lander) verdict() error {
	rejected := l.data.Rejected
	switch {
	case l.DryRun:
		l.Message = "Dry run: nothing was changed."
	case len(l.data.Landed) > 0:
		l.Message = l.landedMessage()
		for _, kept := range l.data.Kept {
			l.Message += fmt.Sprintf("\n%s landed, but kept: %s.", kept.Branch, kept.Reason)
		}
	case len(l.data.PassedOver) > 0:
		l.Message = "Nothing landed: what is ready needs the owner's approval."
	default:
		l.Message = "Nothing to land: no worktree has both a current receipt and commits that " + l.data.Trunk + " lacks."
		l.NextAction = "See what each is waiting for: git discern status --all"
	}
	if len(l.data.PassedOver) > 0 && l.NextAction == "" {
		l.NextAction = l.data.PassedOver[0].failure.NextAction
	}
	if len(rejected) == 0 {
		return nil
	}
	if len(l.data.Landed) == 0 {
		l.Message = ""
	}
	if !l.isBatch() {
		return rejected[0].failure
	}
	failure := result.Fail(result.Rejected, "%s did not land", text.Count(len(rejected), "branch"))
	for _, each := range rejected {
		failure.Message += fmt.Sprintf("\n%s: %s", each.Branch, each.Message)
		failure = failure.With(each.failure.Diagnostics...)
	}
	return failure.Next("%s", adviseEach(rejected))
}

func (l *lander) isBatch() bool { return l.All || len(l.Names) > 1 }
