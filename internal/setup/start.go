package setup

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/setup/hosts"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
	"github.com/git-discern/git-discern/internal/state/effect"
)

// A Request is one run of setup.
type Request struct {
	// ConfigFile is installed as it is.
	ConfigFile string
	// Agents is nil unless it was chosen.
	Agents         []string
	NoSingleWriter bool
	// Import also takes jobs into a config that is already there.
	Import bool
	DryRun bool
}

// State is the `data` of setup and its subcommands.
type State struct {
	Complete     bool `json:"complete"`
	Bootstrapped bool `json:"bootstrapped"`
	// Ready is the answer of `setup verify`.
	Ready      *bool                  `json:"ready,omitempty"`
	Unfinished *setupstate.Unfinished `json:"setup_unfinished,omitempty"`
	Brief      string                 `json:"brief,omitempty"`
	Draft
	Changes
}

// Unfinished is the message of a setup that was started. It is the first of
// the last three lines, which must be enough for whoever reads no others.
const Unfinished = "Setup is NOT FINISHED: the work above is still to do.\nTo print this brief again: git discern setup"

const (
	finished       = "Setup is already finished, so nothing was changed."
	carryOutAndEnd = "Carry out the brief, then run: git discern setup done"
)

// Start writes whatever is missing of the config, the skeletons and the host files.
func Start(ctx context.Context, repo *git.Repo, request Request) (r Report, err error) {
	r.DryRun = request.DryRun
	c, plan, err := r.planStart(ctx, repo, request)
	if err == nil {
		err = r.run(ctx, plan)
	}
	if err != nil {
		return Report{Result: result.Result{Data: State{Changes: Changes{Plan: []string{}}}}}, err
	}
	state := State{Changes: r.Changes, Draft: r.draft}
	r.Hints = slices.Concat(r.draft.hints(), r.Hints, c.Hints)
	if request.Import && len(r.draft.Imported)+len(r.draft.NotImported) == 0 {
		r.Hints = append(r.Hints, "There is nothing to import: no job of lefthook, lint-staged, pre-commit or turbo was found.")
	}
	if c.Project.Agents == nil {
		r.Hints = append(r.Hints, "No agent host is wired, since "+config.FileName+" has no project.agents. "+
			"To add some: git discern setup --agents "+strings.Join(hosts.Default(), ","))
	}
	// With no agents, a green gate has finished it.
	hasNothingLeft := len(plan) == 0 && setupstate.Inspect(repo, c) == nil
	isFinished := c.Meta.Bootstrapped || hasNothingLeft
	switch {
	case isFinished:
		done := "Installed " + config.FileName + ", whose setup is already finished."
		if request.ConfigFile == "" {
			done = "The config and the host files are up to date. Commit them."
		}
		r.conclude(done, finished)
		state.Complete = len(plan) == 0 || !r.DryRun
		state.Bootstrapped = state.Complete
	case r.DryRun:
		r.conclude("", "Nothing is left to write, but setup is NOT FINISHED.")
		r.NextAction = "To go on, run: git discern setup"
	default:
		r.Brief, r.Message, r.NextAction = brief(repo.Root, c), Unfinished, carryOutAndEnd
		if r.IsForPeople = c.Project.Agents != nil && !hosts.Any(c); r.IsForPeople {
			r.Brief, r.Message = briefForPeople(c), "Setup is NOT FINISHED until the gate has passed."
			r.NextAction = "Commit " + config.FileName + ", then run: git discern done"
		}
		state.Brief, state.Unfinished = r.Brief, setupstate.Inspect(repo, c)
	}
	r.Data = state
	return r, nil
}

// Verify says whether setup can run and what it would write.
func Verify(ctx context.Context, repo *git.Repo, request Request) (Report, error) {
	request.DryRun = true
	r, err := Start(ctx, repo, request)
	state, _ := r.Data.(State)
	state.Ready = new(err == nil)
	r.Data = state
	if err == nil && len(r.Plan) > 0 {
		r.Message = "This repository is ready for setup. Nothing was written."
	}
	if err == nil && repo.Head.Commit == "" {
		r.Hints = append(r.Hints, "There is no commit yet. Setup works without one, but a receipt needs one.")
	}
	return r, err
}

// planStart puts the config first, so that a run which is killed after it is
// seen to be unfinished, and the next run needs no flags.
func (r *Report) planStart(ctx context.Context, repo *git.Repo, request Request) (c *config.Config, plan effect.Plan, err error) {
	if err := repo.NeedWorktree(); err != nil {
		return nil, nil, err
	}
	existing, err := config.Load(repo.Root, nil)
	if err != nil {
		return nil, nil, err
	}
	if existing.Meta.Bootstrapped && request.ConfigFile == "" && request.Agents == nil && !request.NoSingleWriter && !request.Import {
		return existing, nil, nil
	}
	source, err := request.configSource(detect.NewTree(detect.OnDisk(repo.Root), func() []string { return repo.Paths(ctx) }), existing, &r.draft)
	if err == nil {
		c, err = config.Parse(source)
	}
	if err != nil {
		return nil, nil, err
	}
	isChanged := existing.Detected || !slices.Equal(source, existing.Source)
	choosesNone := isChanged && !hosts.Any(c)
	showsNoSign := choosesNone || c.Project.Agents == nil
	isNew := !c.Meta.Bootstrapped && !setupstate.WasStarted(repo.Admin)
	if showsNoSign && isNew {
		plan = append(plan, noteStart(repo.Admin))
	}
	if isChanged {
		file, err := hosts.Open(repo.Root, config.FileName)
		if err != nil {
			return nil, nil, err
		}
		plan = append(plan, write(file, string(source)))
	}
	for _, p := range pagesOf(repo.Root, c) {
		if file, err := hosts.Open(repo.Root, p.name); err != nil {
			return nil, nil, err
		} else if !file.Exists && !c.Meta.Bootstrapped {
			plan = append(plan, write(file, p.skeleton()))
		}
	}
	if request.Agents != nil && !hosts.Any(c) {
		plan = append(plan, removeSkeletons(repo.Root, c)...)
	}
	if len(c.Jobs) == 0 && r.DryRun {
		r.Hints = append(r.Hints, "No job is wired or could be detected, so you will have to write one.")
	}
	hostFiles, err := r.planRefresh(ctx, repo, c)
	return c, append(plan, hostFiles...), err
}

// configSource is what discern.toml should hold. Of one that is there, only
// what flags ask for is changed.
func (r Request) configSource(tree detect.Tree, existing *config.Config, draft *Draft) (source []byte, err error) {
	switch {
	case r.ConfigFile != "":
		return r.givenConfig(existing)
	case existing.Detected:
		if r.Agents == nil {
			r.Agents = hosts.Default()
		}
		return draft.newConfig(tree, r)
	}
	source = existing.Source
	if r.Agents != nil && (existing.Project.Agents == nil || !slices.Equal(r.Agents, existing.Project.Agents)) {
		source, err = config.Set(source, text.TOMLList(r.Agents), "project", "agents")
	}
	if err == nil && r.NoSingleWriter {
		source, err = config.Set(source, "false", "project", "single_writer")
	}
	if err == nil && r.Import {
		source, err = draft.addImports(tree, r, existing, source)
	}
	return source, err
}

func (r Request) givenConfig(existing *config.Config) ([]byte, error) {
	var source []byte
	file, err := os.Open(r.ConfigFile)
	if err == nil {
		defer file.Close()
		source, err = io.ReadAll(io.LimitReader(file, config.MaxBytes+1))
	}
	if err != nil {
		return nil, result.Fail(result.InvalidConfig, "--config: %v", err).Next("Name a config file that can be read.")
	}
	if _, err := config.ParseFile(r.ConfigFile, source); err != nil {
		return nil, err
	}
	if !existing.Detected && !slices.Equal(source, existing.Source) {
		return nil, result.Fail(result.ConfigExists, "there is a %s already, and it differs from %s", config.FileName, r.ConfigFile).
			Next("Setup overwrites nothing. Move %s away first, or leave out --config.", config.FileName)
	}
	return source, nil
}
