package plan

import (
	"errors"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// Outputs returns nil for a job that declares none, and for any job of a commit,
// which has no folder to hold them. It may be called from any goroutine.
func (s *Snapshot) Outputs(job *config.Job) *outputs.Set { return s.outputSets()[job.ID] }

func (s *Snapshot) declareOutputs() func() map[config.JobID]*outputs.Set {
	return sync.OnceValue(func() map[config.JobID]*outputs.Set {
		if s.isCommit {
			return nil
		}
		sets, buildsIn := map[config.JobID]*outputs.Set{}, map[string]int{}
		for _, job := range s.Config.Jobs {
			if len(job.Outputs) > 0 {
				buildsIn[path.Clean(job.Dir)]++
			}
		}
		repo := s.Project.Repo
		for _, job := range s.Config.Jobs {
			declared := outputs.Declaration{
				Root: repo.Root, Job: job.Name(), Patterns: job.OutputPatterns(), MayBeTracked: job.Kind == config.Generator,
				NewIgnorer: func() outputs.Ignorer { return s.Tree.Ignorer() },
				IsApart:    func(dir string) bool { return job.Packages != nil && job.Packages.IsNested(dir+"/any", job.ID.Package) },
			}
			// With these notes out of step with its outputs, tsc would leave files unbuilt.
			if dir := path.Clean(job.Dir); len(job.Outputs) > 0 && buildsIn[dir] == 1 {
				declared.Notes = []string{strings.TrimSuffix(pattern.Literal(dir), "/.") + "/*.tsbuildinfo"}
			}
			if len(declared.Patterns) > 0 {
				sets[job.ID] = outputs.New(declared, blobs.Open(repo.Admin, s.Config.Gate.StoreLimit), s.filesAdmin())
			}
		}
		return sets
	})
}

// loadOutputs reads side by side the lists that checkOutputs would read one after another.
func (s *Snapshot) loadOutputs(jobs []*config.Job) {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(job *config.Job) bool { return s.Outputs(job) == nil })
	_ = parallel.Each(len(jobs), runtime.GOMAXPROCS(0), func(i int) error {
		s.Outputs(jobs[i]).Load()
		return nil
	})
}

// checkOutputs says whether a replay would have files to put back, or why it could not.
func (s *Snapshot) checkOutputs(job *config.Job, manifest blobs.Digest, root string, looksForBlobs bool) (isInPlace bool, err error) {
	set := s.Outputs(job)
	switch {
	case set == nil:
		return true, nil
	case root != "" && root != set.Root:
		return false, errors.New("its stored outputs hold the path of another worktree")
	}
	return set.Check(manifest, s.Tree.Ignored, looksForBlobs)
}

// HasOutputsOf reports whether the worktree holds the outputs that a receipt's jobs made.
func (s *Snapshot) HasOutputsOf(r *receipt.Receipt) bool {
	recorded := r.ByName()
	s.loadOutputs(s.Config.GateJobs())
	return !slices.ContainsFunc(s.Config.Jobs, func(job *config.Job) bool {
		step := recorded[job.Name()]
		if !step.Outcome.Passed() {
			return false
		}
		isInPlace, _ := s.checkOutputs(job, step.Outputs, step.OutputsRoot, false)
		return !isInPlace
	})
}

// takeOutputs notes whether n would have to restore the outputs of a pass, or says why it could not.
func (p *Plan) takeOutputs(n *Node, pass cache.Pass) error {
	if err := p.Unrestored[n.Job.ID]; err != nil {
		return err
	}
	isInPlace, err := p.Snapshot.checkOutputs(n.Job, pass.Outputs, pass.OutputsRoot, p.DryRun)
	if p.DryRun && n.isOffered && errors.Is(err, outputs.ErrNotStored) {
		err = nil // A real run would have downloaded them.
	}
	n.Restores = err == nil && !isInPlace
	return err
}

// bringsFiles reports whether a replay leaves on disk all that a run would.
// `outputs = []` says that a job makes nothing.
func (n *Node) bringsFiles() bool {
	return n.Action == Replay && (n.Pass.Outputs != "" || n.Job.Outputs != nil && len(n.Job.Outputs) == 0)
}

// markWaiting finds the replays whose files a job that runs before them might
// spoil, and returns those that it had not found before.
func markWaiting(nodes []*Node) (found []*Node) {
	followsRun := map[*Node]bool{}
	for _, node := range nodes {
		followsRun[node] = slices.ContainsFunc(node.Deps, func(dep *Node) bool { return dep.Action == Run || followsRun[dep] })
		if followsRun[node] && node.bringsFiles() && !node.Waits {
			node.Waits, found = true, append(found, node)
		}
	}
	return found
}

// wouldIgnore reports whether Git may ignore what a pattern selects, though no such file is there yet.
func (s *Snapshot) wouldIgnore(line string) bool {
	example := path.Clean(strings.NewReplacer("*", "x", "?", "x").Replace("./" + line))
	return s.isCommit || filepath.IsLocal(example) && (s.Tree.Ignorer().Ignores(example, false) || s.Tree.Ignorer().Ignores(example+"/x", false))
}
