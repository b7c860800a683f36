package weakening

import (
	"context"
	"path"
	"slices"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/gate/command"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A Gate is what a commit's jobs are made of, beyond their config.
type Gate struct {
	// steps has a job for each package.
	steps []config.JobID
	// definitions are the names of the jobs.
	definitions []string
	recipes     []recipe
	// scripts are the files in which the jobs' commands are written, and sought those that would be if they were there.
	scripts, sought map[string]bool
}

// A recipe is one that a job leads to.
type recipe struct {
	command.Recipe
	job string
}

// A RecipeChange is a package script or a make target that a job leads to, and that a branch has changed.
type RecipeChange struct {
	Job, File, Name string
	// Change is "edited", "removed" or "added".
	Change string
}

// ConfigAt returns as much of a commit's config as can be made out, or else the jobs that are detected in it.
func ConfigAt(ctx context.Context, p *project.Project, commit git.ID) (*config.Config, error) {
	c, err := p.ConfigAt(ctx, commit)
	if c == nil {
		return nil, err
	}
	return c, nil
}

// GateAt follows the commands of a commit's jobs. c is that commit's config.
func GateAt(ctx context.Context, p *project.Project, commit git.ID, c *config.Config) (*Gate, error) {
	g := &Gate{scripts: map[string]bool{}, sought: map[string]bool{}}
	for _, job := range c.Definitions() {
		g.definitions = append(g.definitions, job.ID.Name)
	}
	// Commands that start no program lead to no file, so the commit need not be listed.
	reader := &command.Reader{Tree: &snapshot.Tree{}, Files: p.FilesAt(ctx, commit)}
	leadsOn := func(job *config.Job) bool {
		reading := read(reader, job)
		return reading.Opaque || len(reading.Programs) > 0
	}
	if !c.HasEach() && !slices.ContainsFunc(c.Jobs, leadsOn) {
		return g, nil
	}
	tree, err := snapshot.OfCommit(ctx, p.Repo, git.Head{Commit: commit})
	if err != nil {
		return nil, err
	}
	// A workspace that is broken has no steps. It cannot pass the gate, and must not stop its repair.
	if expanded, _ := p.ExpandCommit(ctx, c, tree); expanded != nil {
		c = expanded
	}
	reader = &command.Reader{Tree: tree, Files: reader.Files}
	for _, job := range c.Jobs {
		g.add(job, read(reader, job))
	}
	return g, ctx.Err()
}

func read(reader *command.Reader, job *config.Job) *command.Reading {
	commands := job.Run
	if job.Standard != nil {
		commands = slices.Concat(commands, job.Standard.Extract)
	}
	env := proc.Env{"PATH=" + git.ProjectEnv().Get("PATH")}.With(job.Assignments()...)
	return reader.Read(commands, job.Dir, env)
}

func (g *Gate) add(job *config.Job, reading *command.Reading) {
	g.steps = append(g.steps, job.ID)
	for _, each := range reading.Recipes {
		if !slices.ContainsFunc(g.recipes, func(known recipe) bool { return known.Recipe == each }) {
			g.recipes = append(g.recipes, recipe{each, job.Name()})
		}
	}
	for _, file := range reading.Scripts {
		g.scripts[file] = true
	}
	for _, file := range reading.Sought {
		g.sought[file] = true
	}
}

// HasScript reports whether a job's command is written in a file, or runs it.
func (g *Gate) HasScript(file string) bool { return g.scripts[file] }

// HasRecipes reports whether some job leads to a package script or a make target.
func (g *Gate) HasRecipes() bool { return len(g.recipes) > 0 }

// MayChangeRecipes is false for a file that can make no difference to them.
func (g *Gate) MayChangeRecipes(file string) bool {
	if !g.HasRecipes() {
		return false
	}
	if g.scripts[file] || g.sought[file] {
		return true
	}
	return path.Base(file) == "package.json"
}

// LostSteps names the steps that are gone though their job is not, as when a package has left the workspace.
func (g *Gate) LostSteps(now *Gate) (lost []string) {
	for _, step := range g.steps {
		isKept := step.Package == "" || slices.Contains(now.steps, step)
		if !isKept && slices.Contains(now.definitions, step.Name) {
			lost = append(lost, step.String())
		}
	}
	return lost
}

// ChangedRecipes compares the recipes that the jobs lead to. A new one counts
// only beside those, as a pretest script does, and not in a new package or for a new job.
func (g *Gate) ChangedRecipes(now *Gate) (changes []RecipeChange) {
	note := func(r recipe, change string) {
		changes = append(changes, RecipeChange{Job: r.job, File: r.File, Name: r.Name, Change: change})
	}
	for _, was := range g.recipes {
		switch {
		case slices.ContainsFunc(now.recipes, func(r recipe) bool { return r.Recipe == was.Recipe }):
		case slices.ContainsFunc(now.recipes, was.isSame):
			note(was, "edited")
		default:
			note(was, "removed")
		}
	}
	for _, added := range now.recipes {
		isBeside := func(was recipe) bool { return was.File == added.File && was.job == added.job }
		if !slices.ContainsFunc(g.recipes, added.isSame) && slices.ContainsFunc(g.recipes, isBeside) {
			note(added, "added")
		}
	}
	return changes
}

func (r recipe) isSame(other recipe) bool { return r.File == other.File && r.Name == other.Name }
