// Package status says where things stand. It writes nothing, takes no lock and
// runs no project command.
package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/setup/hosts"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// A Request is one status.
type Request struct {
	// Name is empty for the current worktree.
	Name string
	// All is the default in the main checkout.
	All bool
}

// Data is the `data` of status: one worktree, and perhaps all.
type Data struct {
	Row
	// Worktrees has every worktree, in the main checkout or under --all.
	Worktrees       []*Row                 `json:"worktrees,omitempty"`
	SetupUnfinished *setupstate.Unfinished `json:"setup_unfinished,omitempty"`
	// StaleFiles are the agents' files that no longer match the guidance.
	StaleFiles []string `json:"stale_files"`
}

// Report looks at the worktrees that were asked for.
func Report(ctx context.Context, p *project.Project, request Request) (result.Result, *Data, error) {
	fleet, err := tasks.ListInPlace(ctx, p)
	if err != nil {
		return result.Result{}, nil, err
	}
	subject, err := find(ctx, fleet, request.Name)
	if err != nil {
		return result.Result{}, nil, err
	}
	shown, all := []git.Worktree{subject}, request.All || request.Name == "" && subject.Main
	if all {
		shown = fleet.All
	}
	v, err := newView(ctx, fleet, shown)
	if err != nil {
		return result.Result{}, nil, err
	}
	row := v.rowOf(ctx, subject)
	v.explainMissingReceipt(row)
	data := &Data{Row: *row, StaleFiles: []string{}}
	r := result.Result{Data: data, NextAction: row.NextAction}
	if all {
		data.Worktrees = v.rows
	}
	if all && (row.isTrunk() || subject.Bare) {
		r.NextAction = v.adviseOwner(ctx, row)
	}
	if row.Task.Snapshot != nil && v.isHere(subject) {
		data.addSetup(ctx, p, &r)
	}
	r.Message, r.Hints = data.summary(), slices.Concat(r.Hints, v.hints(row), p.Config.Hints)
	return r, data, nil
}

// explainMissingReceipt names a worktree where the row's commit failed, which withdraws its receipts everywhere.
func (v *view) explainMissingReceipt(row *Row) {
	if row.Receipt.Status != Missing || row.Failure != nil {
		return
	}
	for _, other := range v.rows {
		if other.Head == row.Head && other.State == Red {
			row.Receipt.Reason = "this commit failed in " + other.Name
			return
		}
	}
}

// find returns the worktree or branch of that name, or without one the current worktree.
func find(ctx context.Context, fleet *tasks.Fleet, name string) (git.Worktree, error) {
	if name != "" {
		return fleet.FindBranch(ctx, name)
	}
	if here := fleet.Here(); here.Bare {
		return here, nil
	}
	return fleet.Here(), fleet.Project.Repo.NeedWorktree()
}

// rowOf makes a row for what has none: a bare repository, or a scratch worktree.
func (v *view) rowOf(ctx context.Context, w git.Worktree) *Row {
	if at := slices.IndexFunc(v.rows, func(r *Row) bool { return r.Path == w.Path }); at >= 0 {
		return v.rows[at]
	}
	r := v.newRow(ctx, &tasks.Task{Work: &tasks.Work{Worktree: w}})
	r.Situation = idle
	r.NextAction = v.advise(ctx, r)
	return r
}

// addSetup tells of what is missing from the project's own files.
func (d *Data) addSetup(ctx context.Context, p *project.Project, r *result.Result) {
	s := d.Task.Snapshot
	if d.SetupUnfinished = setupstate.Inspect(p.Repo, p.Config); d.SetupUnfinished != nil {
		r.Hints, r.NextAction = append(r.Hints, d.SetupUnfinished.Reminder()), d.SetupUnfinished.NextAction()
	}
	if stale := hosts.Stale(p.Config, s.Tree.PathsWithAbsent(), s.Files); stale.Hint != "" {
		d.StaleFiles, r.Hints = result.List(stale.Files), append(r.Hints, stale.Hint)
	}
	if p.Config.Detected {
		r.Hints = append(r.Hints, cmp.Or(p.ConfigLeftBehind(ctx, p.Config), "There is no discern.toml. To write one, run: git discern setup"))
	} else if _, seen := s.Tree.Find(config.FileName); !seen && p.HasUncommittedConfig(ctx) {
		r.Hints = append(r.Hints, "Git ignores discern.toml, so no task has it and no landing is gated by it. Stop ignoring it, and commit it.")
	}
}

func (d *Data) summary() string {
	if d.Task.Bare {
		return "A bare repository with " + text.Count(len(d.Worktrees), "worktree") + "."
	}
	return fmt.Sprintf("%s: %s; receipt %s; %d ahead of %s, %d behind.",
		cmp.Or(d.Branch, "HEAD"), d.Label, d.Receipt.Status, d.Trunk.Ahead, d.Trunk.Name, d.Trunk.Behind)
}
