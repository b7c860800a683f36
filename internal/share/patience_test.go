package share

import (
	"cmp"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/gate/shared"
	"github.com/git-discern/git-discern/internal/project/trust"
)

func TestALookupWaitsAsLongAsItPays(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		wait, sureWait time.Duration
		hasTimeout     bool
		all, cache     time.Duration
	}{
		"quick jobs":        {wait: s, sureWait: s, all: 2 * s, cache: 2 * s},
		"slow jobs":         {wait: 30 * s, sureWait: 30 * s, all: 30 * s, cache: 30 * s},
		"jobs never timed":  {wait: 10 * s, all: 10 * s, cache: 2 * s},
		"the user's choice": {wait: 30 * s, sureWait: 30 * s, hasTimeout: true, all: 2 * s, cache: 2 * s},
	} {
		policy := &trust.Policy{}
		policy.Timeout, policy.HasTimeout = 2*s, c.hasTimeout
		got := optionsFor(shared.Query{Policy: policy, Wait: c.wait, SureWait: c.sureWait})
		if got.patience != c.all || cmp.Or(got.cachePatience, got.patience) != c.cache {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
