package tasks

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/git"
)

// mostFormerTips counts the latest of the commits that a branch has amended or rebased away, which may have landed.
const mostFormerTips = 20

// A comparison is the work that was asked about, all that it builds on, and their history.
type comparison struct {
	*Fleet
	// graph is nil if there is no trunk, or no commit to compare.
	graph *git.Graph
	asked []*Work
	// treeOf returns "" for a commit that is gone.
	treeOf func(git.ID) git.ID
	// all has the relatives too. tasks leaves out the trunk, and what shares no history with it.
	all, tasks []*Work
	branches   map[string]*branch
	// logs are those of all local branches, and makers names the branches on which each commit was made.
	// Both are read only once a task holds a commit that it did not make.
	logs   map[string]git.Reflog
	makers map[git.ID][]string

	// landings are in the order of what last happened to them. taken has the landing that stands
	// for each commit, and undone the one that was taken back.
	landings      []*landing
	taken, undone map[git.ID]*landing
}

// A branch is a ref that commits came from.
type branch struct {
	ref string
	// tip is empty if the ref is gone.
	tip git.ID
	log git.Reflog
	// made are the commits that its log says were made on it.
	made git.Set
	// work is set for a task: a branch that has a worktree, is a task's parent, or was asked about.
	work *Work
	// unlanded has the commits of tip that the trunk lacks.
	unlanded git.Set
}

func shortName(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, git.BranchRefs), git.RemoteRefs)
}

// compare reads the history of the worktrees, and of every branch that they have commits from.
func (f *Fleet) compare(ctx context.Context, trunk git.ID, worktrees []git.Worktree) (*comparison, error) {
	s := &comparison{Fleet: f, branches: map[string]*branch{}}
	trees := map[git.ID]git.ID{"": ""}
	var reading sync.Mutex
	s.treeOf = func(commit git.ID) git.ID {
		reading.Lock()
		defer reading.Unlock()
		if _, isKnown := trees[commit]; !isKnown {
			described, _ := f.Project.Objects.Commit(ctx, commit)
			trees[commit] = described.Tree
		}
		return trees[commit]
	}
	for _, w := range worktrees {
		s.asked = append(s.asked, s.addWork(ctx, w))
	}
	for known := -1; trunk != "" && known != len(s.branches); {
		if err := s.addRecorded(ctx); err != nil {
			return nil, err
		}
		known = len(s.branches)
		if err := s.readGraph(ctx, trunk); err != nil || s.graph == nil {
			return s, err
		}
		if err := s.addMakers(ctx); err != nil {
			return nil, err
		}
	}
	if s.graph != nil {
		s.readLandings()
	}
	return s, nil
}

func (s *comparison) addWork(ctx context.Context, w git.Worktree) *Work {
	work := &Work{Worktree: w, in: s, record: readRecord(w.Admin), branch: &branch{}}
	if w.Branch != "" {
		work.branch = s.addBranch(ctx, git.BranchRefs+w.Branch, w.Commit)
	}
	if work.branch.work == nil && w.Branch != s.Trunk.Name {
		work.branch.work = work
	}
	s.all = append(s.all, work)
	return work
}

func (s *comparison) addBranch(ctx context.Context, ref string, tip git.ID) *branch {
	if known := s.branches[ref]; known != nil {
		return known
	}
	b := &branch{ref: ref, tip: tip, made: git.Set{}}
	if s.logs != nil && strings.HasPrefix(ref, git.BranchRefs) {
		b.log = s.logs[ref]
	} else {
		b.log = s.Project.Repo.Reflog(ctx, ref)
	}
	for _, move := range b.log {
		if move.Makes() {
			b.made[move.To] = true
		}
	}
	s.branches[ref] = b
	return b
}

// findBranch reads a ref on the first call. One that a task's worktree has checked out joins the comparison.
func (s *comparison) findBranch(ctx context.Context, ref string) (*branch, error) {
	if known := s.branches[ref]; known != nil {
		return known, nil
	}
	for _, w := range s.All {
		if git.BranchRefs+w.Branch == ref && w.Branch != s.Trunk.Name {
			return s.addWork(ctx, w).branch, nil
		}
	}
	refs, err := s.Project.Objects.Refs(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.addBranch(ctx, ref, refs[ref].ID), nil
}

// addRecorded adds the parent of each work, and its parent in turn.
func (s *comparison) addRecorded(ctx context.Context) error {
	for i := 0; i < len(s.all); i++ {
		w := s.all[i]
		if w.parent != nil || !w.record.hasParent() {
			continue
		}
		parent, err := s.findParent(ctx, w.record)
		if err != nil {
			return err
		}
		if parent.work == nil && parent.tip != "" {
			// It has no worktree, or is being rebased in it.
			s.addWork(ctx, git.Worktree{Branch: shortName(parent.ref), Commit: parent.tip})
		}
		w.parent = parent
	}
	return nil
}

// findParent follows a branch that was renamed, since Git moves its log with it.
func (s *comparison) findParent(ctx context.Context, r *taskRecord) (*branch, error) {
	ref := git.BranchRefs + r.Branch
	named, err := s.findBranch(ctx, ref)
	if err != nil || slices.ContainsFunc(r.Commits, named.log.Has) {
		return named, err
	}
	s.readLogs(ctx)
	wasIt := func(move git.Move) bool { return move.FormerName == ref }
	for _, other := range slices.Sorted(maps.Keys(s.logs)) {
		if log := s.logs[other]; slices.ContainsFunc(log, wasIt) && slices.ContainsFunc(r.Commits, log.Has) {
			return s.findBranch(ctx, other)
		}
	}
	return named, nil
}

func (s *comparison) readLogs(ctx context.Context) {
	if s.logs != nil {
		return
	}
	s.logs, s.makers = s.Project.Repo.BranchLogs(ctx), map[git.ID][]string{}
	for _, ref := range slices.Sorted(maps.Keys(s.logs)) {
		for _, move := range s.logs[ref] {
			if move.Makes() {
				s.makers[move.To] = append(s.makers[move.To], ref)
			}
		}
	}
}

// addMakers adds the branches from which the tasks have commits that the trunk lacks.
func (s *comparison) addMakers(ctx context.Context) error {
	var refs []string
	for _, w := range s.tasks {
		for _, source := range w.record.Sources {
			if w.Standing.Unlanded[source.Commit] {
				refs = append(refs, source.Ref)
			}
		}
		for commit := range w.Standing.Unlanded {
			if !w.branch.made[commit] {
				s.readLogs(ctx)
				refs = append(refs, s.makers[commit]...)
			}
		}
	}
	slices.Sort(refs)
	for _, ref := range slices.Compact(refs) {
		if _, err := s.findBranch(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}

func (s *comparison) readGraph(ctx context.Context, trunk git.ID) (err error) {
	var tips, former []git.ID
	for _, w := range s.all {
		tips, former = append(tips, w.Commit), append(former, w.formerTips()...)
	}
	for _, b := range s.branches {
		tips = append(tips, b.tip)
	}
	if tips = slices.DeleteFunc(tips, git.ID.IsZero); len(tips) == 0 {
		return nil
	}
	if s.graph, err = s.Project.Repo.Graph(ctx, trunk, tips, former); err != nil {
		return err
	}
	for _, b := range s.branches {
		b.unlanded, _ = s.graph.Cut([]git.ID{b.tip}, s.graph.IsUnlanded)
	}
	s.tasks = nil
	for _, w := range s.all {
		if w.Commit != "" {
			w.Standing = *s.graph.Standing(w.Commit)
		}
		if w.Standing.HasSeveralBases {
			// A receipt names the one that Git prefers.
			if w.Standing.Base, err = s.Project.Repo.MergeBase(ctx, trunk, w.Commit); err != nil {
				return err
			}
		}
		if w.Standing.Base != "" && w.Branch != s.Trunk.Name {
			s.tasks = append(s.tasks, w)
		}
	}
	return nil
}

// formerTips are the commits from which the branch moved by other means than a new commit on top, the latest first.
func (w *Work) formerTips() (tips []git.ID) {
	if w.Branch == w.in.Trunk.Name {
		return nil
	}
	log := w.branch.log
	for i := 1; i < len(log) && len(tips) < mostFormerTips; i++ {
		if log[i].Makes() && log[i-1].Kind != git.Committed {
			tips = append(tips, log[i].To)
		}
	}
	return tips
}
