package plan

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/workspace"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Staging is how the worktree stands to a snapshot of its index.
type Staging struct {
	// Home is the worktree, and Disk its scan.
	Home *project.Project
	Disk *snapshot.Tree
	// Unstaged has the paths at which the disk differs from the index, untracked ones too.
	Unstaged []string
	// isFocused says that Disk left out the folders that no job reads.
	isFocused bool
}

// ScanStaged takes the snapshot of what p is about to commit. If the goal has
// only per_file jobs to run, it looks at no more of the disk than they read.
func ScanStaged(ctx context.Context, p *project.Project, goal Goal) (s *Snapshot, err error) {
	s = newSnapshot(ctx, p, p.StagedFiles(ctx))
	s.Install, s.Among = install.Read(p.Repo.Admin), append([]string{}, p.Staged.Dirty...)
	if p.Config.HasEach() {
		if s.Config, err = p.Config.Expand(workspace.NewFiles(p.Staged.Paths(), s.Files)); err != nil {
			return nil, err
		}
	}
	targets, err := goal.Targets(s.Config)
	if err != nil {
		return nil, err
	}
	jobs := slices.DeleteFunc(goal.WithDependencies(s.Config, targets), func(job *config.Job) bool {
		return job.Files != nil && !slices.ContainsFunc(s.Among, pattern.Compile(job.Files).Matches)
	})
	for focus := s.focusOf(jobs); ; {
		if s, err = s.scanDisk(ctx, focus); err != nil || focus == nil || !s.widen(focus, jobs) {
			return s, err
		}
	}
}

func (s *Snapshot) scanDisk(ctx context.Context, focus snapshot.Focus) (*Snapshot, error) {
	disk, err := s.Project.Staged.ScanDisk(ctx, snapshot.Options{NamesOnly: true, Focus: focus})
	if err != nil {
		return nil, err
	}
	tree, unstaged := disk.AsStaged()
	staged := *s
	staged.Staging = &Staging{Home: s.Project, Disk: disk, Unstaged: unstaged, isFocused: focus != nil}
	return staged.WithTree(tree), nil
}

// focusOf is the folders of the jobs' files and inputs, or nil if a job may read anything.
func (s *Snapshot) focusOf(jobs []*config.Job) snapshot.Focus {
	focus := snapshot.Focus{}
	for _, job := range jobs {
		// Needs may bring the files of other packages into the key.
		if !job.PerFile || job.Packages != nil && len(job.Needs) > 0 {
			return nil
		}
		for _, path := range pattern.Compile(job.Files).Filter(s.Among) {
			focus.AddFile(path)
		}
		for _, dir := range append(pattern.Compile(job.Inputs).Roots(), job.Dir) {
			focus.AddFile("./" + dir + "/any")
		}
	}
	return focus
}

// widen adds the folders of the tracked files that the keys have turned out to hold.
func (s *Snapshot) widen(focus snapshot.Focus, jobs []*config.Job) (isWider bool) {
	for _, job := range jobs {
		for _, path := range s.Keys.Implied(job) {
			isWider = focus.AddFile(path) || isWider
		}
		if len(job.Inputs) == 0 {
			continue
		}
		for _, file := range s.Keys.Inputs.Select(job.Inputs) {
			isWider = focus.AddFile(file.Path) || isWider
		}
	}
	return isWider
}

// OnDisk returns the plan for the worktree's own files, if the jobs would do
// with those just what they would with the index. Otherwise it returns nil.
func (p *Plan) OnDisk(ctx context.Context, stagesFixes bool) (*Plan, error) {
	s, onDisk := *p.Snapshot, p
	differs := len(s.Staging.Unstaged) > 0
	for _, node := range p.Nodes {
		// An edit that was saved meanwhile would be staged as the fixer's work.
		if stagesFixes && node.Job.Stage == config.Fix && node.Action == Run && !node.HasNoFiles() {
			return nil, nil
		}
		// Such a job may ask Git what is staged, and such a fixer or build may rewrite any file.
		mayReadAll := !node.Job.PerFile && !node.HasNoFiles()
		if mayReadAll && (!s.Project.Repo.HasOwnIndex() || node.Job.Stage.Compare(config.Build) <= 0 && (differs || stagesFixes)) {
			return nil, nil
		}
	}
	if s.Files = detect.OnDisk(s.Project.Repo.Root); !differs {
		inPlace := *p
		inPlace.Snapshot = &s
		return &inPlace, nil
	}
	onDisk, err := Make(ctx, s.WithTree(s.Staging.Disk), p.Options)
	if err != nil {
		return nil, err
	}
	for _, node := range p.Nodes {
		if there := onDisk.Node(node.Job.ID); there.Key != node.Key && (!node.HasNoFiles() || !there.HasNoFiles()) {
			return nil, nil
		}
	}
	return onDisk, nil
}

// WithWholeDisk returns a staged snapshot whose Disk leaves nothing out.
func (s *Snapshot) WithWholeDisk(ctx context.Context) (*Snapshot, error) {
	if !s.Staging.isFocused {
		return s, nil
	}
	return s.scanDisk(ctx, nil)
}

// InCopy returns a staged snapshot for a copy of the index. Installs and local files stay the worktree's.
func (s *Snapshot) InCopy(ctx context.Context, copied *git.Copy) (*Snapshot, error) {
	tree, err := snapshot.ScanWith(ctx, copied.Repo, snapshot.Options{NamesOnly: true})
	if err != nil {
		return nil, err
	}
	there := *s
	there.Project, there.Files = s.Project.In(copied), detect.OnDisk(copied.Root)
	return there.WithTree(tree), nil
}

// IsInCopy reports whether jobs run in a copy of the index.
func (s *Snapshot) IsInCopy() bool { return s.Staging != nil && s.Staging.Home != s.Project }

// maySeeUnstaged reports whether a job in a copy could reach an unstaged edit,
// through an install that leads back to the worktree's own packages.
func (s *Snapshot) maySeeUnstaged(job *config.Job) bool {
	if !s.IsInCopy() || job.PerFile {
		return false
	}
	return slices.ContainsFunc(s.Keys.Use(job).Stacks, func(stack detect.Stack) bool { return stack.Name == detect.Node || stack.Name == detect.Python }) &&
		len(s.Staging.Unstaged) > 0
}

// fixable leaves out the changes that no fixer can have made: under a focus, all
// jobs are per_file, so a file that they were not handed is somebody's edit.
func (s *Snapshot) fixable(changed []string) []string {
	if s.Staging != nil && s.Staging.isFocused {
		return nil
	}
	return changed
}

// filesAdmin is where the notes on the files that jobs write go. A copy has its own files, and so its own notes.
func (s *Snapshot) filesAdmin() adminstate.Dirs {
	admin := s.Project.Repo.Admin
	if s.IsInCopy() {
		admin.Worktree = filepath.Dir(s.Project.Repo.IndexPath())
	}
	return admin
}
