// Package parallel runs functions side by side. It is errgroup, but a panic
// becomes an error, so that it is reported like any other and clean-up still happens.
package parallel

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// CoreCount is how many goroutines can compute at once.
var CoreCount = sync.OnceValue(func() int { return runtime.GOMAXPROCS(0) })

// MakeRoom is for so many goroutines that go from one blocking system call to the next. Each keeps one of
// the runtime's processors until the runtime notices, and the others would have to wait for that.
func MakeRoom(blocking int) {
	if wanted := CoreCount() + blocking; wanted > runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(wanted)
	}
}

// All runs the functions at once, and returns the first error.
func All(functions ...func() error) error {
	return Each(len(functions), len(functions), func(i int) error { return functions[i]() })
}

// Each calls do for 0 to count-1, on at most workers goroutines.
func Each(count, workers int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range count {
		group.Go(func() error { return Guard(func() error { return do(i) }) })
	}
	return group.Wait()
}

// Batches calls do for each index, on every processor, for work that is too small to start a goroutine for each.
func Batches(count int, do func(i int)) {
	const batch = 64
	Cores((count+batch-1)/batch, func(n int) {
		for i := n * batch; i < min(count, (n+1)*batch); i++ {
			do(i)
		}
	})
}

// Cores calls do for each index, on every processor. The caller's goroutine is one of the workers.
func Cores(count int, do func(i int)) {
	var taken atomic.Int64
	work := func() error {
		return Guard(func() error {
			for i := int(taken.Add(1)) - 1; i < count; i = int(taken.Add(1)) - 1 {
				do(i)
			}
			return nil
		})
	}
	var others errgroup.Group
	for range min(count, CoreCount()) - 1 {
		others.Go(work)
	}
	own := work()
	if err := cmp.Or(own, others.Wait()); err != nil {
		panic(err)
	}
}

// Start runs do in the background, and returns the function that waits for it.
func Start[T any](do func() (T, error)) (wait func() (T, error)) {
	var value T
	var group errgroup.Group
	group.Go(func() error {
		return Guard(func() (err error) {
			value, err = do()
			return err
		})
	})
	return func() (T, error) {
		err := group.Wait()
		return value, err
	}
}

// Go is Start for work that cannot fail. If it panics, so does the function that waits for it.
func Go(do func()) (wait func()) {
	var group errgroup.Group
	group.Go(func() error {
		return Guard(func() error {
			do()
			return nil
		})
	})
	return func() {
		if err := group.Wait(); err != nil {
			panic(err)
		}
	}
}

// Guard calls do, and turns a panic into an error that says where it began.
func Guard(do func() error) (err error) {
	ReserveStack()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v (in %s)", cause, panicSite())
		}
	}()
	return do()
}

func panicSite() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s, line %d", frame.Function[strings.LastIndexByte(frame.Function, '/')+1:], frame.Line)
		}
	}
}

// ReserveStack grows a new goroutine's stack to the size that deep work needs. The runtime would get there by doubling,
// and look up every frame each time, which is slow in a process that has only just started.
func ReserveStack() { enterLargeFrame(0) }

// enterLargeFrame touches none of its frame when at is 0.
//
//go:noinline
func enterLargeFrame(at int) byte {
	if at == 0 {
		return 0
	}
	var frame [12 << 10]byte
	return frame[at]
}
