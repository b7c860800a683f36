package store

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/git-discern/git-discern/pkg/adminstate"
)

func put(t *testing.T, s Store, key Key, age time.Duration) {
	t.Helper()
	if err := s.Put(Pass{Key: key, Job: "test"}); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(s.path(key), time.Time{}, time.Now().Add(-age)); err != nil {
		t.Fatal(err)
	}
}

func TestAShardKeepsWhatWasUsedLast(t *testing.T) {
	s := Open(adminstate.Dirs{Common: t.TempDir()})
	key := func(i int) Key { return Key(fmt.Sprintf("aa%04d", i)) }
	for i := range 2 * shardEntries {
		put(t, s, key(i), time.Duration(1000-i)*time.Minute)
		if err := s.Used(key(0)); err != nil {
			t.Fatal(err)
		}
	}
	for i := range 2 * shardEntries {
		if _, found := s.Get(key(i)); found != (i == 0 || i > shardEntries) {
			t.Errorf("entry %d: found is %v", i, found)
		}
	}
}

func TestAnExpiredPassIsAMissAndGoes(t *testing.T) {
	s := Open(adminstate.Dirs{Common: t.TempDir()})
	put(t, s, "aaold", lifetime+time.Minute)
	if _, found := s.Get("aaold"); found {
		t.Error("it was found")
	}
	put(t, s, "aanew", lifetime-time.Minute)
	if _, found := s.Get("aanew"); !found {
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
			if pass, found := s.Get("aabb"); found && (pass.Value == nil || *pass.Value != value) {
				t.Fatalf("%s was read as %+v", damaged, pass)
			}
		}
	}
}
