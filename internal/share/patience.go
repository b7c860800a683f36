package share

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/gate/shared"
)

// slowMark begins an item of Answer.Failed whose store only took longer than the gate would wait.
const slowMark = "slow: "

// optionsFor says how long a gate's query waits. A share.timeout in the config always
// decides. Without one, a lookup waits as long as the gate says that it pays.
func optionsFor(query shared.Query) teamOptions {
	const noLimit = 24 * time.Hour
	policy := query.Policy
	options := teamOptions{patience: cmp.Or(policy.Timeout, noLimit), readOnly: query.DryRun}
	isPush := len(query.Receipts) > 0
	switch {
	case policy.HasTimeout:
	case isPush:
		options.patience = hookPatience
	default:
		// A cache soon shows whether it is alive, so a guess is no reason to bear its silence.
		// SSH shows nothing until it has logged in.
		options.cachePatience = max(options.patience, query.SureWait)
		options.patience = max(options.patience, query.Wait)
	}
	for _, failed := range query.Failed {
		name, wasSlow := strings.CutPrefix(failed, slowMark)
		// A store that is not worth a wait before quick jobs is still worth a push.
		getsAnotherTry := isPush && !policy.HasTimeout
		if !wasSlow || !getsAnotherTry {
			options.without = append(options.without, name)
		}
	}
	return options
}

// toLeaveAlone is what the gate hands back with its next query.
func (t *team) toLeaveAlone() (failed []string) {
	for _, s := range t.stores {
		if errors.Is(s.problem, context.DeadlineExceeded) {
			failed = append(failed, slowMark+s.name)
		} else if !s.works() {
			failed = append(failed, s.name)
		}
	}
	return failed
}
