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

	"github.com/git-discern/git-discern/internal/executor"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/logbook"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/scratch"
	"github.com/git-discern/git-discern/internal/text"
	"github.com/git-discern/git-discern/internal/worktree"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Request is one accept.
type Request struct {
	// Names is empty for the current worktree's branch.
	Names       []string
	All         bool
	Keep        bool
	Squash      bool
	AllowLooser []string
	DryRun      bool
}

// Data is the `data` of accept.
type Data struct {
	Trunk string `json:"trunk"`
	// Commit is where the trunk stands in the end.
	Commit   git.ID      `json:"commit"`
	Landed   []string    `json:"landed"`
	Rejected []Rejection `json:"rejected"`
	// Kept are branches that landed, and whose worktree stays.
	Kept []Kept `json:"kept"`
	// Gates counts the candidates for which a job had to run.
	Gates       int                  `json:"gates"`
	GateRan     bool                 `json:"gate_ran"`
	GateChanges []receipt.GateChange `json:"gate_changes"`
	DryRun      bool                 `json:"dry_run,omitempty"`
	Effects     []string             `json:"effects,omitempty"`
}

// A Rejection is a branch that did not land.
type Rejection struct {
	Branch  string      `json:"branch"`
	Reason  result.Code `json:"reason"`
	Message string      `json:"message"`

	commit  git.ID
	failure *result.Failure
}

// Kept says why a worktree was not removed.
type Kept struct {
	Branch string `json:"branch"`
	Path   string `json:"path,omitempty"`
	Reason string `json:"reason"`
}

// A lander is the state of one Request.
type lander struct {
	Request
	result.Result
	data    *Data
	x       *executor.Executor
	project *project.Project
	fleet   *worktree.Fleet
	gate    *scratch.Gate
	intent  intent

	// tip is the trunk as this landing last saw or left it.
	tip git.ID
	// tipIsGreen spares the trunk a gate of its own when a branch fails.
	tipIsGreen bool
	// nothingNew are the branches that counted as landed with no move of the trunk.
	nothingNew []string
	// red has the failure of each tree that has been gated.
	red map[git.ID]*result.Failure
}

// Accept lands branches on the local trunk. It never pushes.
func Accept(ctx context.Context, x *executor.Executor, p *project.Project, request Request) (result.Result, *Data, error) {
	started := time.Now()
	l := &lander{Request: request, x: x, project: p, gate: scratch.New(x, p), red: map[git.ID]*result.Failure{}}
	l.data = &Data{Landed: []string{}, Rejected: []Rejection{}, Kept: []Kept{}, GateChanges: []receipt.GateChange{}, DryRun: request.DryRun}
	err := l.accept(ctx)
	l.Data = l.data
	l.data.Commit = l.tip
	if len(l.data.Landed)+len(l.data.Rejected) > 0 && !request.DryRun {
		x.Log(ctx, p, started, logbook.Run{Branch: text.Names(l.data.Landed)}, err)
	}
	return l.Result, l.data, err
}

func (l *lander) accept(ctx context.Context) error {
	if err := l.look(ctx); err != nil {
		return err
	}
	// After a kill, the branches and the checkout are not yet as they seem.
	var branches []*branch
	unfinished := hasIntent(l.project.Repo.Admin) && !l.DryRun
	if !unfinished {
		var err error
		branches, err = l.choose(ctx)
		switch {
		case err != nil:
			return err
		case l.DryRun:
			return cmp.Or(l.rehearse(ctx, branches), l.verdict())
		case len(branches) == 0:
			return l.verdict()
		}
	}
	if err := l.prove(ctx, branches); err != nil {
		return err
	}
	turn, err := l.x.Lock(ctx, l.project, adminstate.LandingLock)
	if err != nil {
		return err
	}
	defer turn.End()
	if err := l.resume(ctx); err != nil {
		return err
	}
	if unfinished {
		if branches, err = l.choose(ctx); err == nil {
			err = l.prove(ctx, branches)
		}
	}
	if err == nil {
		err = l.land(ctx, branches)
	}
	l.Hints = append(l.Hints, l.gate.Close(ctx)...)
	// The same command is to be run again, and must still know the names that have landed.
	if result.Is(err, result.IOError, result.GitFailed, result.WriteAccess) && len(l.data.Landed) > 0 {
		return l.withProgress(err)
	}
	if err = cmp.Or(err, l.finish(ctx)); err != nil {
		return l.withProgress(err)
	}
	return l.verdict()
}

// look reads the trunk and the worktrees again, and refuses a trunk that
// cannot be landed on.
func (l *lander) look(ctx context.Context) (err error) {
	if l.fleet, err = worktree.ListInPlace(ctx, l.project); err != nil {
		return err
	}
	found := l.fleet.Trunk
	l.data.Trunk, l.tip = found.Name, found.Local
	if err := found.Need(); err != nil {
		return err
	}
	if found.Local == "" {
		return result.Fail(result.NoTrunk, "there is no local branch %s to land on", found.Name).
			Next("Make it with: git branch %s %s", text.ShellQuote(found.Name), text.ShellQuote(found.UpstreamName()))
	}
	if found.Upstream.ID == "" {
		return nil
	}
	if current, err := l.project.Repo.Contains(ctx, found.Local, found.Upstream.ID); err != nil || current {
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
	default:
		l.Message = "Nothing to land: no worktree has both a current receipt and commits that " + l.data.Trunk + " lacks."
		l.NextAction = "See what each is waiting for: git discern status --all"
	}
	if len(rejected) == 0 {
		return nil
	}
	if !l.isBatch() {
		return rejected[0].failure
	}
	failure := result.Fail(result.Rejected, "%s did not land", text.Count(len(rejected), "branch"))
	for _, each := range rejected {
		failure.Message += fmt.Sprintf("\n%s: %s", each.Branch, each.Message)
		failure = failure.With(each.failure.Diagnostics...)
	}
	if len(l.data.Landed) > 0 {
		failure.Message += "\n" + l.Message
	}
	return failure.Next("In each of their worktrees, run `git discern update`, fix what fails, and run `git discern done`.")
}

func (l *lander) isBatch() bool { return l.All || len(l.Names) > 1 }
