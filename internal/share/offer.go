package share

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/share/bazel"
	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// An offer is a pass that may leave this machine.
type offer struct {
	claim.Pass
	uploads []bazel.Upload
}

// Kept is a job whose pass stays here.
type Kept struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// planOf gives a commit's jobs and their keys, by this worktree's tools.
func planOf(ctx context.Context, p *project.Project, commit, base git.ID) (*plan.Plan, error) {
	s, err := plan.ScanCommit(ctx, p, commit, base)
	if err != nil {
		return nil, err
	}
	goal := plan.Goal{Command: plan.Done, AllScopes: true}
	return plan.Make(ctx, s, plan.Options{Goal: goal, Cache: s.Cache, FilePasses: s.Cache, Review: &weakening.Review{}})
}

// offersOf sorts the passes behind a receipt into those that may be shared, and the others.
func offersOf(ctx context.Context, p *project.Project, r *receipt.Receipt) (offers []offer, kept []Kept, err error) {
	planned, err := planOf(ctx, p, r.Commit, r.Base)
	if err != nil {
		return nil, nil, err
	}
	recorded, outputs := r.ByName(), blobs.Open(p.Repo.Admin, 0)
	for _, node := range planned.Nodes {
		job := recorded[node.Job.Name()]
		if !job.Outcome.Passed() {
			continue
		}
		pass, isStored := behind(job, planned.Cache.Lookup(ctx, []key.Key{job.Key})[job.Key])
		// A per_file job may have passed a few files at a time, and never as a whole.
		if !isStored && node.Job.PerFile && node.Key == job.Key && node.Action == plan.Replay {
			pass, isStored = cache.Pass{Key: job.Key, Duration: job.Duration, At: job.At, Local: job.Local, Shared: job.Voucher}, true
		}
		uploads, lost := uploadsOf(outputs, pass.Outputs)
		if reason := whyKept(node, pass, isStored && lost == nil); reason != "" {
			kept = append(kept, Kept{job.Name, reason})
			continue
		}
		public := claim.Pass{
			Key: job.Key, Job: job.Name, At: pass.At.UTC(), Duration: pass.Duration, Value: pass.Value, Outputs: pass.Outputs,
			Tests: pass.Tests, Tries: pass.Tries, Unread: pass.Local.Unused,
		}
		// A scratch checkout may have had other installs, and so another key.
		if node.Key == job.Key {
			public.Parts = publicParts(node.Parts)
		}
		offers = append(offers, offer{public, uploads})
	}
	return offers, kept, nil
}

// behind finds the very pass that a receipt's job rests on, among those on its key.
func behind(job receipt.Job, stored cache.Pass) (pass cache.Pass, isStored bool) {
	for _, pass := range stored.Variants() {
		if pass.Key == job.Key && pass.Local.Equal(job.Local) && pass.OutputsRoot == job.OutputsRoot {
			return pass, true
		}
	}
	return cache.Pass{}, false
}

func whyKept(node *plan.Node, pass cache.Pass, isStored bool) string {
	switch {
	case !node.Job.Share:
		return "share = false"
	case !node.Storable:
		return "it is never replayed"
	case !isStored:
		return "its pass is no longer stored"
	case len(pass.Local.Read) > 0:
		return "it may have read " + text.Names(slices.Sorted(maps.Keys(pass.Local.Read)))
	case pass.OutputsRoot != "":
		return "its outputs hold the path of this worktree"
	case pass.Shared != nil:
		// Signing it again would let it outlive its signer.
		return "it is " + pass.Shared.Signer + " who vouches for it"
	}
	return ""
}

// publicParts is nil for a key with a variable, since the other parts would let anybody test guesses of its value.
func publicParts(parts key.Parts) key.Parts {
	if variablesIn(parts) != nil {
		return nil
	}
	return parts
}

// variablesIn names those that a key has, in order.
func variablesIn(parts key.Parts) (names []string) {
	for _, label := range slices.Sorted(maps.Keys(parts)) {
		if name, isVariable := strings.CutPrefix(label, key.PartVariable); isVariable {
			names = append(names, name)
		}
	}
	return names
}
