package store

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/lock"
)

// The limits of the store.
const (
	// lifetime is that of a result which is not used. A failure outlasts every shared record from before it.
	lifetime = trust.RecordLifetime
	// With 256 shards, this bounds the store at 32,768 jobs.
	shardEntries = 128
	// A job keeps this many results, or fewer if they are large.
	mostResults, fewestResults = 128, 8
	mostChunks                 = 1 << 14
)

// An Entry is all that is known of one job.
type Entry struct {
	Job string `json:"job"`
	// Results has its passes and its failures, the latest first.
	Results []*Result `json:"results"`
	// Unwatchable is set once watching has got in the job's way.
	Unwatchable *Unwatchable `json:"unwatchable,omitempty"`

	// stamp is that of its file, from before it was read. If isSettled, any later write gives it another.
	stamp     digests.Stamp
	isSettled bool
}

// Unwatchable says why a job of some definition has to run unwatched.
type Unwatchable struct {
	Definition string    `json:"definition"`
	Why        string    `json:"why"`
	Since      time.Time `json:"since"`
}

// WhyUnwatchable is "" if a job of that definition may be watched. Its scripts may change, so it is tried again later.
func (e *Entry) WhyUnwatchable(definition string) string {
	known := e.Unwatchable
	if known == nil || known.Definition != definition {
		return ""
	}
	if time.Since(known.Since) > lifetime {
		return ""
	}
	return known.Why
}

// Passes lists the results that are passes.
func (e *Entry) Passes() []*Result {
	return slices.DeleteFunc(slices.Clone(e.Results), func(r *Result) bool { return !r.Outcome.Passed() })
}

// Failures lists the others.
func (e *Entry) Failures() []*Result {
	return slices.DeleteFunc(slices.Clone(e.Results), func(r *Result) bool { return r.Outcome.Passed() })
}

// FailedLast reports whether the latest result is a failure.
func (e *Entry) FailedLast() bool { return len(e.Results) > 0 && e.Results[0].Outcome.Red() }

// A Store lies in the repository's common directory. It may be used from any goroutine.
type Store struct {
	shards record.Shards

	mu      sync.Mutex
	entries map[string]*Entry
}

// Open reads nothing yet.
func Open(admin adminstate.Dirs) *Store {
	shards := record.Shards{Dir: admin.Path(adminstate.StoredResults), PerShard: shardEntries, Lifetime: lifetime}
	return &Store{shards: shards, entries: map[string]*Entry{}}
}

func nameOf(job string) string { return digests.Of([]byte(job)) }

// Of returns a job's entry as this process first read it, or last wrote it. It is never nil, and never changes.
func (s *Store) Of(job string) *Entry {
	if entry := s.known(job); entry != nil {
		return entry
	}
	return s.Reload(job)
}

func (s *Store) known(job string) *Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[job]
}

// Reload is Of for an entry that another process may have written since.
func (s *Store) Reload(job string) *Entry { return s.remember(s.read(job)) }

// HasChanged reports whether another process has stored a result of a job since this one looked.
func (s *Store) HasChanged(job string) bool {
	return s.Of(job).stamp != digests.Lstat(s.shards.Path(nameOf(job)))
}

func (s *Store) remember(entry *Entry) *Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries[entry.Job] = entry
	return entry
}

func (s *Store) read(job string) *Entry {
	path := s.shards.Path(nameOf(job))
	stamp := digests.Lstat(path)
	if known := s.known(job); known != nil && known.isAt(stamp) {
		return known
	}
	isSettled := !stamp.IsRecent()
	entry, attached, err := record.ReadWith[Entry](path)
	if err == nil {
		err = Detach(entry.Results, attached)
	}
	if err != nil || entry.Job != job {
		return &Entry{Job: job, stamp: stamp}
	}
	entry.stamp, entry.isSettled = stamp, isSettled
	entry.Results = slices.DeleteFunc(entry.Results, func(r *Result) bool { return time.Since(r.Used) > lifetime })
	return &entry
}

func (e *Entry) isAt(stamp digests.Stamp) bool { return e.isSettled && e.stamp == stamp }

// A Latest is a job's newest result, with the test for the stored ones that it supersedes.
type Latest struct {
	*Result
	Supersedes func(*Result) bool
}

// Put makes a result the job's latest, in place of those that it supersedes.
func (s *Store) Put(ctx context.Context, latest *Result, supersedes func(*Result) bool) error {
	return s.PutAll(ctx, []Latest{{latest, supersedes}})[0]
}

// PutAll is Put for results of several jobs, side by side. It returns an error, or nil, for each.
func (s *Store) PutAll(ctx context.Context, all []Latest) []error {
	changes := make([]change, len(all))
	for i, latest := range all {
		stored := new(*latest.Result)
		stored.Used = time.Now().UTC()
		changes[i] = change{stored.Name, func(entry *Entry) {
			entry.Results = slices.Insert(slices.DeleteFunc(entry.Results, latest.Supersedes), 0, stored)
		}}
	}
	return s.updateAll(ctx, changes)
}

// Touch keeps a result that was replayed from being among the first to go. It stores one that is new here.
func (s *Store) Touch(ctx context.Context, used *Result) error {
	used = new(*used)
	used.Outcome = result.OK // A receipt says how its own run came by it.
	entry := s.Of(used.Name)
	at := slices.IndexFunc(entry.Results, used.Is)
	isNearTheTop := at >= 0 && at <= len(entry.Results)/2
	if isNearTheTop && time.Since(entry.Results[at].Used) < 24*time.Hour {
		return nil
	}
	used.Used = time.Now().UTC()
	return s.update(ctx, used.Name, func(now *Entry) {
		// Another worktree may have seen it fail since.
		if isRemoved := at >= 0 && !slices.ContainsFunc(now.Results, used.Is); !isRemoved {
			now.Results = slices.Insert(slices.DeleteFunc(now.Results, used.Is), 0, used)
		}
	})
}

// SetUnwatchable remembers why a job has to run unwatched.
func (s *Store) SetUnwatchable(ctx context.Context, job, definition, why string) error {
	return s.update(ctx, job, func(entry *Entry) { entry.Unwatchable = &Unwatchable{definition, why, time.Now().UTC()} })
}

// A change is to the entry of one job.
type change struct {
	job   string
	apply func(*Entry)
}

func (s *Store) update(ctx context.Context, job string, apply func(*Entry)) error {
	return s.updateAll(ctx, []change{{job, apply}})[0]
}

// updateAll holds a lock, or one worktree's pass could bring back what another's failure has removed.
func (s *Store) updateAll(ctx context.Context, changes []change) []error {
	// An update takes moments. A run that was suspended in one must not hold up the others.
	const longestWait = 10 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestWait)
	defer cancel()
	held, err := lock.Wait(ctx, "", filepath.Join(s.shards.Dir, "lock"))
	if err != nil {
		return slices.Repeat([]error{err}, len(changes))
	}
	defer held.Release()
	byJob := map[string][]int{}
	for i, c := range changes {
		byJob[c.job] = append(byJob[c.job], i)
	}
	groups, errs := slices.Collect(maps.Values(byJob)), make([]error, len(changes))
	parallel.Cores(len(groups), func(group int) {
		for _, i := range groups[group] {
			errs[i] = s.rewrite(changes[i])
		}
	})
	return errs
}

func (s *Store) rewrite(c change) error {
	before := s.read(c.job)
	entry := &Entry{Job: c.job, Results: slices.Clone(before.Results), Unwatchable: before.Unwatchable}
	c.apply(entry)
	entry.Results = entry.Results[:fitting(entry.Results)]
	var attached record.Attachments
	stored := Entry{Job: c.job, Results: Attach(entry.Results, &attached), Unwatchable: entry.Unwatchable}
	if err := record.WriteWith(s.shards.Path(nameOf(c.job)), stored, &attached); err != nil {
		return err
	}
	entry.stamp = before.stamp
	s.remember(entry)
	if len(before.Results) == 0 {
		s.shards.Trim(nameOf(c.job))
	}
	return nil
}

// fitting counts the results that an entry has room for.
func fitting(results []*Result) int {
	const chunkBytes = 2048
	chunks := 0
	for i, r := range results {
		// Results share the chunks of their facts, but seldom those of their files.
		chunks += len(r.Facts.Chunks()) + 4*(len(r.Made.Chunks())+len(r.Passed)/chunkBytes)
		if i == mostResults {
			return i
		}
		if i >= fewestResults && chunks > mostChunks {
			return i
		}
	}
	return len(results)
}
