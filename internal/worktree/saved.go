package worktree

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/saved"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

const savedRefs = "refs/discern/dropped/"

// A Saved holds what a removal would have lost: a ref for commits and edits, or a folder for ignored files.
type Saved struct {
	// Ref holds commits and edits, and Path is a folder of ignored files.
	Ref  string `json:"ref,omitempty"`
	Path string `json:"path,omitempty"`
	// Holds says what, in words.
	Holds string `json:"holds"`
	// Bytes is the size of a folder's files.
	Bytes int64 `json:"bytes,omitempty"`
	// Expires is when it may be deleted. What stays has none.
	Expires time.Time `json:"expires,omitzero"`
}

// HowToRestore overwrites nothing.
func (s Saved) HowToRestore() string {
	if s.Path != "" {
		return "To copy the files into the current folder: cp -Rn " + text.ShellQuote(s.Path+"/.") + " ."
	}
	return "To take it up again: git discern start --from " + s.Ref
}

// refExpiry is zero for a ref that stays, and for any that is not a saved one.
func refExpiry(ref string) time.Time {
	if name, isSaved := strings.CutPrefix(ref, savedRefs); isSaved {
		return saved.Expiry(name)
	}
	return time.Time{}
}

func describeFolder(folder string) Saved {
	files, bytes := saved.Measure(folder)
	return Saved{
		Path: folder, Holds: "the ignored " + text.Names(files), Bytes: bytes, Expires: saved.Expiry(filepath.Base(folder)),
	}
}

// ListSaved returns all that removals have saved, the folders first.
func (m *Manager) ListSaved(ctx context.Context, repo *git.Repo) (all []Saved, err error) {
	m.migrateSaved(ctx, repo.Common())
	for _, folder := range saved.Folders(repo.Admin) {
		all = append(all, describeFolder(folder))
	}
	refs, err := repo.RefSubjects(ctx, savedRefs)
	for _, ref := range refs {
		all = append(all, Saved{Ref: ref.Name, Holds: ref.Subject, Expires: refExpiry(ref.Name)})
	}
	return result.List(all), err
}

// planExpiry deletes what was saved, once its time is up.
func planExpiry(ctx context.Context, repo *git.Repo) (plan effect.Plan, err error) {
	const why = ", which was saved more than 30 days ago"
	refs, err := repo.Refs(ctx, savedRefs)
	for _, ref := range refs {
		if saved.IsExpired(strings.TrimPrefix(ref.Name, savedRefs)) {
			plan = append(plan, effect.Effect{
				Summary: "delete " + ref.Name + " (" + ref.ID.Short() + ")" + why,
				Targets: repo.WriteTargets(),
				Apply:   func(ctx context.Context) error { return repo.DeleteRef(ctx, ref.Name, ref.ID) },
			})
		}
	}
	for _, folder := range saved.Expired(repo.Admin) {
		plan = append(plan, effect.Effect{
			Summary: "delete " + folder + why,
			Targets: []adminstate.Target{repo.Admin.Target(adminstate.SavedFiles)},
			Apply:   func(context.Context) error { return tempdir.RemoveAll(folder) },
		})
	}
	return plan, err
}
