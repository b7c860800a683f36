package plan

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/project/trust"
)

// honours reports whether a pass on a key still counts. One that was made here
// has no voucher, and does. One from the team needs its signer on the trunk,
// and no failure here.
func (s *Snapshot) honours(k key.Key, voucher *trust.Voucher) bool {
	if voucher == nil {
		return true
	}
	policy, _ := s.Sharing()
	return policy.Honours(voucher) && !s.Cache.HasFailed(k)
}

// distrusted names a signer among the vouchers who no longer counts, or is "".
func (s *Snapshot) distrusted(vouchers trust.Vouchers) (signer string) {
	for _, voucher := range vouchers {
		if policy, _ := s.Sharing(); !policy.Honours(&voucher) {
			return voucher.Signer
		}
	}
	return ""
}

// askTheTeam gives each job that would run the team's pass, if there is one.
func (p *Plan) askTheTeam(ctx context.Context) {
	if p.Team == nil || p.Goal.Rerun {
		return
	}
	var lacking []*Node
	var keys []key.Key
	for _, node := range p.Nodes {
		if node.Action == Run && node.Storable && node.Job.Share {
			lacking, keys = append(lacking, node), append(keys, node.Key)
		}
	}
	passes := p.Team.Lookup(ctx, keys)
	for _, node := range lacking {
		pass, found := passes[node.Key]
		if !found || !node.Job.Cache.Allows(pass.At, p.Asked) {
			continue
		}
		node.Why, node.isOffered = "", true
		if p.choosePass(node, []cache.Pass{pass}); node.Action == Run && node.Why != "" && p.TeamHint == "" {
			p.TeamHint = fmt.Sprintf("The pass that %s shared for %s was not used: %s.", pass.Shared.Name(), node.Job.Name(), node.Why)
		}
	}
}
