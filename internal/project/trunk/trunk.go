// Package trunk finds the branch that work lands on. It never fetches.
package trunk

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gitobj"
)

// Variable overrides every other way to name the trunk.
const Variable = "DISCERN_TRUNK"

// A Trunk is a branch and its remote-tracking branch. Either may be missing.
type Trunk struct {
	Name  string
	Local git.ID
	// Remote is the remote's name, if the repository has one for the trunk.
	Remote string
	// Upstream is the remote-tracking branch; its ID is empty if it is missing.
	Upstream git.Ref
	// Tip is what bases and new branches come from: Local, or Upstream when that
	// is ahead or the only one, since teams that land by pull request let the
	// local trunk go stale.
	Tip git.ID

	upstreamBranch string
}

// Find resolves the trunk. configured is repository.trunk.
func Find(ctx context.Context, repo *git.Repo, objects *gitobj.Reader, configured string) (Trunk, error) {
	t, err := locate(ctx, repo, objects, cmp.Or(os.Getenv(Variable), configured))
	if err != nil || t.Local == "" {
		return t, err
	}
	if t.Upstream.ID == "" {
		return t, nil
	}
	isBehind, err := repo.Contains(ctx, t.Upstream.ID, t.Local)
	if isBehind {
		t.Tip = t.Upstream.ID
	}
	return t, err
}

// Default is the branch that is the trunk unless something names another. Its Tip may lag behind its upstream.
func Default(ctx context.Context, repo *git.Repo, objects *gitobj.Reader) (Trunk, error) {
	return locate(ctx, repo, objects, "")
}

func locate(ctx context.Context, repo *git.Repo, objects *gitobj.Reader, name string) (Trunk, error) {
	const originHead = git.RemoteRefs + "origin/HEAD"
	settings, err := repo.Settings(ctx)
	if err != nil {
		return Trunk{}, err
	}
	candidates := []string{"main", "master"}
	if name != "" {
		candidates = []string{name}
	} else if settings.Get("remote.origin.url") != "" {
		refs, err := objects.Refs(ctx, originHead)
		if err != nil {
			return Trunk{}, err
		}
		if name, ok := strings.CutPrefix(refs[originHead].Target, git.RemoteRefs+"origin/"); ok {
			candidates = []string{name}
		}
	}
	var first Trunk
	for i, name := range candidates {
		t := describe(settings, name)
		if err := t.read(ctx, objects); err != nil || t.Tip != "" {
			return t, err
		}
		if i == 0 {
			first = t
		}
	}
	return first, nil
}

func describe(settings git.Settings, name string) Trunk {
	t := Trunk{Name: name, upstreamBranch: name}
	remote := settings.Get("branch." + name + ".remote")
	if branch, ok := strings.CutPrefix(settings.Get("branch."+name+".merge"), git.BranchRefs); ok && remote != "" && remote != "." {
		t.upstreamBranch = branch
	} else {
		remote = "origin"
	}
	if settings.Get("remote."+remote+".url") != "" {
		t.Remote = remote
	}
	t.Upstream.Name = git.RemoteRefs + remote + "/" + t.upstreamBranch
	return t
}

func (t *Trunk) read(ctx context.Context, objects *gitobj.Reader) error {
	refs, err := objects.Refs(ctx, t.Ref(), t.Upstream.Name)
	t.Local, t.Upstream.ID = refs[t.Ref()].ID, refs[t.Upstream.Name].ID
	t.Tip = cmp.Or(t.Local, t.Upstream.ID)
	return err
}

// Ref is the local branch's full name.
func (t Trunk) Ref() string { return git.BranchRefs + t.Name }

// UpstreamName is like "origin/main".
func (t Trunk) UpstreamName() string { return strings.TrimPrefix(t.Upstream.Name, git.RemoteRefs) }

// TipRef is the full name of the branch that Tip comes from.
func (t Trunk) TipRef() string {
	if t.Tip != t.Local {
		return t.Upstream.Name
	}
	return t.Ref()
}

// TipName names the branch that Tip comes from.
func (t Trunk) TipName() string {
	if t.Tip != t.Local {
		return t.UpstreamName()
	}
	return t.Name
}

// Need refuses a trunk that does not exist.
func (t Trunk) Need() error {
	if t.Tip != "" {
		return nil
	}
	return result.Fail(result.NoTrunk, "there is no trunk: the branch %q does not exist, or has no commit yet", t.Name).
		Next("%s", t.Remedy(false))
}

// Remedy says how to get the trunk, or its history in a shallow clone.
func (t Trunk) Remedy(shallow bool) string {
	if t.Remote == "" {
		return "Commit to that branch, or name your trunk in discern.toml: [repository] trunk = \"NAME\""
	}
	deepen := ""
	if shallow {
		deepen = " --unshallow"
	}
	return fmt.Sprintf("Fetch it with: git fetch%s %s %s", deepen, text.ShellQuote(t.Remote),
		text.ShellQuote("+"+git.BranchRefs+t.upstreamBranch+":"+t.Upstream.Name))
}
