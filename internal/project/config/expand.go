package config

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

// MaxSteps is the limit of jobs once each package has its own.
const MaxSteps = 20000

// Packages are the folders that one value of `each` names.
type Packages struct {
	// Dirs is sorted.
	Dirs []string
	// Workspace has those folders as members, and any others that the root declares.
	Workspace *workspace.Workspace
}

// Has reports whether dir is one of the packages.
func (p *Packages) Has(dir string) bool {
	_, found := slices.BinarySearch(p.Dirs, dir)
	return found
}

// Owner returns the innermost package that holds a file, or "".
func (p *Packages) Owner(file string) string {
	for file != workspace.Root {
		if file = path.Dir(file); p.Has(file) {
			return file
		}
	}
	return ""
}

// HasEach reports whether any job is defined for each package.
func (c *Config) HasEach() bool {
	return slices.ContainsFunc(c.Definitions(), func(job *Job) bool { return job.Each != nil })
}

// Definitions are the jobs as the file has them, before Expand.
func (c *Config) Definitions() []*Job {
	if c.definitions != nil {
		return c.definitions
	}
	return c.Jobs
}

// IsExpanded reports whether Expand has put steps in place of definitions.
func (c *Config) IsExpanded() bool { return c.definitions != nil }

// Expand returns the config with a step for each package of the tree in place
// of every job that has `each`.
func (c *Config) Expand(files workspace.Files) (*Config, error) {
	declared, err := workspace.Read(files)
	if err != nil {
		return nil, err
	}
	expanded := *c
	expanded.Jobs, expanded.definitions = nil, c.Definitions()
	known := map[string]*Packages{}
	for _, job := range expanded.definitions {
		if job.Each == nil {
			expanded.Jobs = append(expanded.Jobs, job)
			continue
		}
		each := strings.Join(job.Each, "\x00")
		if known[each] == nil {
			if known[each], err = findPackages(job, declared, files); err != nil {
				return nil, err
			}
		}
		dirs, err := withScript(job.IfScript, known[each].Dirs, files)
		if err != nil {
			return nil, err
		}
		for _, dir := range dirs {
			if job.IfExists == nil || known[each].holds(dir, job.IfExists, files.Paths) {
				expanded.Jobs = append(expanded.Jobs, job.inPackage(dir, known[each]))
			}
		}
		if len(expanded.Jobs) > MaxSteps {
			break
		}
	}
	return &expanded, expanded.checkSteps()
}

// withScript picks the packages that have a script. With no name, it picks all.
func withScript(name string, dirs []string, files workspace.Files) ([]string, error) {
	if name == "" {
		return dirs, nil
	}
	scripts, err := files.Scripts(dirs)
	lacksIt := func(dir string) bool { return !workspace.IsScript(scripts[dir][name]) }
	return slices.DeleteFunc(slices.Clone(dirs), lacksIt), err
}

func findPackages(job *Job, declared *workspace.Workspace, files workspace.Files) (*Packages, error) {
	var globs []string
	for _, each := range job.Each {
		if each != EachWorkspace {
			globs = append(globs, each)
			continue
		}
		if len(declared.Members) == 0 {
			return nil, result.Fail(result.InvalidConfig, `%s has each = "workspace", but no workspace with a member was found`, job.Name()).
				Next("The root needs package.json with workspaces, pnpm-workspace.yaml, go.work, or Cargo.toml or pyproject.toml with a " +
					`workspace table, and Git must not ignore it. Or name the folders, as in each = ["packages/*"].`)
		}
		for _, dir := range declared.Dirs() {
			globs = append(globs, pattern.Literal(dir)[1:])
		}
	}
	dirs := declared.Dirs()
	if !slices.Equal(job.Each, []string{EachWorkspace}) {
		dirs = files.Folders(globs)
	}
	if len(dirs) == 0 {
		return nil, result.Fail(result.InvalidConfig, "each of %s matches no folder: %s", job.Name(), text.Names(job.Each)).
			Next(`Write "workspace", or patterns from the root such as "packages/*", in %s.`, FileName)
	}
	return &Packages{Dirs: dirs, Workspace: declared.With(dirs)}, nil
}

// holds reports whether the patterns match a file that is not of a package within dir.
func (p *Packages) holds(dir string, patterns, paths []string) bool {
	list := pattern.Compile(patternsFrom(dir, patterns))
	for _, root := range list.Roots() {
		first, _ := slices.BinarySearch(paths, root)
		for _, file := range paths[first:] {
			if !strings.HasPrefix(file, root) {
				break
			}
			if list.Matches(file) && !p.IsNested(file, dir) {
				return true
			}
		}
	}
	return false
}

// IsNested reports whether a file belongs to a package that lies within dir.
func (p *Packages) IsNested(file, dir string) bool {
	owner := p.Owner(file)
	return owner != "" && owner != dir && (dir == workspace.Root || strings.HasPrefix(owner, dir+"/"))
}

func (c *Config) checkSteps() error {
	if len(c.Jobs) > MaxSteps {
		return result.Fail(result.InvalidConfig, "with a job for each package, this is past the limit of 20,000 steps").
			Next("Narrow each, or add if_exists, in %s.", FileName)
	}
	if job, problem := wrongOutputs(c.Jobs); job != nil {
		return result.Fail(result.InvalidConfig, "outputs of %s: %s", job.Name(), problem).Next("Correct %s, then run the command again.", FileName)
	}
	exists := make(map[string]bool, len(c.Jobs))
	for _, job := range c.Jobs {
		if exists[job.Name()] {
			return result.Fail(result.InvalidConfig, "two steps are named %s", job.Name()).Next("Rename one in %s.", FileName)
		}
		exists[job.Name()] = true
	}
	for _, job := range c.definitions {
		exists[job.Name()], exists[Upstream+job.Name()] = true, true
	}
	for _, job := range c.definitions {
		for _, need := range slices.Concat(job.Needs, []string{job.Producer()}) {
			if need != "" && !exists[need] {
				return result.Fail(result.InvalidConfig, "%s needs %s, but there is no such step%s", job.Name(), need, text.DidYouMean(need, c.JobNames())).
					Next("Correct %s, then run the command again.", FileName)
			}
		}
	}
	return nil
}
