package share

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/share/claim"
)

// A vouched pass has a signature that holds.
type vouched struct {
	claim.Pass
	voucher *trust.Voucher
	signed  time.Time
}

// findings are what a store's records say of some keys.
type findings struct {
	// passes has the latest on each key.
	passes map[key.Key]vouched
	// refused says why the records of other keys do not count.
	refused map[key.Key]error
}

// vouch checks only the signatures that could answer for one of the keys.
func (t *team) vouch(s *store, keys []key.Key) findings {
	found := findings{map[key.Key]vouched{}, map[key.Key]error{}}
	lacking := make(map[key.Key]bool, len(keys))
	for _, k := range keys {
		lacking[k] = true
	}
	// A store could hold any number of false signatures to be checked.
	const mostRefusals = 200
	refusals := 0
	for _, record := range s.records {
		verify := sync.OnceValues(func() (*trust.Voucher, error) {
			voucher, err := record.Verify(t.signers, t.policy.Project, time.Now())
			if err != nil {
				refusals++
			}
			return voucher, err
		})
		for _, pass := range record.Passes {
			if !lacking[pass.Key] || refusals > mostRefusals {
				continue
			}
			if voucher, err := verify(); err != nil {
				found.refused[pass.Key] = cmp.Or(found.refused[pass.Key], err)
			} else {
				found.passes[pass.Key], lacking[pass.Key] = vouched{pass, voucher, record.At}, false
				delete(found.refused, pass.Key)
			}
		}
	}
	return found
}

func topicsOf(keys []key.Key) []claim.Topic {
	topics := make([]claim.Topic, len(keys))
	for i, k := range keys {
		topics[i] = claim.OfKey(k)
	}
	return topics
}

// vouchInAll joins what the stores say, and notes in each why a key got no pass.
func (t *team) vouchInAll(keys []key.Key) findings {
	all, each := findings{map[key.Key]vouched{}, map[key.Key]error{}}, make([]findings, len(t.stores))
	for i, s := range t.stores {
		each[i] = t.vouch(s, keys)
		// The cache comes last and wins, since the outputs are with its records.
		maps.Copy(all.passes, each[i].passes)
	}
	for _, k := range keys {
		for i, s := range t.stores {
			if _, isFound := all.passes[k]; !isFound && each[i].refused[k] != nil {
				all.refused[k] = each[i].refused[k]
				s.note(claim.Unusable(all.refused[k].Error()))
			}
		}
	}
	return all
}

// inOrder lists the passes that were found for the keys.
func (f findings) inOrder(keys []key.Key) (passes []vouched) {
	for _, k := range keys {
		if pass, isFound := f.passes[k]; isFound {
			passes = append(passes, pass)
		}
	}
	return passes
}
