// Package share lets a team run each job once. It signs the passes of a commit,
// keeps them in stores that it does not trust, and checks what it reads there.
package share

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/share/bazel"
	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/share/gitremote"
	"github.com/git-discern/git-discern/internal/share/signers"
	"github.com/git-discern/git-discern/internal/share/stall"
	storage "github.com/git-discern/git-discern/internal/share/store"
)

const (
	// commandPatience is how long `share push` and `share status` wait for a store.
	commandPatience = 30 * time.Second
	// hookPatience is how long a push waits for a store to answer, by default. SSH needs about 12 round trips.
	hookPatience = 10 * time.Second
)

// A backend is a place for records.
type backend interface {
	// Read may return records with an error, and records that were not asked for.
	Read(context.Context, []claim.Topic) ([]*claim.Record, error)
	Write(context.Context, []*claim.Record) error
	// TryWrite finds out whether Write would be allowed.
	TryWrite(context.Context) error
}

// A store is a backend, and how it has done so far.
type store struct {
	backend
	name  string
	watch *stall.Watch
	// records are what the last read gave, newest first.
	records []*claim.Record
	// problem is the worst that went wrong. After a fault, the store is left alone.
	problem error
}

func (s *store) works() bool { return !claim.IsFault(s.problem) }

func (s *store) note(err error) {
	if s.problem == nil || s.works() && claim.IsFault(err) {
		s.problem = err
	}
}

// A team is a project's stores and signers. Close it when done.
type team struct {
	repo    *git.Repo
	policy  *trust.Policy
	signers signers.List
	// patience is how long a store may be silent.
	patience time.Duration

	stores []*store
	// remote and cache are also among the stores. Each may be nil.
	remote     *gitremote.Remote
	cache      *bazel.Cache
	cacheStore *store
}

type teamOptions struct {
	patience time.Duration
	// cachePatience is how long the cache may be silent, if that is less.
	cachePatience time.Duration
	readOnly      bool
	// without names the stores to leave out.
	without []string
}

// openTeam contacts nobody yet.
func openTeam(ctx context.Context, repo *git.Repo, policy *trust.Policy, options teamOptions) *team {
	t := &team{repo: repo, policy: policy, signers: signers.Parse(policy.Lines), patience: options.patience}
	if name := policy.Remote; name != "" && !slices.Contains(options.without, name) {
		s := &store{name: name, watch: stall.NewWatch(t.patience)}
		t.remote, s.problem = gitremote.Open(ctx, repo, name, options.readOnly, s.watch)
		s.backend, t.stores = t.remote, append(t.stores, s)
	}
	if address := policy.Address(); address != "" {
		s := &store{name: config.ShareURLVariable, watch: stall.NewWatch(cmp.Or(options.cachePatience, t.patience))}
		base, err := config.ParseCacheURL(address)
		if s.problem = err; err == nil {
			s.name = base.String()
			t.cache, s.problem = bazel.Open(ctx, base, policy.Project, storage.Options{
				Token: os.Getenv(proc.ShareTokenVariable), Limit: policy.StoreLimit, Watch: s.watch,
			})
		}
		if s.backend = t.cache; !slices.Contains(options.without, s.name) {
			t.cacheStore, t.stores = s, append(t.stores, s)
		}
	}
	return t
}

// openForCommand is openTeam for a command that a person or CI runs by itself.
func openForCommand(ctx context.Context, p *project.Project, readOnly bool) (*team, error) {
	policy, err := trust.Read(ctx, p)
	if err != nil {
		return nil, err
	}
	if policy == nil {
		return nil, result.Fail(result.NotShared, "this project shares nothing: the trunk's %s has no [share]", config.FileName).
			Next("To begin, run: git discern share init")
	}
	t := openTeam(ctx, p.Repo, policy, teamOptions{patience: max(commandPatience, policy.Timeout), readOnly: readOnly})
	if len(t.stores) == 0 {
		return nil, result.Fail(result.NotShared, "the [share] of %s names no store", policy.Trunk).
			Next("Give it a remote or a url, or set %s.", config.ShareURLVariable)
	}
	return t, nil
}

func (t *team) close() {
	if t.remote != nil {
		t.remote.Close()
	}
}

// inEach does something in every store that works, side by side.
func (t *team) inEach(do func(*store) error) {
	_ = parallel.Each(len(t.stores), len(t.stores), func(i int) error {
		if s := t.stores[i]; s.works() {
			s.note(parallel.Guard(func() error { return do(s) }))
		}
		return nil
	})
}

// read fills each store's records. It goes on for as long as a store makes progress.
func (t *team) read(ctx context.Context, topics []claim.Topic) {
	t.inEach(func(s *store) (err error) {
		s.records, err = s.Read(ctx, topics)
		slices.SortStableFunc(s.records, func(a, b *claim.Record) int { return b.At.Compare(a.At) })
		return err
	})
}

// readInTime is read for a gate, whose jobs could be running instead.
func (t *team) readInTime(ctx context.Context, topics []claim.Topic) {
	ctx, cancel := context.WithTimeout(ctx, t.patience)
	defer cancel()
	t.read(ctx, topics)
}

// failed names the stores that do not work.
func (t *team) failed() (names []string) {
	for _, s := range t.stores {
		if !s.works() {
			names = append(names, s.name)
		}
	}
	return names
}

// describe words an error of a store.
func (t *team) describe(err error) string {
	if target, ok := errors.AsType[*gitremote.TargetError](err); ok {
		return fmt.Sprintf("at its push URL %d, %s", target.Number, t.describe(target.Err))
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "it did not answer in time; to wait longer, set share.timeout to more than " + text.Duration(t.patience)
	}
	if failed, ok := errors.AsType[*git.Error](err); ok && failed.Stderr != "" {
		// The cause may be in any line, as after the banner of a host.
		return oneLine(strings.NewReplacer("fatal: ", "", "remote: ", "").Replace(failed.Stderr))
	}
	return oneLine(err.Error())
}

// oneLine is short, and safe to show, though a server has a say in the text.
func oneLine(said string) string {
	const mostRunes = 400
	said = strings.Join(strings.Fields(said), " ")
	return text.Line(fmt.Sprintf("%.*s", mostRunes, strings.TrimRight(said, ". ")))
}
