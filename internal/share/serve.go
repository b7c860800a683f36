package share

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/shared"
	results "github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// Serve answers a gate. A store's faults are hints, one for each store.
func Serve(ctx context.Context, repo *git.Repo, query shared.Query) (result.Result, error) {
	t := openTeam(ctx, repo, query.Policy, optionsFor(query))
	defer t.close()
	answer := &shared.Answer{}
	r := result.Result{Data: answer}
	var err error
	if len(query.Receipts) > 0 {
		answer.Pushed, r.Hints, err = t.pushForHook(ctx, query)
	} else {
		answer.Passes = t.lookup(ctx, query)
		r.Hints = t.missHints(hasAll(answer.Passes, query.Keys))
	}
	answer.Failed = t.toLeaveAlone()
	return r, err
}

func (t *team) lookup(ctx context.Context, query shared.Query) []*results.Result {
	t.readInTime(ctx, topicsOf(query.Keys))
	if t.cacheStore != nil {
		// If it is asked again, it has shown that it is alive.
		t.cacheStore.watch.WaitAtLeast(t.patience)
	}
	usable := t.vouchInAll(query.Keys).inOrder(query.Keys)
	return t.withOutputs(ctx, usable, blobs.Open(t.repo.Admin, query.StoreLimit), query.DryRun)
}

func hasAll(passes []*results.Result, keys []string) bool {
	isWhole := map[string]bool{}
	for _, pass := range passes {
		isWhole[pass.Key] = isWhole[pass.Key] || !pass.IsAbsent
	}
	return !slices.ContainsFunc(keys, func(k string) bool { return !isWhole[k] })
}

// missHints keeps quiet about a bad record that cost nothing.
func (t *team) missHints(foundAll bool) (hints []string) {
	const more = "For more, run: git discern share status"
	for _, s := range t.stores {
		switch {
		case !s.works():
			hints = append(hints,
				fmt.Sprintf("Shared passes could not be read from %s: %s. %s", s.name, t.describe(s.problem), more))
		case s.problem != nil && !foundAll:
			hints = append(hints,
				fmt.Sprintf("A shared pass in %s was not used: %s. %s", s.name, t.describe(s.problem), more))
		}
	}
	return hints
}

// pushForHook does nothing in a clone that has not chosen to sign.
func (t *team) pushForHook(ctx context.Context, query shared.Query) (pushed, hints []string, err error) {
	signer, err := findSigner(ctx, t.repo)
	if len(t.stores) == 0 || signer.source == gitsOwn && !t.admits(signer) {
		return nil, nil, nil
	}
	var p *project.Project
	if err == nil {
		p, err = project.Load(ctx, t.repo)
	}
	if p == nil {
		return nil, nil, notPushed(err)
	}
	report, err := t.push(ctx, p, signer, query.Receipts, PushOptions{})
	return report.Pushed, report.hints, notPushed(err)
}

func notPushed(err error) error {
	if err == nil {
		return nil
	}
	failure := *result.AsFailure(err)
	if failure.Code != result.StoreFailed {
		failure.Message = "the passes were not shared: " + failure.Message
	}
	return &failure
}

func (t *team) admits(s signer) bool {
	if s.Key == nil {
		return false
	}
	_, err := t.signers.Admit(s.Public, time.Now())
	return err == nil
}
