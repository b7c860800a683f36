package git_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gittest"
)

func TestCommitsThatAreApartMergeAsTheyAre(t *testing.T) {
	r, random := gittest.New(t), rand.New(rand.NewPCG(1, 1))
	files := []string{"top", "a/one", "a/two", "b/one", "b/deep/two"}
	for _, name := range files {
		r.Write(name, strings.Repeat(name+"\n", 20))
	}
	base := r.Commit("Base")
	edits := []func(n int){
		func(n int) { r.Write(files[random.IntN(len(files))], fmt.Sprint(n)) },
		func(n int) { r.Write([]string{"a/new", "b/deep/new", "c", "c/new"}[random.IntN(4)], fmt.Sprint(n)) },
		func(int) { r.Check(os.Remove(r.Path(files[random.IntN(len(files))]))) },
		func(int) { r.Git("mv", []string{"a", "b/deep", "top"}[random.IntN(3)], "c") },
	}
	var commits []git.ID
	for n := range 24 {
		r.Git("checkout", "--quiet", "--detach", string(base))
		edits[n%len(edits)](n)
		commits = append(commits, r.Commit(fmt.Sprint(n)))
	}
	repo, apart := r.Open(), 0
	for _, trunk := range commits {
		graph, err := repo.Graph(t.Context(), trunk, commits, nil)
		r.Check(err)
		standings := map[git.ID]*git.Standing{}
		for _, commit := range commits {
			standings[commit] = graph.Standing(commit)
		}
		r.Check(repo.FillChanged(t.Context(), trunk, standings))
		var pairs []git.Pair
		for _, commit := range commits {
			if standings[commit].IsApart {
				pairs = append(pairs, git.Pair{Ours: trunk, Theirs: commit})
			}
		}
		trials, err := repo.TryMerges(t.Context(), pairs...)
		r.Check(err)
		var trees []git.ID
		for _, trial := range trials {
			trees = append(trees, trial.Tree)
		}
		changed, err := repo.PathsChangedIn(t.Context(), git.ID(r.Git("rev-parse", string(trunk)+"^{tree}")), trees)
		r.Check(err)
		for i, pair := range pairs {
			if own := standings[pair.Theirs].Changed; len(trials[i].Conflicts) > 0 || !slices.Equal(changed[i], own) {
				t.Errorf("%v is called apart, but its merge changes %v, with the conflicts %v", own, changed[i], trials[i].Conflicts)
			}
		}
		apart += len(pairs)
	}
	if apart < len(commits)*len(commits)/4 {
		t.Errorf("only %d pairs are apart", apart)
	}
}
