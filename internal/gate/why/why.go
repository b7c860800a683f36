// Package why tells what a job's result depends on, and which of that differs now.
package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/wellknown"
)

// Data is the `data` of why.
type Data struct {
	Job string `json:"job"`
	// Action and Reason are what a dry run says of the job.
	Action plan.Action `json:"action"`
	Reason string      `json:"reason"`
	// Last is the result that answers for the job, or else the stored one that differs least.
	Last *Last `json:"last,omitempty"`
	// Facts are what that result depends on.
	Facts []Fact `json:"facts"`
	// Changed has the paths that differ from that result, and a label for anything else that does.
	Changed []string `json:"changed"`
}

// Last is the result that answers for the job, or else the stored one that differs least.
type Last struct {
	Outcome     result.Outcome `json:"outcome"`
	At          time.Time      `json:"at"`
	Duration    result.Millis  `json:"duration_ms"`
	Observed    bool           `json:"observed"`
	NotObserved string         `json:"observed_reason,omitempty"`
	SharedBy    string         `json:"shared_by,omitempty"`
}

// A Fact is one thing that a result depends on.
type Fact struct {
	Kind  fact.Kind `json:"kind"`
	Name  string    `json:"name"`
	Group Group     `json:"group"`
	// Absent says that the job looked for it, and did not find it.
	Absent bool `json:"absent,omitempty"`
}

// A Group is the facts that a person would look for together.
type Group string

// The groups.
const (
	Settings  Group = "settings"
	Sets      Group = "sets of files"
	Tracked   Group = "tracked files"
	Ignored   Group = "ignored files"
	Installed Group = "installed files"
	Listed    Group = "folders listed"
	NotFound  Group = "not found"
	Outside   Group = "outside files"
	Needs     Group = "needs"
	Git       Group = "git"
	Variables Group = "variables"
	Programs  Group = "programs"
	Limits    Group = "holds only"
)

// Groups has them in the order that they are shown.
var Groups = []Group{
	Tracked, Sets, Ignored, Listed, NotFound, Needs, Git, Variables, Programs, Installed, Outside, Settings, Limits,
}

// Explain runs nothing, and asks no store of the team.
func Explain(ctx context.Context, p *project.Project, name string) (r result.Result, data *Data, err error) {
	if err := p.Repo.NeedWorktree(); err != nil {
		return r, nil, err
	}
	c, err := view.Scan(ctx, p, view.ScanOptions{})
	if err != nil {
		return r, nil, err
	}
	planned, node, err := planFor(ctx, c, name)
	if err != nil {
		return r, nil, err
	}
	forecast := planned.Forecast()
	explained, j := forecast.ExplainJob(ctx, node), forecast.View(node)
	data = &Data{Job: explained.Name, Action: explained.Action, Reason: explained.Reason, Facts: []Fact{}}
	last, mismatches := forecast.Nearest(node)
	if last == nil {
		last, mismatches = plan.NearestAmong(j, planned.Store.Of(data.Job).Failures())
	}
	if last != nil {
		data.Last = &Last{last.Outcome, last.At, last.Duration, last.Unobserved == "", last.Unobserved, last.SharedBy}
		data.Facts, data.Changed = describe(j, last), changed(plan.Describe(ctx, j, last, mismatches))
	}
	data.Changed = result.List(data.Changed)
	verbs := map[plan.Action]string{plan.Run: "run", plan.Replay: "be replayed", plan.Skip: "be skipped"}
	r.Data, r.Message = data, fmt.Sprintf("%s would %s: %s.", data.Job, verbs[data.Action], data.Reason)
	if last == nil && data.Action == plan.Run {
		r.NextAction = "Run it: git discern done --only " + text.ShellQuote(data.Job)
	}
	return r, data, nil
}

func planFor(ctx context.Context, c *view.Checkout, name string) (*plan.Plan, *graph.Node, error) {
	goal := graph.Goal{Command: graph.Done, Only: []string{name}}
	jobs, err := goal.Targets(c.Config)
	if err != nil {
		return nil, nil, err
	}
	if len(jobs) > 1 {
		return nil, nil, result.Fail(result.Usage, "%s has a step for each of %d packages", name, len(jobs)).
			Next("Name one, as in: git discern why %s", text.ShellQuote(jobs[0].Name()))
	}
	// The whole gate decides as `done` does. Only a job that runs on demand has to be named.
	if !jobs[0].IsOnDemand() {
		goal.Only = nil
	}
	options := plan.Options{Goal: goal, Asked: time.Now(), DryRun: true}
	planned, err := plan.Make(ctx, c, store.Open(c.Project.Repo.Admin), options)
	if err != nil {
		return nil, nil, err
	}
	return planned, planned.Node(jobs[0].Name()), nil
}

func changed(changes plan.Changes) (names []string) {
	for _, label := range changes.Labels() {
		if len(changes[label]) == 0 {
			names = append(names, label)
		}
		names = append(names, changes[label]...)
	}
	return names
}

// describe leaves out the variables and programs that do not count, since nothing mentions them.
func describe(j *view.Job, r *store.Result) (facts []Fact) {
	var sure, doubtful []fact.Fact
	for f := range r.Facts.All() {
		switch f.Kind {
		case fact.Duration:
		case fact.Ambient, fact.Available:
			doubtful = append(doubtful, f)
		default:
			sure = append(sure, f)
		}
	}
	for _, f := range append(sure, j.Mentioned(r.Facts, doubtful)...) {
		facts = append(facts, Fact{Kind: f.Kind, Name: nameOf(f), Group: groupOf(j.Checkout(), f), Absent: isAbsent(f)})
	}
	return facts
}

func nameOf(f fact.Fact) string {
	switch f.Kind {
	case fact.Above, fact.Ignored, fact.Install, fact.Toolchain:
		return f.Label()
	case fact.Age:
		return cmp.Or(f.Name, "cache")
	}
	return f.Name
}

// isAbsent reports whether the job looked for a file or a program, and found none.
func isAbsent(f fact.Fact) bool {
	return f.State == fact.Absent && slices.Contains([]fact.Kind{fact.File, fact.Above, fact.Command}, f.Kind)
}

func groupOf(c *view.Checkout, f fact.Fact) Group {
	if isAbsent(f) {
		return NotFound
	}
	switch f.Kind {
	case fact.Setting:
		return Settings
	case fact.Files, fact.Ignored:
		return Sets
	case fact.Need:
		return Needs
	case fact.Git:
		return Git
	case fact.Variable, fact.Ambient:
		return Variables
	case fact.Program, fact.Command, fact.Place, fact.Available, fact.Utility, fact.Toolchain:
		return Programs
	case fact.Install:
		return Installed
	case fact.Worktree, fact.Signer, fact.Age:
		return Limits
	case fact.Above:
		return Outside
	}
	isDir := f.Kind != fact.File || f.State == fact.IsFolder
	switch {
	case f.IsOutside():
		return Outside
	case snapshot.IsState(f.State), f.Kind == fact.Bytes:
		return Tracked
	case c.Disk.Classes.Of(f.Name, isDir) == wellknown.Install:
		return Installed
	case f.Kind == fact.Listing:
		return Listed
	case c.Tree.HasFolder(f.Name):
		return Tracked
	}
	return Ignored
}
