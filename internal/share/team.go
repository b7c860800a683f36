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
)

const (
	urlVariable = "DISCERN_SHARE_URL"
	// commandPatience is how long `share push` and `share status` wait for a store.
	commandPatience = 30 * time.Second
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
	name string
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
	// patience is how long a store may take to answer.
	patience time.Duration

	stores []*store
	// remote and cache are also among the stores. Each may be nil.
	remote     *gitremote.Remote
	cache      *bazel.Cache
	cacheStore *store
}

type teamOptions struct {
	patience time.Duration
	readOnly bool
	// without names the stores to leave out.
	without []string
}

// openTeam contacts nobody yet.
func openTeam(ctx context.Context, repo *git.Repo, policy *trust.Policy, options teamOptions) *team {
	t := &team{repo: repo, policy: policy, signers: signers.Parse(policy.Lines), patience: options.patience}
	if name := policy.Remote; name != "" && !slices.Contains(options.without, name) {
		s := &store{name: name}
		t.remote, s.problem = gitremote.Open(ctx, repo, name, options.readOnly)
		s.backend, t.stores = t.remote, append(t.stores, s)
	}
	if address := cmp.Or(os.Getenv(urlVariable), policy.URL); address != "" {
		s := &store{name: urlVariable}
		base, err := config.ParseCacheURL(address)
		if s.problem = err; err == nil {
			s.name = base.String()
			t.cache, s.problem = bazel.Open(base, os.Getenv(proc.ShareTokenVariable), policy.Project, options.patience)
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
			Next("Give it a remote or a url, or set %s.", urlVariable)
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

// read fills each store's records.
func (t *team) read(ctx context.Context, topics []claim.Topic) {
	ctx, cancel := context.WithTimeout(ctx, t.patience)
	defer cancel()
	t.inEach(func(s *store) (err error) {
		s.records, err = s.Read(ctx, topics)
		slices.SortStableFunc(s.records, func(a, b *claim.Record) int { return b.At.Compare(a.At) })
		return err
	})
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

// describe words an error of a store in one short line. Git's may be long, and
// a server has a say in them.
func describe(err error) string {
	const mostRunes = 200
	said := err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		said = "it did not answer in time"
	} else if failed, ok := errors.AsType[*git.Error](err); ok && failed.Stderr != "" {
		said, _, _ = strings.Cut(failed.Stderr, "\n")
		said = strings.TrimPrefix(said, "fatal: ")
	}
	return text.Line(fmt.Sprintf("%.*s", mostRunes, strings.TrimRight(said, ". \r")))
}
