// Package setback remembers that a worktree's commit failed, so that nobody is
// advised to try the same again. It is advisory: no verdict rests on it.
package setback

import (
	"os"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Landing is the verb of a setback that is a rejection.
const Landing = "accept"

// A Setback is the last failure of a commit.
type Setback struct {
	Commit git.ID `json:"commit"`
	// Base is what the commit was held to: for a rejection, the trunk.
	Base git.ID `json:"base,omitempty"`
	// Verb is the command that failed.
	Verb    string      `json:"verb"`
	Reason  result.Code `json:"reason"`
	Message string      `json:"message"`
	// Output is the start of what the first job that failed printed.
	Output string `json:"output,omitempty"`
}

// New describes a failure. diagnostics are those that it does not hold itself.
func New(commit, base git.ID, verb string, failure *result.Failure, diagnostics []result.Diagnostic) Setback {
	const mostLines = 20
	s := Setback{Commit: commit, Base: base, Verb: verb, Reason: failure.Code, Message: failure.Message}
	for _, diagnostic := range slices.Concat(failure.Diagnostics, diagnostics) {
		if lines := slices.Collect(strings.Lines(diagnostic.Output)); len(lines) > 0 {
			s.Output = strings.Join(lines[:min(len(lines), mostLines)], "")
			break
		}
	}
	return s
}

// Of returns the setback of a worktree's commit, or nil.
func Of(admin adminstate.Dirs, commit git.ID) *Setback {
	if admin.Worktree == "" {
		return nil
	}
	if last, err := record.Read[Setback](admin.Path(adminstate.Setback)); err == nil && last.Commit == commit {
		return &last
	}
	return nil
}

// IsRejection reports whether it was a landing that failed. s may be nil.
func (s *Setback) IsRejection() bool { return s != nil && s.Verb == Landing }

// Save stores it for a worktree, if that is still there.
func (s Setback) Save(admin adminstate.Dirs) {
	if _, err := os.Stat(admin.Worktree); err == nil {
		_ = record.WriteUnsynced(admin.Path(adminstate.Setback), s)
	}
}

// Forget removes a worktree's setback.
func Forget(admin adminstate.Dirs) { _ = record.Remove(admin.Path(adminstate.Setback)) }
