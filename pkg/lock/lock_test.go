package lock_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/git-discern/git-discern/pkg/lock"
)

func ExampleTry() {
	dir, _ := os.MkdirTemp("", "discern-test-")
	defer os.RemoveAll(dir)

	path := filepath.Join(dir, "deploy.lock")
	held, err := lock.Try("the nightly deploy", path)
	if err != nil {
		log.Panic(err)
	}
	defer held.Release()

	if _, err := lock.Try("a second deploy", path); errors.Is(err, lock.ErrBusy) {
		holder, _, _ := lock.Holder(path)
		fmt.Println("held by", holder)
	}
	// Output: held by the nightly deploy
}

func ExampleSlots() {
	dir, _ := os.MkdirTemp("", "discern-test-")
	defer os.RemoveAll(dir)

	for range 3 {
		held, err := lock.Try("a test run", lock.Slots(dir, 2)...)
		if err != nil {
			fmt.Println(err)
			continue
		}
		defer held.Release()
		fmt.Println(filepath.Base(held.Path()))
	}
	// Output:
	// 0.lock
	// 1.lock
	// lock is held by another process
}

func TestSlotsAdmitNoMoreThanTheirCount(t *testing.T) {
	for _, count := range []int{1, 3} {
		slots := lock.Slots(filepath.Join(t.TempDir(), "new"), count)
		var inside atomic.Int64
		var holders sync.WaitGroup
		for range 8 {
			holders.Go(func() {
				held, err := lock.Wait(t.Context(), "", slots...)
				if err != nil {
					t.Error(err)
					return
				}
				defer held.Release()
				defer inside.Add(-1)
				now := inside.Add(1)
				if runtime.Gosched(); now > int64(count) {
					t.Errorf("%d holders in %d slots", now, count)
				}
			})
		}
		holders.Wait()
	}
}

func TestALocksLife(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.lock")
	expect := func(wanted string) {
		t.Helper()
		if holder, held, err := lock.Holder(path); holder != wanted || held != (wanted != "") || err != nil {
			t.Errorf("Holder = %q, %v, %v; want %q", holder, held, err, wanted)
		}
	}
	expect("")
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Error("Holder made the file")
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"a long name", "short"} {
		held, err := lock.Try(name, path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := lock.Wait(ended, "a waiter", path); !errors.Is(err, context.Canceled) {
			t.Errorf("Wait = %v", err)
		}
		expect(name)
		if err := errors.Join(held.Release(), held.Release()); err != nil {
			t.Error(err)
		}
		expect("")
	}
	if _, err := os.Stat(path); err != nil {
		t.Error("the lock file must stay:", err)
	}
}

func TestLookingAtALockDoesNotMakeItBusy(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.lock")
	looking, stop := context.WithCancel(t.Context())
	var lookers sync.WaitGroup
	defer lookers.Wait()
	defer stop()
	lookers.Go(func() {
		for looking.Err() == nil {
			_, _, _ = lock.Holder(path)
		}
	})
	for range 500 {
		held, err := lock.Try("", path)
		if err != nil {
			t.Fatal(err)
		}
		_ = held.Release()
	}
}
