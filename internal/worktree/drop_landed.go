package worktree

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// DroppedLanded is the `data` of worktree drop --landed.
type DroppedLanded struct {
	Dropped []*Dropped `json:"dropped"`
	// Kept have landed, but hold something more.
	Kept []Kept `json:"kept"`
}

// Kept says why a worktree was not removed.
type Kept struct {
	Branch string `json:"branch"`
	Path   string `json:"path,omitempty"`
	Reason string `json:"reason"`
}

// DropLanded drops each task whose commits have landed. One that has made no
// commit yet has not landed, and stays.
func (m *Manager) DropLanded(ctx context.Context, p *project.Project) (*DroppedLanded, error) {
	fleet, err := tasks.ListInPlace(ctx, p)
	if err != nil {
		return nil, err
	}
	works, err := fleet.CompareWithTrunk(ctx, slices.DeleteFunc(slices.Clone(fleet.All), func(w git.Worktree) bool { return w.Main || tasks.IsScratch(w) }))
	if err != nil {
		return nil, err
	}
	data, outside := &DroppedLanded{Dropped: []*Dropped{}, Kept: []Kept{}}, p.Outside()
	for _, w := range works {
		if !w.Landed {
			continue
		}
		switch dropped, err := m.Drop(ctx, outside, w.Path, false); {
		case err == nil:
			data.Dropped = append(data.Dropped, dropped)
		case result.Is(err, result.Interrupted, result.WriteAccess, result.IOError):
			return data, err
		default:
			data.Kept = append(data.Kept, Kept{Branch: w.Branch, Path: w.Path, Reason: result.AsFailure(err).Message})
		}
	}
	return data, nil
}
