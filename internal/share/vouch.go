package share

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	results "github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/share/claim"
)

// A vouched result has a signature that holds.
type vouched struct {
	*results.Result
	voucher *trust.Voucher
	signed  time.Time
}

// findings are what the records of stores say of some keys.
type findings struct {
	// passes has those on each key, the latest first. They may differ in what the key leaves out, such as variables.
	passes map[string][]vouched
	// withdrawn has when a signer last saw the job of a key fail.
	withdrawn map[string]time.Time
	// refused says why the records of other keys do not count.
	refused map[string]error
}

func newFindings() findings {
	return findings{map[string][]vouched{}, map[string]time.Time{}, map[string]error{}}
}

// vouch checks only the signatures that could answer for one of the keys.
func (t *team) vouch(s *store, keys []string) findings {
	// A store could hold any number of signatures to be checked.
	const mostRefusals, mostPerKey = 200, 8
	found, refusals := newFindings(), 0
	room := make(map[string]int, len(keys))
	for _, k := range keys {
		room[k] = mostPerKey
	}
	for _, record := range s.records {
		verify := sync.OnceValues(func() (*trust.Voucher, error) {
			voucher, err := record.Verify(t.signers, t.policy.Project, time.Now())
			if err != nil {
				refusals++
			}
			return voucher, err
		})
		for _, r := range record.Passes {
			if room[r.Key] == 0 || refusals > mostRefusals {
				continue
			}
			voucher, err := verify()
			if err != nil {
				found.refused[r.Key] = cmp.Or(found.refused[r.Key], err)
				continue
			}
			room[r.Key]--
			found.add(vouched{r, voucher, record.At})
		}
	}
	return found.withoutWithdrawn()
}

func (f findings) add(v vouched) {
	if v.Outcome.Passed() {
		f.passes[v.Key] = append(f.passes[v.Key], v)
	} else if v.At.After(f.withdrawn[v.Key]) {
		f.withdrawn[v.Key] = v.At
	}
}

// withoutWithdrawn leaves the passes that were earned after the last failure.
func (f findings) withoutWithdrawn() findings {
	for k, passes := range f.passes {
		f.passes[k] = slices.DeleteFunc(passes, func(v vouched) bool { return v.At.Before(f.withdrawn[k]) })
	}
	return f
}

func topicsOf(keys []string) []claim.Topic {
	topics := make([]claim.Topic, len(keys))
	for i, k := range keys {
		topics[i] = claim.OfKey(k)
	}
	return topics
}

// vouchInAll joins what the stores say, and notes in each why a key got no pass.
func (t *team) vouchInAll(keys []string) findings {
	all, each := newFindings(), make([]findings, len(t.stores))
	// The cache is the last store, and comes first here, since the outputs are with its records.
	for i, s := range slices.Backward(t.stores) {
		each[i] = t.vouch(s, keys)
		for k, at := range each[i].withdrawn {
			all.add(vouched{Result: &results.Result{Key: k, Outcome: result.Failed, At: at}})
		}
		for _, v := range each[i].inOrder(keys) {
			if !slices.ContainsFunc(all.passes[v.Key], func(known vouched) bool { return known.Is(v.Result) }) {
				all.add(v)
			}
		}
	}
	for _, k := range keys {
		for i, s := range t.stores {
			if len(all.passes[k]) == 0 && each[i].refused[k] != nil {
				all.refused[k] = each[i].refused[k]
				s.note(claim.Unusable(all.refused[k].Error()))
			}
		}
	}
	return all.withoutWithdrawn()
}

// inOrder lists the passes that were found for the keys.
func (f findings) inOrder(keys []string) (passes []vouched) {
	for _, k := range keys {
		passes = append(passes, f.passes[k]...)
	}
	return passes
}
