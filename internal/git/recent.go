package git

import (
	"context"
	"runtime"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
)

// RecentChanges lists the paths that each of the latest commits changed, along
// the first parents. A commit with no parent here, as in a shallow clone, is left out.
func (r *Repo) RecentChanges(ctx context.Context, commit ID, most int) (changes [][]string, err error) {
	listed, err := r.read(ctx, "rev-list", "--first-parent", "--max-count="+strconv.Itoa(most+1), string(commit), "--")
	if err != nil {
		return nil, err
	}
	commits := strings.Fields(listed)
	changes = make([][]string, max(len(commits)-1, 0))
	return changes, parallel.Each(len(changes), runtime.GOMAXPROCS(0), func(i int) error {
		changed, err := r.Diff(ctx, ID(commits[i+1]), ID(commits[i]))
		changes[i] = Paths(changed)
		return err
	})
}
