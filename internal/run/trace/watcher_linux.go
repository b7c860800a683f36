package trace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// lingering is how long a job's last processes get to end by themselves. What outlasts it is a daemon.
const lingering = 2 * time.Second

// Unsupported is "" where the operating system may let a job be watched.
const Unsupported = ""

// Check tries to watch a script. It says why it could not, as a clause for users, or returns nil.
func Check() error { return checked() }

var checked = sync.OnceValue(func() error {
	ctx, w := context.Background(), New(Options{})
	err := w.Run(ctx, proc.Script{Text: ":", Dir: "/"})
	seen := w.Finish(ctx)
	for _, why := range append(seen.Gaps, seen.Refused, seen.Unfaithful) {
		if why != "" {
			return errors.New(why)
		}
	}
	return err
})

// A Watcher runs the scripts of one job, one after another, and keeps one record of them all.
type Watcher struct {
	// continued gets the signal that ends a stop of this process.
	continued chan os.Signal
	// tracers has one channel for each script, which is closed when all of its processes have ended.
	tracers []chan struct{}

	// mu guards the rest. Each script has two goroutines that take it: a tracer and a listener.
	mu     sync.Mutex
	record *record
	// threads has each thread that has not been reaped, so that its id cannot be another's.
	threads map[int]*thread
	sockets sockets
	// isKilling says that no thread may go on.
	isKilling bool
	// hasOtherViews says that a process may see other mounts, or another root, than this one does.
	hasOtherViews bool
}

// New returns a Watcher. Call Finish at the end.
func New(options Options) *Watcher {
	w := &Watcher{
		continued: make(chan os.Signal, 1), record: newRecord(options),
		threads: map[int]*thread{}, sockets: newSockets(),
	}
	signal.Notify(w.continued, unix.SIGCONT)
	return w
}

// Run runs a script as proc.Supervisor does. After ErrRefused, the caller should run the script plainly.
func (w *Watcher) Run(ctx context.Context, script proc.Script) error {
	if w.record.trace.Refused != "" {
		return ErrRefused
	}
	if w.isAbandoned() {
		return ErrUnfaithful
	}
	t := newTracer(w)
	go t.run(script)
	w.tracers = append(w.tracers, t.ended)

	var end exit
	select {
	case end = <-t.exited:
	case <-ctx.Done():
		<-t.started
		w.endAll()
		return ctx.Err()
	}
	if why, ok := errors.AsType[*refusal](end.err); ok {
		w.record.trace.Refused = why.Error()
		if w.record.OnRefusal != nil {
			w.record.OnRefusal(why.Error())
		}
		return ErrRefused
	}
	mayStay := end.err == nil && script.LeaveRunning
	if end.hasSurvivors && !mayStay {
		proc.EndSessions(t.shell)
	}
	if w.isAbandoned() {
		return ErrUnfaithful
	}
	return end.err
}

func (w *Watcher) isAbandoned() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.record.trace.Unfaithful != ""
}

// Finish ends what is left of the job, and returns the record.
func (w *Watcher) Finish(ctx context.Context) *Trace {
	if !w.awaitTracers(ctx) {
		w.noteSurvivor(ctx.Err() != nil)
		w.endAll()
	}
	signal.Stop(w.continued)

	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.record.finish()
	seen.Servers, seen.Stalled = w.sockets.list(), len(w.continued) > 0
	if len(w.threads) > 0 {
		// A process that is stuck in the kernel must not write to what the caller now holds.
		w.record = newRecord(Options{})
	}
	return seen
}

// noteSurvivor takes a process that has outlived the scripts. The filter cannot be taken off, so it has to be ended:
// its calls would fail once nobody answers them.
func (w *Watcher) noteSurvivor(wasCutShort bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, survivor := range w.threads {
		switch {
		case w.isKilling:
		case wasCutShort:
			w.record.miss("it was stopped before all its processes had ended")
		default:
			w.record.trace.Unfaithful = "it leaves a daemon running (" + survivor.program + ")"
		}
		return
	}
}

func (w *Watcher) awaitTracers(ctx context.Context) (isAllGone bool) {
	limit := time.After(lingering)
	for _, ended := range w.tracers {
		select {
		case <-ended:
		case <-limit:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// endAll ends every process, daemons too. Their calls are answered meanwhile, so that they can clear up.
func (w *Watcher) endAll() {
	var sessions []int
	w.mu.Lock()
	for id := range w.threads {
		if session, err := unix.Getsid(id); err == nil {
			sessions = append(sessions, session)
		}
	}
	w.mu.Unlock()
	if len(sessions) > 0 {
		slices.Sort(sessions)
		proc.EndSessions(slices.Compact(sessions)...)
	}

	w.mu.Lock()
	w.killAll()
	w.mu.Unlock()
	w.awaitTracers(context.Background())
}

// abandon kills the job, which has done something that does not work as it would unwatched. It needs w.mu.
func (w *Watcher) abandon(why string) {
	if !w.isKilling {
		w.record.trace.Unfaithful = cmp.Or(w.record.trace.Unfaithful, why)
	}
	w.killAll()
}

// killAll needs w.mu. A thread that is born after it is killed at its first stop.
func (w *Watcher) killAll() {
	w.isKilling = true
	for id := range w.threads {
		_ = unix.Kill(id, unix.SIGKILL)
	}
}
