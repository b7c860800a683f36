package view

import (
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Server names the Age of a result whose job used a server that it did not start.
const Server = "a server's answers"

// serverLifetime is how long such a result counts, unless the job's `cache` says otherwise.
const serverLifetime = time.Hour

// AgeFact says when a job ran. Its name is why that matters: Server, or "" for the job's own `cache`.
func AgeFact(name string, ran time.Time) fact.Fact {
	return fact.Fact{Kind: fact.Age, Name: name, State: ran.UTC().Format(time.RFC3339Nano)}
}

func (j *Job) isYoungEnough(f fact.Fact) bool {
	policy := j.node.Job.Cache
	if f.Name == Server && policy == (config.Cache{}) {
		policy.For = serverLifetime
	}
	ran, err := time.Parse(time.RFC3339Nano, f.State)
	if j.asked.IsZero() {
		return true
	}
	return err == nil && policy.Allows(ran, j.asked)
}

// DurationFact says how long a job took.
func DurationFact(took time.Duration) fact.Fact {
	return fact.Fact{Kind: fact.Duration, State: took.Truncate(time.Millisecond).String()}
}

func (j *Job) isQuickEnough(f fact.Fact) bool {
	took, err := time.ParseDuration(f.State)
	limit := j.node.Job.Timeout
	if limit == 0 {
		return true
	}
	return err == nil && took <= limit
}

// SignerFact says that a result counts while the trunk admits its signer.
func SignerFact(v *trust.Voucher) fact.Fact {
	return fact.Fact{Kind: fact.Signer, Name: v.Signer, State: v.Line + " " + v.Until.UTC().Format(time.RFC3339Nano)}
}

func (c *Checkout) trusts(f fact.Fact) bool {
	line, end, _ := strings.Cut(f.State, " ")
	until, err := time.Parse(time.RFC3339Nano, end)
	policy, unread := c.Sharing()
	debuglog.Ignore(unread, "read whom the trunk trusts")
	return err == nil && policy.Honours(&trust.Voucher{Signer: f.Name, Line: line, Until: until})
}

// Resources names the tie of a result whose job may have used the worktree's own database or server.
const Resources = "its resources"

// HasResources reports whether the worktree's setup makes something outside its files.
func (c *Checkout) HasResources() bool {
	if !c.Home().Repo.IsLinked() {
		return false
	}
	worktree := c.Config.Worktree
	if len(worktree.Resources) > 0 {
		return true
	}
	return len(worktree.Env) > 0 && len(c.Config.SetupCommands()) > 0
}

// inCopy ends the state of a result that is tied to a worktree's copy of its index.
const inCopy = " copy"

// TiedBy is the fact of a result that holds only in this worktree, for the sake of some thing there.
func (c *Checkout) TiedBy(thing string) fact.Fact {
	f := fact.Fact{Kind: fact.Worktree, Name: thing, State: c.identity()}
	if c.IsInCopy() {
		f.State += inCopy
	}
	return f
}

// identity differs even between two worktrees that had the same path.
func (c *Checkout) identity() string {
	return c.remembered(fact.Fact{Kind: fact.Worktree}, func(string) string {
		repo := c.Home().Repo
		id, _ := identity.Read(repo.Admin)
		return digests.Of([]byte(repo.Root + "\x00" + id.Token))
	})
}

func (c *Checkout) worktreeState(f fact.Fact) string {
	switch {
	case c.IsCommit():
		return fact.Absent
	case c.Staging != nil && f.State == c.identity()+inCopy:
		return f.State
	}
	return c.identity()
}
