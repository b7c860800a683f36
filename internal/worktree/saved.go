package worktree

import (
	"context"
	"regexp"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/effect"
)

// A saved ref's name says when it was made, and whether prune may let it go.
const (
	savedRefs     = "refs/discern/dropped/"
	savedAtLayout = "20060102-150405.000"
	expiringMark  = "-for-30-days"
	savedLifetime = 30 * 24 * time.Hour
)

var expiringRef = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^` + savedRefs + `[^/]+-(\d{8}-\d{6}\.\d{3})` + expiringMark + `(-|$)`)
})

// A Saved is a ref that holds what a removal would have lost.
type Saved struct {
	Ref string `json:"ref"`
	// Holds says what, in words.
	Holds string `json:"holds"`
	// Expires is when prune may delete the ref. It is zero for one that stays.
	Expires time.Time `json:"expires,omitzero"`
}

// howToRestore overwrites nothing. It advises starting from the ref only where
// that would not put an ignored file, such as .env, on a branch.
func (u *unsavedWork) howToRestore(ref, kind string) string {
	switch {
	case kind != "":
		return "To see it: git show " + ref
	case u.files != nil && len(u.files.locals) > 0:
		return "To print a file: git show " + text.ShellQuote(ref+":"+u.files.locals[0].Path)
	}
	return "To take it up again: git discern start --from " + ref
}

func savedRef(name string, now time.Time, expires bool) string {
	ref := savedRefs + text.Label(name, "worktree") + "-" + now.UTC().Format(savedAtLayout)
	if expires {
		ref += expiringMark
	}
	return ref
}

func expiryOf(ref string) (at time.Time, expires bool) {
	match := expiringRef().FindStringSubmatch(ref)
	if match == nil {
		return time.Time{}, false
	}
	saved, err := time.Parse(savedAtLayout, match[1])
	return saved.Add(savedLifetime), err == nil
}

// planExpiry deletes the saved refs whose time is up.
func planExpiry(ctx context.Context, repo *git.Repo) (plan effect.Plan, err error) {
	refs, err := repo.Refs(ctx, savedRefs)
	for _, ref := range refs {
		if at, expires := expiryOf(ref.Name); expires && time.Now().After(at) {
			plan = append(plan, effect.Effect{
				Summary: "delete " + ref.Name + " (" + ref.ID.Short() + "), which was saved more than 30 days ago",
				Targets: repo.WriteTargets(),
				Apply:   func(ctx context.Context) error { return repo.DeleteRef(ctx, ref.Name, ref.ID) },
			})
		}
	}
	return plan, err
}
