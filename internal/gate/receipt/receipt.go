// Package receipt is the record that one exact commit passed.
package receipt

import (
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Receipt is either of the whole gate or of the standards alone.
type Receipt struct {
	Commit git.ID `json:"commit"`
	Tree   git.ID `json:"tree"`
	Base   git.ID `json:"base,omitempty"`
	// TrunkTip is what Base was worked out from.
	TrunkTip    git.ID                 `json:"trunk_tip,omitempty"`
	Engine      string                 `json:"engine"`
	At          time.Time              `json:"at"`
	Jobs        []Job                  `json:"jobs"`
	Standards   []standard.Measurement `json:"standards,omitempty"`
	AllowLooser []string               `json:"allow_looser,omitempty"`
	GateChanges []GateChange           `json:"gate_changes,omitempty"`
	// LocalFiles has the files that jobs may have read, and that a fresh checkout lacks.
	LocalFiles []string `json:"local_files,omitempty"`
	// SharedBy names the signers on whose word jobs were replayed.
	SharedBy []string `json:"shared_by,omitempty"`
}

// A Job is one step that a receipt covers.
type Job struct {
	Name     string         `json:"name"`
	Key      key.Key        `json:"key,omitempty"`
	Outcome  result.Outcome `json:"outcome"`
	Duration result.Millis  `json:"duration_ms"`
	// Context is the key without the files: definition, environment, toolchain.
	Context key.Parts `json:"context,omitempty"`
	// At is when it ran, if its passes expire.
	At    time.Time  `json:"at,omitzero"`
	Local local.Seen `json:"local,omitzero"`
	// Outputs and OutputsRoot are as in a stored pass.
	Outputs     blobs.Digest `json:"outputs,omitempty"`
	OutputsRoot string       `json:"outputs_root,omitempty"`
	// SharedBy and Voucher are set for a pass from the team.
	SharedBy string         `json:"shared_by,omitempty"`
	Voucher  *trust.Voucher `json:"voucher,omitempty"`
	// BuiltOn is as in a stored pass.
	BuiltOn trust.Vouchers `json:"built_on,omitempty"`
	result.Tries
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
	receipt, _ := record.Read[*Receipt](admin.Path(entry))
	return receipt
}

// Write stores the receipt.
func (r *Receipt) Write(authority adminstate.Authority, entry adminstate.Entry) error {
	encoded, err := record.Encode(r)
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
