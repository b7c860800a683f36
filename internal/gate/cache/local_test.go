package cache

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

func put(t *testing.T, s Local, k key.Key, age time.Duration) {
	t.Helper()
	if err := s.Put(Pass{Key: k, Job: "test"}); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(s.path(k), time.Time{}, time.Now().Add(-age)); err != nil {
		t.Fatal(err)
	}
}

func TestAShardKeepsWhatWasUsedLast(t *testing.T) {
	s := Open(adminstate.Dirs{Common: t.TempDir()})
	nth := func(i int) key.Key { return key.Key(fmt.Sprintf("aa%04d", i)) }
	for i := range 2 * shardEntries {
		put(t, s, nth(i), time.Duration(1000-i)*time.Minute)
		if err := s.Touch(nth(0)); err != nil {
			t.Fatal(err)
		}
	}
	for i := range 2 * shardEntries {
		if _, found := s.get(nth(i)); found != (i == 0 || i > shardEntries) {
			t.Errorf("entry %d: found is %v", i, found)
		}
	}
}

func TestAnExpiredPassIsAMissAndGoes(t *testing.T) {
	s := Open(adminstate.Dirs{Common: t.TempDir()})
	put(t, s, "aaold", lifetime+time.Minute)
	if _, found := s.get("aaold"); found {
		t.Error("it was found")
	}
	put(t, s, "aanew", lifetime-time.Minute)
	if _, found := s.get("aanew"); !found {
		t.Error("a pass within its lifetime was not found")
	}
	if _, err := os.Stat(s.path("aaold")); err == nil {
		t.Error("it is still on disk")
	}
}

func TestNoDamageChangesAMeasurement(t *testing.T) {
	s, value := Open(adminstate.Dirs{Common: t.TempDir()}), 84.2
	if err := s.Put(Pass{Key: "aabb", Value: &value}); err != nil {
		t.Fatal(err)
	}
	good, _ := os.ReadFile(s.path("aabb"))
	for at := range good {
		flipped := bytes.Clone(good)
		flipped[at] ^= 1
		for _, damaged := range [][]byte{flipped, good[:at]} {
			if err := os.WriteFile(s.path("aabb"), damaged, 0o644); err != nil {
				t.Fatal(err)
			}
			if pass, found := s.get("aabb"); found && (pass.Value == nil || *pass.Value != value) {
				t.Fatalf("%s was read as %+v", damaged, pass)
			}
		}
	}
}
