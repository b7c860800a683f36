// Package schedule starts each job as soon as the jobs that it needs have
// passed. It knows nothing of what a job is.
package schedule

import (
	"context"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
)

// A Job is known by its place in a Schedule.
type Job struct {
	// Needs has the places of the jobs that must pass first. They form no cycle.
	Needs []int
	// NeedsSlot says that it may only run while the schedule holds its Slot.
	NeedsSlot bool
}

// A Slot is a turn that is shared with other runs. It is asked for when the first
// job that needs it is ready, and given back when the last such job has ended.
type Slot interface {
	// Try takes the slot if it is free.
	Try() (release func(), taken bool)
	// Wait takes the slot, or returns once ctx ends.
	Wait(ctx context.Context) (release func())
}

// A Schedule is jobs, and how to run them.
type Schedule struct {
	// Jobs has the most urgent first.
	Jobs []Job
	// Width is the most jobs that run at once.
	Width int
	// FailFast makes the first red job cancel the others.
	FailFast bool
	Slot     Slot
	// Run runs a job, on a goroutine of its own.
	Run func(ctx context.Context, job int) result.Outcome
	// Drop hears of a job that never starts. It is skipped if a job that it
	// needs did not pass, and otherwise cancelled.
	Drop func(job int, outcome result.Outcome)
}

// Execute returns when every job has been run or dropped.
func (s Schedule) Execute(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	q, slot := newQueue(s.Jobs), newSlotHolder(s.Slot, s.Jobs)
	defer slot.close()
	defer cancel()

	type ended struct {
		job     int
		outcome result.Outcome
	}
	finished, running := make(chan ended), 0
	end := func(job int, outcome result.Outcome) {
		slot.jobEnded(s.Jobs[job])
		for _, skipped := range q.end(job, outcome.Passed()) {
			slot.jobEnded(s.Jobs[skipped])
			s.Drop(skipped, result.Skipped)
		}
	}
	next := func() (job int, found bool) {
		isCancelled := ctx.Err() != nil
		if running >= s.Width && !isCancelled {
			return 0, false
		}
		return q.take(func(job int) bool { return isCancelled || slot.admits(ctx, s.Jobs[job]) })
	}
	for {
		for job, found := next(); found; job, found = next() {
			if ctx.Err() != nil {
				s.Drop(job, result.Cancelled)
				end(job, result.Cancelled)
				continue
			}
			running++
			go func() {
				parallel.ReserveStack()
				finished <- ended{job, s.Run(ctx, job)}
			}()
		}
		if running == 0 && len(q.ready) == 0 {
			return
		}
		select {
		case release := <-slot.arrival:
			slot.arrived(release)
		case e := <-finished:
			running--
			if s.FailFast && e.outcome.Red() {
				cancel()
			}
			end(e.job, e.outcome)
		}
	}
}
