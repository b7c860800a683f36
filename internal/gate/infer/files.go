package infer

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/placeholder"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// hasDefaultInputs is false for a job that says what it reads. A scope says so by its paths.
func hasDefaultInputs(job *config.Job) bool { return job.Inputs == nil && job.Kind != config.ScopeGate }

func (in *Inferrer) files(node *graph.Node, j *Job) []fact.Fact {
	job := node.Job
	inputs := in.Inputs.declared(job) + in.Inputs.ofPackages(job, node.Unbuilt)
	if implied := in.implied(job, j.Use); len(implied) > 0 {
		inputs += in.Inputs.digestPaths(implied)
	}
	var facts []fact.Fact
	if inputs != "" {
		facts = append(facts, fact.Fact{Kind: fact.Files, Name: DeclaredInputs, State: digests.Of([]byte(inputs))})
	}
	if job.Standard != nil && job.Standard.Per.Unit != "" {
		j.Invocation.Files = in.Inputs.Select(job.Standard.Per.Paths)
		facts = append(facts, fact.Fact{Kind: fact.Files, Name: Counted, State: digestFiles(j.Invocation.Files)})
	}
	if job.Files == nil {
		j.MatchesNothing = job.Inputs != nil && in.Inputs.MatchNothing(job.Inputs)
		return facts
	}
	j.Invocation.Handed, j.HasNoFiles = in.fileArgs(job)
	if job.PerFile || slices.ContainsFunc(job.Run, placeholder.Files.IsIn) {
		facts = append(facts, fact.Fact{Kind: fact.Files, Name: FileArgs, State: digestFiles(j.Invocation.Handed)})
	}
	return facts
}

// implied lists the files that are a job's inputs whatever `inputs` says: its
// scripts, its stacks' manifests, and the targets of the symlinks among what it names.
func (in *Inferrer) implied(job *config.Job, use *toolchain.Use) []string {
	named := *job
	named.Inputs = append([]string{}, job.Inputs...)
	targets, _ := in.Inputs.linkTargets(&named, use.Inputs)
	return slices.Concat(use.Inputs, targets)
}

// Implied lists the files that are a job's inputs whatever `inputs` says.
func (in *Inferrer) Implied(node *graph.Node) []string { return in.implied(node.Job, in.Job(node).Use) }

// Files returns the state of one of a job's sets of files.
func (in *Inferrer) Files(node *graph.Node, name string) string {
	switch name {
	case DefaultInputs:
		return in.defaultInputs(node)
	case AllFiles:
		return in.Inputs.Below(".")
	case Attributes:
		return in.attributes()
	case Untracked:
		untracked := slices.DeleteFunc(slices.Clone(in.source.Tree.Dirty), func(path string) bool {
			file, found := in.source.Tree.Find(path)
			return !found || file.Indexed
		})
		return digests.Of([]byte(strings.Join(in.Among(node, untracked), "\x00")))
	}
	found, _ := in.Job(node).Facts.Find(fact.Files, name)
	return found.State
}

func (in *Inferrer) digestAttributes() string {
	var names []string
	for i := range in.source.Tree.Files {
		if name := in.source.Tree.Files[i].Path; strings.HasSuffix(name, Attributes) {
			names = append(names, name)
		}
	}
	return in.Inputs.digestPaths(names)
}

func (in *Inferrer) defaultInputs(node *graph.Node) string {
	job := node.Job
	if !hasDefaultInputs(job) {
		return fact.Absent
	}
	sum := in.Inputs.byDefault(job) + in.Inputs.ofPackages(job, node.OtherPackages)
	if targets, _ := in.Inputs.linkTargets(job, nil); len(targets) > 0 {
		sum += in.Inputs.digestPaths(targets)
	}
	return digests.Of([]byte(sum))
}

// Among picks the sorted paths that are a job's inputs: declared, implied or by default. They need not exist.
func (in *Inferrer) Among(node *graph.Node, paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	others := slices.Sorted(slices.Values(slices.Concat(node.OtherPackages, node.Unbuilt)))
	targets, _ := in.Inputs.linkTargets(node.Job, nil)
	declared, implied := in.Inputs.Among(node.Job, paths, others...), sortedSet(append(in.Implied(node), targets...))
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, isDeclared := slices.BinarySearch(declared, path)
		_, isImplied := slices.BinarySearch(implied, path)
		return !isDeclared && !isImplied
	})
}

// fileArgs returns the files that a job is handed, and whether it has nothing to do.
func (in *Inferrer) fileArgs(job *config.Job) (files []snapshot.File, isIdle bool) {
	if in.source.FileFilter == nil {
		files = regularFiles(job, in.Inputs.Select(job.Files))
		return files, len(files) == 0
	}
	hasDeletion := false
	for _, path := range pattern.Compile(job.Files).Filter(in.source.FileFilter) {
		file, found := in.source.Tree.Find(path)
		files = append(files, file)
		if !found && !isOfOtherPackage(job, path) {
			hasDeletion = true
		}
	}
	if !hasDeletion || job.PerFile {
		files = regularFiles(job, files)
		return files, len(files) == 0
	}
	// Any of the files that stay may have used the one that is gone. A fixer is never handed more than was changed.
	if job.Stage != config.Fix {
		files = in.Inputs.Select(job.Files)
	}
	files = regularFiles(job, files)
	return files, len(files) == 0 && slices.ContainsFunc(job.Run, placeholder.Files.IsIn)
}

// regularFiles leaves out symlinks, which a fixer would write through, and submodules, which have a gate of their own.
func regularFiles(job *config.Job, files []snapshot.File) []snapshot.File {
	return slices.DeleteFunc(files, func(file snapshot.File) bool {
		return !file.Mode.IsFile() || isOfOtherPackage(job, file.Path)
	})
}

func isOfOtherPackage(job *config.Job, path string) bool {
	return job.Packages != nil && job.Packages.IsNested(path, job.ID.Package)
}

func digestFiles(files []snapshot.File) string {
	var listed []byte
	for i := range files {
		listed = files[i].AppendTo(listed)
	}
	return digests.Of(listed)
}
