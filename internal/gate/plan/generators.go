package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

// A generator writes ignored files. Those are in no job's inputs, so its key stands for them.
type generator struct {
	job *config.Job
	// ignored has its patterns that match no file of the tree, and that Git ignores.
	ignored []string
}

func generatorsOfIgnoredFiles(s *Snapshot) (all []generator) {
	for _, job := range s.Config.Jobs {
		if job.Kind != config.Generator {
			continue
		}
		ignored := slices.DeleteFunc(slices.Clone(job.Paths), func(line string) bool {
			return strings.HasPrefix(line, "!") || !s.Keys.Inputs.MatchNothing([]string{line}) || !s.ignoresSample(line)
		})
		if len(ignored) > 0 {
			all = append(all, generator{job, ignored})
		}
	}
	return all
}

// withGenerators adds to a job's dependencies the generators whose ignored files it may read.
func (g *graph) withGenerators(job *config.Job, needed []*config.Job) []*config.Job {
	if len(g.generators) == 0 || job.Stage == config.Fix || job.PerFile {
		return needed
	}
	var reached []string
	if job.Packages != nil {
		reached = append(g.packagesOf(job).Reaches(job.ID.Package), job.ID.Package, workspace.Root)
	}
	for _, each := range g.generators {
		mayRead := job.Inputs == nil && each.writesWithin(job.Packages, reached) ||
			job.Inputs != nil && slices.ContainsFunc(each.ignored, func(line string) bool { return overlaps(job.Inputs, line) })
		if mayRead && !slices.Contains(needed, each.job) {
			needed = append(slices.Clip(needed), each.job)
		}
	}
	return needed
}

// writesWithin is false only for a package's generator that keeps to packages other than dirs.
func (each generator) writesWithin(packages *config.Packages, dirs []string) bool {
	if packages == nil || each.job.Packages == nil {
		return true
	}
	return slices.ContainsFunc(pattern.Compile(each.ignored).Roots(), func(root string) bool {
		owner := packages.Owner(path.Join(root, "any"))
		return !packages.Has(owner) || slices.Contains(dirs, owner)
	})
}

// overlaps reports whether inputs could select a file that a pattern does. It
// goes by a made-up file of each side, since the real ones may not be there yet.
func overlaps(inputs []string, line string) bool {
	selects := func(list []string, other string) bool {
		sample := sampleOf(other)
		return pattern.Compile(list).Matches(sample) || pattern.Compile(list).Matches(sample+"/x")
	}
	isFolder := strings.HasSuffix(line, "/") || strings.HasSuffix(line, "/**")
	return selects(inputs, line) || slices.ContainsFunc(inputs, func(input string) bool {
		// A pattern such as *.go selects files in any folder.
		return selects([]string{line}, input) || isFolder && strings.HasPrefix(input, "*")
	})
}

// sampleOf makes up a path that a pattern matches.
func sampleOf(line string) string {
	return strings.NewReplacer("**", "x", "*", "x", "?", "x").Replace(strings.Trim(line, "/"))
}

// ignoresSample goes by the tree's own .gitignore files, so that a commit gets the same answer as its checkout.
func (s *Snapshot) ignoresSample(line string) bool {
	for dir, rest := "", sampleOf(line); rest != ""; {
		if _, found := s.Tree.Find(dir + ".gitignore"); found {
			content, _ := s.Files(dir + ".gitignore")
			if list := pattern.CompileGitignore(string(content)); list.Matches(rest) || list.Matches(rest+"/x") {
				return true
			}
		}
		name, below, _ := strings.Cut(rest, "/")
		dir, rest = dir+name+"/", below
	}
	return false
}
