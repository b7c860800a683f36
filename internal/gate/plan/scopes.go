package plan

import (
	"context"
	"sync"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project/config"
)

// scopes knows how a checkout's scopes stand to its base. It looks at the first question.
type scopes struct {
	checkout *view.Checkout
	// changed is nil if there is no base to go by.
	changed func() []string
	// baseKeys has the key of each scope's gate at a base that the user vouches for.
	baseKeys func() map[string]string
}

func newScopes(ctx context.Context, c *view.Checkout, options Options) *scopes {
	s := &scopes{checkout: c}
	hasMoved := c.Base != "" && c.Base != c.Tree.Head.Commit
	hasBase := hasMoved && len(options.Goal.Only) == 0
	s.changed = sync.OnceValue(func() []string {
		if !hasBase {
			return nil
		}
		changed, err := c.ChangedPaths(ctx)
		if err != nil {
			return nil
		}
		return append([]string{}, changed...)
	})
	s.baseKeys = sync.OnceValue(func() map[string]string {
		if !hasBase || !options.TrustsBase {
			return nil
		}
		keys, err := keysOfScopes(ctx, c)
		debuglog.Ignore(err, "read the base's scopes")
		return keys
	})
	return s
}

func keysOfScopes(ctx context.Context, c *view.Checkout) (map[string]string, error) {
	base, err := view.ScanCommit(ctx, c.Project, c.Base, c.Base)
	if err != nil {
		return nil, err
	}
	linked, err := base.Graph(graph.Goal{Command: graph.Done})
	if err != nil {
		return nil, err
	}
	keys := map[string]string{}
	for _, node := range linked.Nodes {
		if node.Job.Kind == config.ScopeGate {
			keys[node.Job.Name()] = base.Infer.Key(node)
		}
	}
	return keys, nil
}

// apply skips a scope's gate if nothing of it differs from the base, and a result or the user says that it passed.
func (s *scopes) apply(node *graph.Node, d *Decision) {
	switch {
	case d.Action == Replay && !d.Restores:
		if changed := s.changed(); changed != nil && len(s.checkout.Infer.Among(node, changed)) == 0 {
			d.Action, d.Why = Skip, ScopeReason
		}
	case d.Action == Run && s.isVouchedFor(node):
		*d = Decision{Action: Skip, Why: ScopeReason, Result: madeNothing(node)}
	}
}

func (s *scopes) isVouchedFor(node *graph.Node) bool {
	key, isAtBase := s.baseKeys()[node.Job.Name()]
	return isAtBase && key == s.checkout.Infer.Key(node)
}
