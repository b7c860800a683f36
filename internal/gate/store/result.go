// Package store keeps the results of jobs, for every worktree of a repository.
// It is advisory: a bad entry is a miss, and a write may fail.
package store

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/record"
)

// A Result is how one run of a job came out, and all that this depended on.
// The store, receipts, notes and shared records hold this one type.
type Result struct {
	// Name is the step's.
	Name string `json:"name"`
	// Key is what teammates look the result up by.
	Key      string         `json:"key,omitempty"`
	Outcome  result.Outcome `json:"outcome"`
	Duration result.Millis  `json:"duration_ms"`
	// At is when the job ran.
	At time.Time `json:"at,omitzero"`
	// Facts are what its verdict depended on, its definition among them.
	Facts fact.Set `json:"facts,omitzero"`
	// ID digests those of them that are about the project, for the jobs that need this one.
	ID string `json:"id,omitempty"`
	// Unobserved says why the job was not watched, or not completely. It is empty if it was.
	Unobserved string `json:"unobserved,omitempty"`

	// Private says why it has to stay on this machine, and HoldsValueOf names a variable whose value its outputs hold.
	Private      string `json:"private,omitempty"`
	HoldsValueOf string `json:"holds_value_of,omitempty"`

	// Made has the files that it wrote, and Product digests those that other jobs are meant to use.
	Made    fact.Set `json:"made,omitzero"`
	Product string   `json:"product,omitempty"`
	// IsWhole says that Made has all that it wrote for others, and IsAbsent that Made was left with its signer.
	IsWhole  bool `json:"whole,omitempty"`
	IsAbsent bool `json:"absent,omitempty"`
	// Outputs names the manifest of those that can be restored, and BoundTo the one place where they are right.
	Outputs blobs.Digest `json:"outputs,omitempty"`
	BoundTo string       `json:"bound_to,omitempty"`

	// Value is what a standard measured.
	Value *float64      `json:"value,omitempty"`
	Tests *result.Tests `json:"tests,omitempty"`
	result.Tries
	// Log names what it printed, in the store.
	Log string `json:"log,omitempty"`
	// SharedBy is the teammate whose word it is.
	SharedBy string `json:"shared_by,omitempty"`

	// Passed has the files that a per_file job has passed on these facts.
	Passed PassedFiles `json:"-"`
	// RanOn lets a later miss name the files of a set that changed.
	RanOn Source `json:"ran_on,omitzero"`
	// Used is about when it was last replayed.
	Used time.Time `json:"used,omitzero"`
	// Attached stands in for Facts, Made and Passed in a record with attachments.
	Attached *Attached `json:"attached,omitempty"`
}

// A Source is a commit, and the state of each path that differed from it.
type Source struct {
	Commit git.ID   `json:"commit,omitempty"`
	Edits  fact.Set `json:"edits,omitzero"`
}

// IDOf leaves out what differs between two runs that did the same to the project.
func IDOf(facts fact.Set) string {
	ofTheProject := []fact.Kind{
		fact.File, fact.Files, fact.Listing, fact.Folder, fact.Ignored,
		fact.Need, fact.Git, fact.Setting, fact.Program, fact.Toolchain,
	}
	return digests.Of([]byte(facts.Filter(func(f fact.Fact) bool {
		return slices.Contains(ofTheProject, f.Kind) && !f.IsOutside()
	}).Digest()))
}

// IsSure reports whether all of its facts are known, so that it can hold at all.
func (r *Result) IsSure() bool {
	for f := range r.Facts.All() {
		if f.State == fact.Unknown {
			return false
		}
	}
	return true
}

// Is reports whether two results are of the same run.
func (r *Result) Is(other *Result) bool { return r.ID == other.ID && r.At.Equal(other.At) }

// HasFactsOf reports whether two results hold in the same places, for as long as they last.
func (r *Result) HasFactsOf(other *Result) bool { return r.agrees(other, fact.Age, fact.Duration) }

// DiffersOnlyInVariables is HasFactsOf, but for the variables that the job does not declare.
func (r *Result) DiffersOnlyInVariables(other *Result) bool {
	return r.agrees(other, fact.Age, fact.Duration, fact.Ambient)
}

func (r *Result) agrees(other *Result, except ...fact.Kind) bool {
	if r.ID != other.ID || r.BoundTo != other.BoundTo {
		return false
	}
	counts := func(f fact.Fact) bool { return !slices.Contains(except, f.Kind) }
	return r.Facts.Filter(counts).Equal(other.Facts.Filter(counts))
}

// Bare returns the result without its facts and files, for a record that others may read.
func (r *Result) Bare() *Result {
	return &Result{
		Name: r.Name, Key: r.Key, Outcome: r.Outcome, Duration: r.Duration, At: r.At,
		Value: r.Value, Tests: r.Tests, Tries: r.Tries, SharedBy: r.SharedBy,
	}
}

// Attached has the numbers of a result's attachments.
type Attached struct {
	Facts  []int `json:"facts,omitempty"`
	Made   []int `json:"made,omitempty"`
	Passed []int `json:"passed,omitempty"`
}

// Attach moves the bulk of some results to the attachments of a record.
func Attach(results []*Result, to *record.Attachments) []*Result {
	light := make([]*Result, len(results))
	for i, r := range results {
		light[i] = new(*r)
		light[i].Facts, light[i].Made = fact.Set{}, fact.Set{}
		light[i].Attached = &Attached{Facts: to.AddAll(r.Facts.Chunks()), Made: to.AddAll(r.Made.Chunks())}
		if r.Passed != "" {
			light[i].Attached.Passed = to.AddAll([]string{string(r.Passed)})
		}
	}
	return light
}

// Detach undoes Attach, in place.
func Detach(results []*Result, from *record.Attachments) error {
	for _, r := range results {
		if r == nil {
			return record.ErrDamaged
		}
		if r.Attached == nil {
			continue
		}
		facts, factsErr := from.GetAll(r.Attached.Facts)
		made, madeErr := from.GetAll(r.Attached.Made)
		passed, passedErr := from.GetAll(r.Attached.Passed)
		if err := errors.Join(factsErr, madeErr, passedErr); err != nil {
			return err
		}
		r.Facts, r.Made, r.Attached = fact.FromChunks(facts), fact.FromChunks(made), nil
		r.Passed = PassedFiles(strings.Join(passed, ""))
	}
	return nil
}
