package schedule

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/git-discern/git-discern/internal/base/result"
)

// A trial runs a schedule whose jobs end when the test says so.
type trial struct {
	mu       sync.Mutex
	running  []int
	dropped  map[int]result.Outcome
	verdicts []chan result.Outcome
	done     bool
}

func begin(ctx context.Context, s Schedule) *trial {
	tr := &trial{dropped: map[int]result.Outcome{}}
	for range s.Jobs {
		tr.verdicts = append(tr.verdicts, make(chan result.Outcome))
	}
	s.Drop = func(job int, outcome result.Outcome) { tr.dropped[job] = outcome }
	s.Run = func(ctx context.Context, job int) result.Outcome {
		tr.mu.Lock()
		tr.running = append(tr.running, job)
		tr.mu.Unlock()
		defer func() {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			tr.running = slices.DeleteFunc(tr.running, func(other int) bool { return other == job })
		}()
		select {
		case outcome := <-tr.verdicts[job]:
			return outcome
		case <-ctx.Done():
			return result.Cancelled
		}
	}
	go func() {
		s.Execute(ctx)
		tr.done = true
	}()
	synctest.Wait()
	return tr
}

func (tr *trial) end(job int, outcome result.Outcome) {
	tr.verdicts[job] <- outcome
	synctest.Wait()
}

func (tr *trial) wantRunning(t *testing.T, jobs ...int) {
	t.Helper()
	if got := slices.Sorted(slices.Values(tr.running)); !slices.Equal(got, jobs) || tr.done != (len(jobs) == 0) {
		t.Fatalf("%v are running, want %v; that it is done is %v", got, jobs, tr.done)
	}
}

func TestAJobWaitsOnlyForWhatItNeeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := begin(t.Context(), Schedule{Width: 9, Jobs: []Job{{}, {}, {Needs: []int{0}}, {Needs: []int{0, 1}}, {}}})
		tr.wantRunning(t, 0, 1, 4)
		tr.end(0, result.OK)
		tr.wantRunning(t, 1, 2, 4)
		tr.end(1, result.OK)
		tr.wantRunning(t, 2, 3, 4)
	})
}

func TestTheFirstFailureCancelsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := begin(t.Context(), Schedule{Width: 2, FailFast: true, Jobs: []Job{{}, {}, {}, {Needs: []int{0}}, {Needs: []int{3}}}})
		tr.end(0, result.Failed)
		tr.wantRunning(t)
		if want := map[int]result.Outcome{2: result.Cancelled, 3: result.Skipped, 4: result.Skipped}; !maps.Equal(tr.dropped, want) {
			t.Errorf("dropped %v", tr.dropped)
		}
	})
}

// A takenSlot is someone else's until free is closed.
type takenSlot struct {
	free         chan struct{}
	asked, holds bool
}

func (s *takenSlot) Try() (func(), bool) {
	s.asked = true
	return nil, false
}

func (s *takenSlot) Wait(ctx context.Context) func() {
	select {
	case <-s.free:
		s.holds = true
	case <-ctx.Done():
	}
	return func() { s.holds = false }
}

func TestTheSlotIsHeldOnlyWhileItsJobsCanRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slot := &takenSlot{free: make(chan struct{})}
		tr := begin(t.Context(), Schedule{Width: 9, Slot: slot, Jobs: []Job{{}, {Needs: []int{0}, NeedsSlot: true}, {Needs: []int{0}}}})
		if slot.asked {
			t.Error("the slot was asked for during the build")
		}
		tr.end(0, result.OK)
		tr.wantRunning(t, 2)
		close(slot.free)
		synctest.Wait()
		tr.wantRunning(t, 1, 2)
		if tr.end(1, result.OK); slot.holds {
			t.Error("the slot is held after its last job")
		}
	})
}

func TestAnInterruptEndsTheWaitForTheSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		tr := begin(ctx, Schedule{Width: 1, Slot: &takenSlot{}, Jobs: []Job{{NeedsSlot: true}}})
		interrupt()
		synctest.Wait()
		if tr.wantRunning(t); tr.dropped[0] != result.Cancelled {
			t.Errorf("dropped %v", tr.dropped)
		}
	})
}

// Whatever the graph and the order of endings, the jobs that run are the most
// urgent of those whose needs have passed, and every job ends exactly once.
func TestRandomGraphs(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			s, order := Schedule{Width: 1 + random.IntN(4), Jobs: make([]Job, 12)}, random.Perm(12)
			for i, job := range order {
				for _, earlier := range order[:i] {
					if random.IntN(5) == 0 {
						s.Jobs[job].Needs = append(s.Jobs[job].Needs, earlier)
					}
				}
			}
			tr, ended := begin(t.Context(), s), map[int]result.Outcome{}
			var want []int
			for {
				for job := range s.Jobs {
					isReady := !slices.ContainsFunc(s.Jobs[job].Needs, func(need int) bool { return ended[need] != result.OK })
					if isReady && ended[job] == "" && len(want) < s.Width && !slices.Contains(want, job) {
						want = append(want, job)
					}
				}
				slices.Sort(want)
				if tr.wantRunning(t, want...); len(want) == 0 {
					break
				}
				at := random.IntN(len(want))
				ended[want[at]] = []result.Outcome{result.OK, result.OK, result.OK, result.Failed}[random.IntN(4)]
				tr.end(want[at], ended[want[at]])
				want = slices.Delete(want, at, at+1)
			}
			for job := range s.Jobs {
				if (ended[job] == "") != (tr.dropped[job] == result.Skipped) {
					t.Errorf("seed %d: job %d ended as %q, and was dropped as %q", seed, job, ended[job], tr.dropped[job])
				}
			}
		})
	}
}
