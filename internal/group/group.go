// Package group runs functions side by side. A panic in one becomes an error,
// so that it is reported like any other and clean-up still happens.
package group

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// All runs the functions at once, and returns the first of their errors in
// the order given.
func All(functions ...func() error) error {
	return Each(len(functions), len(functions), func(i int) error { return functions[i]() })
}

// Each calls do for 0 to count-1, on at most workers goroutines.
func Each(count, workers int, do func(i int) error) error {
	errs := make([]error, count)
	var next atomic.Int64
	var running sync.WaitGroup
	for range min(count, workers) {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				errs[i] = Guard(func() error { return do(i) })
			}
		})
	}
	running.Wait()
	return cmp.Or(errs...)
}

// Start runs do in the background, and returns the function that waits for it.
func Start[T any](do func() (T, error)) (wait func() (T, error)) {
	var value T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = Guard(func() (err error) {
			value, err = do()
			return err
		})
	}()
	return func() (T, error) {
		<-done
		return value, err
	}
}

// Guard calls do, and turns a panic into an error that says where it began.
func Guard(do func() error) (err error) {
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
