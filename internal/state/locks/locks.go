// Package locks takes the tools' locks in one order, and keeps a command that
// a job started from waiting for a lock that would never come free.
package locks

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/lock"
)

// heldVariable tells a project's command which locks its ancestors hold.
const heldVariable = "DISCERN_HELD_LOCKS"

// order is the one order in which locks are waited for.
var order = []adminstate.Entry{
	adminstate.LandingLock, adminstate.PruneLock, adminstate.ScratchSlots, adminstate.LifecycleLock,
	adminstate.GateLock, adminstate.TestSlots, adminstate.JobClaims, adminstate.WorktreesLock,
}

// A Holder is who has a lock.
type Holder struct {
	Verb  string    `json:"verb"`
	PID   int       `json:"pid"`
	Dir   string    `json:"dir"`
	Since time.Time `json:"since"`
	// About names what the holder works on, such as the branches of a landing.
	About []string `json:"about,omitempty"`
}

func (h Holder) String() string {
	if h.Verb == "" {
		return "another command"
	}
	return fmt.Sprintf("`git discern %s` in %s (pid %d, for %s)", h.Verb, h.Dir, h.PID, text.Duration(time.Since(h.Since)))
}

// Locks are the locks of one command.
type Locks struct {
	verb      string
	progress  result.Progress
	inherited []string

	mu   sync.Mutex
	held []string
}

// New starts with no lock held.
func New(verb string, progress result.Progress) *Locks {
	return &Locks{verb: verb, progress: progress, inherited: strings.Fields(os.Getenv(heldVariable))}
}

// A Request names a lock.
type Request struct {
	Admin adminstate.Dirs
	Entry adminstate.Entry
	// Slots is the number of holders that a directory entry admits.
	Slots int
	// Name picks one lock of a directory entry, in place of any of its slots.
	Name string
	// Waiting words the wait for a holder. It may be nil.
	Waiting func(Holder) string
	// Dir is where the holder works, for others to read.
	Dir    string
	About  []string
	NoWait bool
}

// Held is a lock that this command has.
type Held struct {
	// Waited says that someone else had it first.
	Waited bool
	// Slot is which of the slots this is, from 0.
	Slot    int
	release func()
}

// Release frees the lock. It may be called on nil, and twice.
func (h *Held) Release() {
	if h != nil {
		h.release()
	}
}

// Take waits for a lock, saying for whom. If it is not free, the failure is
// busy under NoWait, and nested_run if waiting could wait for an ancestor.
func (l *Locks) Take(ctx context.Context, request Request) (*Held, error) {
	paths := []string{request.Admin.Path(request.Entry)}
	if request.Name != "" {
		paths[0] = filepath.Join(paths[0], request.Name)
	} else if request.Entry.Kind() == adminstate.Directory {
		paths = lock.Slots(paths[0], request.Slots)
	}
	label := func() string {
		encoded, _ := record.Encode(Holder{Verb: l.verb, PID: os.Getpid(), Dir: request.Dir, Since: time.Now(), About: request.About})
		return string(encoded)
	}
	held, err := lock.Try(label(), paths...)
	waited := errors.Is(err, lock.ErrBusy)
	if waited {
		holder, _ := holderAt(paths[0])
		switch {
		case request.NoWait:
			return nil, result.Fail(result.Busy, "%v is under way", holder).Next("Wait for it to end, then run the command again.")
		case l.ancestorHoldsFrom(request):
			return nil, l.nested("a job started this command, which would wait for %v and so for itself", holder)
		case request.Waiting != nil:
			l.progress.Note(request.Waiting(holder))
		case request.Entry != adminstate.WorktreesLock: // That one is held only for moments.
			l.progress.Note(fmt.Sprintf("Waiting for %v", holder))
		}
		held, err = lock.Wait(ctx, label(), paths...)
	}
	if err != nil {
		return nil, err
	}
	forget := l.tellChildren(tokenOf(request.Admin, request.Entry))
	return &Held{Waited: waited, Slot: slices.Index(paths, held.Path()), release: sync.OnceFunc(func() {
		_ = held.Release()
		forget()
	})}, nil
}

// Enter marks this command as running jobs in a worktree. It refuses if one of
// those very jobs started it, since that would repeat without end.
func (l *Locks) Enter(admin adminstate.Dirs) (*Held, error) {
	token := token(strings.ReplaceAll(l.verb, " ", "-"), admin.Worktree)
	if slices.Contains(l.inherited, token) {
		return nil, l.nested("a job of `git discern %s` runs that same command, which would never end", l.verb)
	}
	return &Held{release: sync.OnceFunc(l.tellChildren(token))}, nil
}

func (l *Locks) nested(format string, args ...any) error {
	return result.Fail(result.NestedRun, format, args...).
		Next("Take `git discern %s` out of the job's command, and call the check that it needs directly.", l.verb)
}

func (l *Locks) tellChildren(token string) (forget func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = append(l.held, token)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		at := slices.Index(l.held, token)
		l.held = slices.Delete(l.held, at, at+1)
	}
}

// ancestorHoldsFrom reports whether an ancestor holds a lock of this repository
// that is not earlier in the order, so that a wait could close a circle.
func (l *Locks) ancestorHoldsFrom(request Request) bool {
	return slices.ContainsFunc(order[slices.Index(order, request.Entry):], func(entry adminstate.Entry) bool {
		return slices.Contains(l.inherited, tokenOf(request.Admin, entry))
	})
}

// Setting returns the variable that tells a child of the locks held now.
func (l *Locks) Setting() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return heldVariable + "=" + strings.Join(slices.Concat(l.inherited, l.held), " ")
}

func tokenOf(admin adminstate.Dirs, entry adminstate.Entry) string {
	return token(entry.Name(), admin.Common)
}

func token(name, dir string) string {
	digest := fnv.New64a()
	_, _ = digest.Write([]byte(dir))
	return name + "@" + strconv.FormatUint(digest.Sum64(), 36)
}

// HolderOf says who has a lock that is a file, and writes nothing.
func HolderOf(admin adminstate.Dirs, entry adminstate.Entry) (Holder, bool) {
	return holderAt(admin.Path(entry))
}

// LiveRun says who is running a gate or a lifecycle command in a worktree.
func LiveRun(admin adminstate.Dirs) (Holder, bool) {
	if holder, held := HolderOf(admin, adminstate.GateLock); held {
		return holder, true
	}
	return HolderOf(admin, adminstate.LifecycleLock)
}

func holderAt(path string) (Holder, bool) {
	label, held, _ := lock.Holder(path)
	holder, _ := record.Decode[Holder]([]byte(label))
	return holder, held
}
