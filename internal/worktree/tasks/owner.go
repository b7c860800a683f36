package tasks

import (
	"slices"

	"github.com/git-discern/git-discern/internal/git"
)

// A fate is what a landing does with a commit that the branch has and the trunk lacks.
type fate string

// The fates. Only the first two land.
const (
	own     fate = "own"
	carried fate = "carried"
	// landed commits have reached the trunk under other names.
	landed fate = "landed"
	// withdrawn commits were amended, rebased, dropped or undone where they were made.
	withdrawn fate = "withdrawn"
	// unclear commits were left by the branch that made them, which may have meant to hand them over.
	unclear fate = "unclear"
)

func (f fate) lands() bool { return f == own || f == carried }

// A verdict is the fate of one commit.
type verdict struct {
	fate fate
	// from names the branch that the commit came from. It is empty for the task's own, landed or not.
	from string
	// via is the branch that it was taken in from, if that is still known.
	via *branch
	// of is the task that a carried commit belongs to.
	of *Work
}

// A claim says that a commit and those below it came from another branch.
type claim struct {
	name   string
	commit git.ID
	// branch is nil for one that has ended, and fate is then what it left.
	branch *branch
	fate   fate
	// isRecorded says that the task was started or updated from it. Otherwise only Git's logs tell of it.
	isRecorded bool
}

func (c claim) holds(commit git.ID) bool { return c.branch != nil && c.branch.unlanded[commit] }

// judgeCommits decides whose each commit is. A commit is the task's own unless
// the task's record or Git's logs say that it, or one above it, came from elsewhere.
func (w *Work) judgeCommits() map[git.ID]verdict {
	if w.verdicts != nil {
		return w.verdicts
	}
	// Two tasks that have merged each other find this one as far as it has come.
	w.verdicts = make(map[git.ID]verdict, w.Standing.Ahead)
	recorded, inherited := w.recordedClaims(), map[git.ID][]claim{}
	adopted, _ := w.in.graph.Cut(w.record.Adopted, w.in.graph.IsUnlanded)
	for _, commit := range slices.Backward(w.in.graph.InOrder(w.Standing.Unlanded)) {
		v := verdict{fate: own}
		if !w.branch.made[commit] {
			claims := slices.Concat(recorded[commit], w.loggedClaims(commit, inherited[commit]))
			if best, found := bestClaim(commit, claims, inherited[commit]); found {
				v = w.follow(best, commit)
				for _, parent := range w.in.graph.Parents(commit) {
					inherited[parent] = append(inherited[parent], best)
				}
			}
		}
		v = w.afterLandings(commit, v)
		if isLeft := v.fate == withdrawn || v.fate == unclear; isLeft && adopted[commit] {
			v = verdict{fate: own}
		}
		w.verdicts[commit] = v
	}
	return w.verdicts
}

func (w *Work) recordedClaims() map[git.ID][]claim {
	claims := map[git.ID][]claim{}
	add := func(c claim) {
		c.isRecorded = true
		claims[c.commit] = append(claims[c.commit], c)
	}
	for _, end := range w.record.Ended {
		for _, commit := range end.Commits {
			add(claim{name: end.Branch, commit: commit, fate: end.Fate})
		}
	}
	for _, commit := range w.record.Commits {
		if w.parent != nil {
			add(claim{name: shortName(w.parent.ref), commit: commit, branch: w.parent})
		} else {
			add(claim{name: w.record.Branch, commit: commit, fate: withdrawn})
		}
	}
	for _, source := range w.record.Sources {
		if from := w.in.branches[source.Ref]; from != nil {
			add(claim{name: shortName(source.Ref), commit: source.Commit, branch: from})
		}
	}
	return claims
}

// loggedClaims are those of the branches on which the commit was made.
func (w *Work) loggedClaims(commit git.ID, above []claim) (claims []claim) {
	isRecorded := slices.ContainsFunc(above, func(c claim) bool { return c.isRecorded })
	for _, ref := range w.in.makers[commit] {
		if maker := w.in.branches[ref]; maker != nil {
			claims = append(claims, claim{name: shortName(ref), commit: commit, branch: maker, isRecorded: isRecorded})
		}
	}
	return claims
}

// bestClaim prefers a branch that still has the commit, and otherwise the claim that names it.
func bestClaim(commit git.ID, direct, inherited []claim) (_ claim, found bool) {
	for _, c := range slices.Concat(inherited, direct) {
		if c.holds(commit) && c.branch.work != nil {
			return c, true
		}
	}
	all := slices.Concat(direct, inherited)
	if len(all) == 0 {
		return claim{}, false
	}
	holder := slices.IndexFunc(all, func(c claim) bool { return c.holds(commit) })
	return all[max(holder, 0)], true
}

// follow asks the branch that a commit came from what has become of it.
func (w *Work) follow(c claim, commit git.ID) verdict {
	v := verdict{fate: c.fate, from: c.name, via: c.branch}
	switch {
	case c.branch == nil:
	case c.branch == w.branch:
		return verdict{fate: own}
	case w.Path == "" && c.branch.tip == w.Commit:
		return verdict{fate: own} // It is only another name for that branch.
	case c.holds(commit):
		return takeOver(c.branch, commit, v)
	case w.in.hasReplaced(c.branch, c.commit):
		v.fate = withdrawn
	case c.isRecorded || c.branch.work != nil:
		v.fate = unclear
	default:
		// That is how plain Git moves commits that were made on the wrong branch.
		return verdict{fate: own}
	}
	return v
}

// takeOver is the verdict on a commit that another branch has too. What
// lands of a branch that is no task lands with this one.
func takeOver(other *branch, commit git.ID, v verdict) verdict {
	task := other.work
	if task == nil {
		v.fate = own
		return v
	}
	switch theirs := task.judgeCommits()[commit]; {
	case theirs.fate != own && theirs.from != "":
		v.fate, v.from, v.of = theirs.fate, theirs.from, theirs.of
	case task.UndoneBy != "":
		v.fate = withdrawn
	default:
		v.fate, v.of = carried, task
	}
	return v
}

// hasReplaced reports whether a branch that no longer has a commit has its new form.
func (s *comparison) hasReplaced(b *branch, commit git.ID) bool {
	if b.tip == "" {
		return false
	}
	if b.log.OnlyRewrote(commit) {
		return true
	}
	// A squash by hand begins with a reset, and ends in the same content.
	return s.treeOf(commit) != "" && s.treeOf(commit) == s.treeOf(b.tip)
}

// afterLandings corrects a verdict by what has landed.
func (w *Work) afterLandings(commit git.ID, v verdict) verdict {
	undone := w.in.undone[commit]
	switch {
	case v.of == w:
		return w.afterLandings(commit, verdict{fate: own})
	case w.in.taken[commit] != nil:
		v.fate, v.of = landed, nil
	case undone == nil || w.branch.made[commit]:
	case undone.isSeen && v.fate == withdrawn:
	case undone.isSeen && v.from != "":
		// The trunk took these changes back, or only happened to have them for a while.
		v.fate, v.of = unclear, nil
	case undone.isSeen || v.fate == carried:
	case v.from != "" || !w.owns(undone):
		v.fate, v.from = withdrawn, undone.branch
	}
	return v
}

// Adopt makes the commits that are left out the task's own, and returns them. RecordAdoption makes that last.
func (w *Work) Adopt() (adopted []git.ID) {
	for _, left := range w.LeftOut {
		adopted = append(adopted, left.Commits...)
	}
	w.record.Adopted = append(w.record.Adopted, w.in.graph.Newest(adopted)...)
	w.in.settle()
	return adopted
}
