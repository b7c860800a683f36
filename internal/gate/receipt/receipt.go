// Package receipt is the record that one exact commit passed.
package receipt

import (
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Receipt is either of the whole gate or of the standards alone.
type Receipt struct {
	Commit git.ID `json:"commit"`
	Tree   git.ID `json:"tree"`
	Base   git.ID `json:"base,omitempty"`
	// TrunkTip is what Base was worked out from.
	TrunkTip git.ID    `json:"trunk_tip,omitempty"`
	Engine   string    `json:"engine"`
	At       time.Time `json:"at"`
	// BaseConfig digests the config that the commit's was held to.
	BaseConfig string `json:"base_config,omitempty"`
	// Jobs has the result of each step. That of a step which was skipped on nobody's pass has no facts.
	Jobs        []*store.Result        `json:"jobs"`
	Standards   []standard.Measurement `json:"standards,omitempty"`
	AllowLooser []string               `json:"allow_looser,omitempty"`
	GateChanges []GateChange           `json:"gate_changes,omitempty"`
	// LocalFiles has the files that jobs may have read, and that a fresh checkout lacks.
	LocalFiles []string `json:"local_files,omitempty"`
	// SharedBy names the signers on whose word jobs were replayed.
	SharedBy []string `json:"shared_by,omitempty"`
}

// Bare returns the receipt without its facts. A note gets pushed, so the
// digests of this machine's variables and files stay out of it.
func (r *Receipt) Bare() *Receipt {
	bare := *r
	bare.Jobs = make([]*store.Result, len(r.Jobs))
	for i, job := range r.Jobs {
		bare.Jobs[i] = job.Bare()
	}
	return &bare
}

// BaseFor returns the merge base that the receipt knows of two commits, or "". r may be nil.
func (r *Receipt) BaseFor(commit, trunkTip git.ID) git.ID {
	if r == nil || r.Commit != commit {
		return ""
	}
	if r.TrunkTip != trunkTip {
		return ""
	}
	return r.Base
}

// WasHeldTo reports whether the receipt knows that a base has this very config. r may be nil.
func (r *Receipt) WasHeldTo(base git.ID, config []byte) bool {
	if r == nil || len(config) == 0 {
		return false
	}
	return r.Base == base && r.BaseConfig == digests.Of(config)
}

// A GateChange is a check that a branch edits or removes.
type GateChange struct {
	Name string `json:"name"`
	// Change is "edited" or "removed".
	Change string `json:"change"`
}

// Read returns the receipt in a registry entry, or nil if there is none that
// this release can use.
func Read(admin adminstate.Dirs, entry adminstate.Entry) *Receipt {
	receipt, attached, err := record.ReadWith[Receipt](admin.Path(entry))
	if err != nil || store.Detach(receipt.Jobs, attached) != nil {
		return nil
	}
	return &receipt
}

// Write stores the receipt.
func (r *Receipt) Write(authority adminstate.Authority, entry adminstate.Entry) error {
	var attached record.Attachments
	light := *r
	light.Jobs = store.Attach(r.Jobs, &attached)
	encoded, err := record.EncodeWith(light, &attached)
	if err != nil {
		return err
	}
	return authority.Write(entry, encoded)
}

// Total is how long the jobs took when they ran.
func (r *Receipt) Total() (total result.Millis) {
	for _, job := range r.Jobs {
		total += job.Duration
	}
	return total
}

// Stored is a receipt and the worktree that has it.
type Stored struct {
	*Receipt
	Admin adminstate.Dirs
}

// For finds the receipts of commit in every worktree.
func For(repo *git.Repo, entry adminstate.Entry, commit git.ID) []Stored {
	var found []Stored
	for _, admin := range repo.AllAdminDirs() {
		if receipt := Read(admin, entry); receipt != nil && receipt.Commit == commit {
			found = append(found, Stored{receipt, admin})
		}
	}
	return found
}
