package gate

import (
	"cmp"
	"slices"

	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

// unfixedFiles lists the files that a per_file fixer was handed and left as they
// were. They have passed, even if it changed others.
func unfixedFiles(before, after *plan.Node, changed []string) []snapshot.File {
	if !before.RemembersFiles() || before.Parts.WithoutFiles() != after.Parts.WithoutFiles() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(before.Invocation.Handed), func(file snapshot.File) bool {
		_, isChanged := slices.BinarySearch(changed, file.Path)
		return isChanged
	})
}

// storeFilePasses adds the files that a per_file job has passed to those that had before.
func storeFilePasses(outcomes *Outcomes, verdict Verdict, o *Outcome, store cache.Local) {
	node, passed := o.Node, o.Node.Invocation.Handed
	for groupKey := range node.FilePasses {
		_ = store.Touch(groupKey)
	}
	if !node.RemembersFiles() || !o.Ran() || !o.Result.Passed() {
		return
	}
	if at := slices.IndexFunc(outcomes.fixes, func(f fix) bool { return f.job == node.Job }); at >= 0 {
		passed = outcomes.fixes[at].unfixed
	} else if !verdict.KeyHeld[node.Job.ID] {
		return
	}
	for groupKey, group := range node.Parts.GroupFiles(passed) {
		_ = store.Put(cache.Pass{
			Key: groupKey, Job: node.Job.Name(), Local: verdict.Local[node.Job.ID], BuiltOn: o.builtOn, Files: group.AddTo(node.FilePasses[groupKey].Files),
		})
	}
}

// forget removes a red job's pass. Under --rerun, a per_file job may have failed on a file that had passed.
func forget(node *plan.Node, request Request, store cache.Local, holdsHere func(cache.Pass) bool) error {
	err := store.Forget(node.Key, holdsHere)
	if request.Rerun && node.Job.PerFile {
		for groupKey := range node.Parts.GroupFiles(node.Invocation.Handed) {
			err = cmp.Or(err, store.Forget(groupKey, holdsHere))
		}
	}
	return err
}
