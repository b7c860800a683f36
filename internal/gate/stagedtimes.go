package gate

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/gate/command"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// keepBuildsApart is for tools that go by the times of files. The copy shares their
// undeclared products with the worktree, and neither may take the other's for up to date.
// Call it before s's copy at root is scanned, and end once the jobs are over.
func keepBuildsApart(s *plan.Snapshot, nodes []*plan.Node, root string) (end func()) {
	goesByTime := func(node *plan.Node) bool {
		return slices.ContainsFunc(s.Keys.Use(node.Job).Programs, func(program command.Program) bool {
			return slices.Contains([]string{"make", "gmake", "ninja"}, program.Name)
		})
	}
	if len(s.Staging.Unstaged) == 0 || !slices.ContainsFunc(nodes, goesByTime) {
		return func() {}
	}
	for _, path := range s.Staging.Unstaged {
		if path = filepath.Join(root, path); digests.Lstat(path).IsFile() {
			_ = os.Chtimes(path, time.Time{}, time.Now())
		}
	}
	before := s.Local.Listing()
	return func() { s.Local.Outdate(before) }
}
