// Package status says where things stand. It writes nothing, takes no lock and
// runs no project command.
package status

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/setup/hosts"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
	"github.com/git-discern/git-discern/internal/worktree"
)

// Data is the `data` of status: the current worktree, and perhaps all.
type Data struct {
	Row
	Worktrees       []*Row                 `json:"worktrees,omitempty"`
	SetupUnfinished *setupstate.Unfinished `json:"setup_unfinished,omitempty"`
	StaleFiles      []string               `json:"stale_files"`
}

// Report looks at p's worktree, and with all at every other too. That is the
// default in the main checkout.
func Report(ctx context.Context, p *project.Project, all bool) (result.Result, *Data, error) {
	fleet, err := worktree.ListInPlace(ctx, p)
	if err != nil {
		return result.Result{}, nil, err
	}
	here, shown := fleet.Here(), []git.Worktree{fleet.Here()}
	if !here.Bare {
		if err := p.Repo.NeedWorktree(); err != nil {
			return result.Result{}, nil, err
		}
	}
	if all = all || here.Main; all {
		shown = fleet.All
	}
	rows, err := rowsOf(ctx, fleet, shown)
	if err != nil {
		return result.Result{}, nil, err
	}
	data := &Data{Row: *newRow(&worktree.Task{Worktree: here}, fleet.Trunk.Name), StaleFiles: []string{}}
	if at := slices.IndexFunc(rows, func(row *Row) bool { return row.Path == here.Path }); at >= 0 {
		data.Row = *rows[at]
	}
	if all {
		data.Worktrees = rows
	}
	r := result.Result{Data: data, Message: data.summary(), NextAction: data.nextAction(fleet)}
	if s := data.Task.Snapshot; s != nil {
		data.SetupUnfinished = setupstate.Inspect(p.Repo, p.Config)
		if data.SetupUnfinished != nil {
			r.Hints, r.NextAction = append(r.Hints, data.SetupUnfinished.Reminder()), data.SetupUnfinished.NextAction()
		}
		if stale := hosts.Stale(p.Config, s.Tree.PathsWithAbsent(), s.Files); stale.Hint != "" {
			data.StaleFiles, r.Hints = result.List(stale.Files), append(r.Hints, stale.Hint)
		}
		if p.Config.Detected {
			r.Hints = append(r.Hints, cmp.Or(p.ConfigLeftBehind(ctx, p.Config), "There is no discern.toml. To write one, run: git discern setup"))
		} else if _, seen := s.Tree.Find(config.FileName); !seen && p.HasUncommittedConfig(ctx) {
			r.Hints = append(r.Hints, "Git ignores discern.toml, so no task has it and no landing is gated by it. Stop ignoring it, and commit it.")
		}
	}
	r.Hints = slices.Concat(r.Hints, data.hints(fleet), p.Config.Hints)
	return r, data, nil
}
