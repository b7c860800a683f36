package trunk

import (
	"testing"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gitobj"
	"github.com/git-discern/git-discern/internal/git/gittest"
)

func TestFind(t *testing.T) {
	origin := gittest.New(t, "--initial-branch=master")
	first := origin.Commit("First")
	expect := func(r gittest.Repo, configured, tipName string, tip git.ID) {
		t.Helper()
		repo := r.Open()
		if found, err := Find(t.Context(), repo, gitobj.New(repo), configured); err != nil || found.TipName() != tipName || found.Tip != tip {
			t.Errorf("got %+v, %v; want %s at %q", found, err, tipName, tip)
		}
	}
	expect(origin, "", "master", first)
	origin.Git("branch", "main")
	expect(origin, "", "main", first)
	expect(origin, "absent", "absent", "")

	origin.Git("switch", "--quiet", "--create", "develop")
	origin.Git("clone", "--quiet", ".", "../clone")
	clone := origin.At("../clone")
	expect(clone, "", "develop", first)
	expect(clone, "main", "origin/main", first)

	ahead := origin.Commit("Ahead")
	clone.Git("fetch", "--quiet")
	expect(clone, "", "origin/develop", ahead)
	diverged := clone.Commit("Diverged")
	expect(clone, "", "develop", diverged)

	t.Setenv(Variable, "master")
	expect(clone, "main", "origin/master", first)
}
