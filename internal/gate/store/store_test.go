package store

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/record/recordtest"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

func newStore(t *testing.T) (*Store, adminstate.Dirs) {
	admin := adminstate.Dirs{Worktree: t.TempDir(), Common: t.TempDir()}
	return Open(admin), admin
}

func passOn(state string) *Result {
	facts := fact.NewSet(fact.Fact{Kind: fact.File, Name: "\xff a", State: state})
	return &Result{Name: "test", Outcome: result.OK, At: time.Now().UTC(), Facts: facts, ID: IDOf(facts), Made: facts}
}

func put(t *testing.T, s *Store, r *Result) {
	t.Helper()
	if err := s.Put(t.Context(), r, r.HasFactsOf); err != nil {
		t.Fatal(err)
	}
}

func TestAResultComesBackWhole(t *testing.T) {
	s, admin := newStore(t)
	stored := passOn("1")
	stored.Passed = PassedOf([]snapshot.File{{Path: "a"}})
	put(t, s, stored)
	got := Open(admin).Of("test").Results[0]
	if got.Used = stored.Used; !reflect.DeepEqual(got, stored) {
		t.Errorf("got %+v, want %+v", got, stored)
	}
}

func TestResultsThatArePutTogetherAllArriveInOrder(t *testing.T) {
	s, admin := newStore(t)
	var all []Latest
	for i := range 30 {
		r := passOn(fmt.Sprint(i))
		r.Name = fmt.Sprint("job", i%10)
		all = append(all, Latest{r, r.HasFactsOf})
	}
	if err := errors.Join(s.PutAll(t.Context(), all)...); err != nil {
		t.Fatal(err)
	}
	for _, last := range all[20:] {
		if kept := Open(admin).Of(last.Name).Results; len(kept) != 3 || !kept[0].Is(last.Result) {
			t.Errorf("%s has %v", last.Name, kept)
		}
	}
}

func TestAPutKeepsWhatAnotherProcessHasStored(t *testing.T) {
	s, admin := newStore(t)
	put(t, s, passOn("first"))
	digests.Settle(time.Now().UnixNano())
	s.Reload("test")
	put(t, Open(admin), passOn("theirs"))
	put(t, s, passOn("ours"))
	if kept := Open(admin).Of("test").Results; len(kept) != 3 {
		t.Errorf("%d results are kept", len(kept))
	}
}

func TestTheResultsThatAreUsedStay(t *testing.T) {
	s, _ := newStore(t)
	used := passOn("used")
	put(t, s, used)
	for i := range 2 * mostResults {
		put(t, s, passOn(fmt.Sprint(i)))
		if err := s.Touch(t.Context(), used); err != nil {
			t.Fatal(err)
		}
	}
	if kept := s.Reload("test").Results; len(kept) != mostResults || !slices.ContainsFunc(kept, used.Is) {
		t.Errorf("%d are kept, and the one in use: %t", len(kept), slices.ContainsFunc(kept, used.Is))
	}
}

func TestADamagedEntryIsAMissOrWhole(t *testing.T) {
	s, _ := newStore(t)
	stored := passOn("1")
	put(t, s, stored)
	path := s.shards.Path(nameOf("test"))
	content, err := os.ReadFile(path)
	for i := range content {
		damaged := slices.Clone(content)
		damaged[i] ^= 1
		if err = errors.Join(err, os.WriteFile(path, damaged, 0o600)); err != nil {
			t.Fatal(err)
		}
		for _, r := range s.Reload("test").Passes() {
			if !r.Facts.Equal(stored.Facts) || r.ID != stored.ID {
				t.Fatalf("with byte %d changed, the pass is %+v", i, r)
			}
		}
	}
}

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[History](t, "state/job-history.json", "parts", "tree", "trees")
}
