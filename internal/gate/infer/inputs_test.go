package infer

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

func TestADigestDependsOnTheSelectedFilesAlone(t *testing.T) {
	random, tree := rand.New(rand.NewPCG(1, 0)), &snapshot.Tree{}
	for i := range 2000 {
		tree.Files = append(tree.Files, snapshot.File{Path: fmt.Sprintf("d%d/d%d%c%03d", i/700, i/90%8, "./"[i/45%2], i%90)})
	}
	slices.SortFunc(tree.Files, func(a, b snapshot.File) int { return strings.Compare(a.Path, b.Path) })
	shared, set, seen := newInputs(tree, nil), pattern.NewSet(len(tree.Files)), map[string]bool{}
	for _, added := range random.Perm(len(tree.Files))[:500] {
		set.Insert(added)
		alone := &snapshot.Tree{}
		for i := range set.All() {
			alone.Files = append(alone.Files, tree.Files[i])
		}
		sum := shared.digest(set)
		if seen[sum] || sum != newInputs(alone, nil).digest(pattern.FullSet(len(alone.Files))) {
			t.Fatalf("wrong digest after adding %s", tree.Files[added].Path)
		}
		seen[sum] = true
	}
}
