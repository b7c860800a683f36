package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector collects garbage late, since most runs are short and small, but keeps a large run's memory low.
func paceCollector() {
	const growthPercent, usualLimit = 400, 64 << 20
	debug.SetGCPercent(growthPercent)
	debug.SetMemoryLimit(usualLimit)
	// A fixed limit would have a run that needs more spend half its time on collecting.
	afterEachCollection(func() {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		live := int64(sample[0].Value.Uint64()) //nolint:gosec // No heap is that large.
		debug.SetMemoryLimit(max(usualLimit, live+live/2))
	})
}

func afterEachCollection(do func()) {
	runtime.AddCleanup(new(*byte), func(do func()) {
		do()
		afterEachCollection(do)
	}, do)
}
