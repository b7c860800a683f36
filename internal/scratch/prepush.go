package scratch

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/executor"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/text"
)

// A Push is what Git tells a pre-push hook.
type Push struct {
	// Remote is the remote's name, if the hook passed it on.
	Remote  string
	Updates []Update
}

// An Update is one ref that a push would change.
type Update struct {
	Ref      string
	New, Old git.ID
}

// ReadUpdates parses lines of `LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID`. The
// first is whatever the user typed, and may hold spaces.
func ReadUpdates(input io.Reader) ([]Update, error) {
	var updates []Update
	lines := bufio.NewScanner(input)
	malformed := func(cause string) error {
		return result.Fail(result.Usage, "--pre-push reads what Git gives a pre-push hook, but %s", cause).
			Next("Call it from that hook; `git discern setup hooks` installs one. To gate one commit, use --rev.")
	}
	for lines.Scan() {
		fields := strings.FieldsFunc(lines.Text(), func(r rune) bool { return r == ' ' })
		if len(fields) == 0 {
			continue
		}
		last := fields[max(len(fields)-3, 0):]
		if len(fields) < 4 || !git.IsID(last[0]) || !git.IsID(last[2]) {
			return nil, malformed(fmt.Sprintf("it got %.200q", lines.Text()))
		}
		updates = append(updates, Update{Ref: last[1], New: git.ID(last[0]), Old: git.ID(last[2])})
	}
	if err := lines.Err(); err != nil {
		return nil, malformed(err.Error())
	}
	return updates, nil
}

// A tip is a commit to gate, and the base to hold it to, if not the usual one.
type tip struct{ commit, base git.ID }

// Gate is `done --pre-push`. It stops at the first commit that fails.
func (push Push) Gate(ctx context.Context, x *executor.Executor, p *project.Project, request gate.Request) (total *gate.Report, err error) {
	total = gate.NewReport()
	tips, err := push.tips(ctx, p)
	if err != nil {
		return total, err
	}
	g := New(x, p)
	defer func() { total.Hints = append(total.Hints, g.Close(ctx)...) }()
	total.Message = "Nothing to gate: the push brings the remote no new commit."
	var passed []string
	for _, each := range tips {
		own := request
		if own.Base = cmp.Or(each.base, request.Base); each.base != "" {
			// What an owner allowed at a landing stays allowed when it is pushed.
			allowed, err := receipt.AllowedBetween(ctx, p.Repo, each.base, each.commit)
			if own.AllowLooser = slices.Concat(request.AllowLooser, allowed); err != nil {
				return total, err
			}
		}
		report, err := g.Check(ctx, p, each.commit, own)
		report.Steps, report.Hints = slices.Concat(total.Steps, report.Steps), slices.Concat(total.Hints, report.Hints)
		report.Data.GateRan, report.Data.Plan = report.Data.GateRan || total.Data.GateRan, slices.Concat(total.Data.Plan, report.Data.Plan)
		if total = report; err != nil {
			return total, err
		}
		if passed = append(passed, each.commit.Short()); len(passed) > 1 && !request.DryRun {
			total.Message = "Green: " + text.Names(passed) + " pass."
		}
	}
	return total, nil
}

func (push Push) tips(ctx context.Context, p *project.Project) (tips []tip, err error) {
	found, err := p.Trunk(ctx)
	if err != nil {
		return nil, err
	}
	for _, update := range push.Updates {
		if update.New.IsZero() || !strings.HasPrefix(update.Ref, git.BranchRefs) && !strings.HasPrefix(update.Ref, "refs/tags/") {
			continue
		}
		var pushed tip
		if pushed.commit, err = p.Repo.Resolve(ctx, string(update.New)); err != nil {
			return nil, err
		} else if pushed.commit == "" {
			continue // A tag of a blob or a tree.
		}
		known := []string{"--max-count=1", "--ignore-missing", string(pushed.commit), "--not"}
		if remote := cmp.Or(push.Remote, found.Remote); remote != "" && p.Repo.IsValidBranch(ctx, remote) {
			known = append(known, "--remotes="+remote+"/")
		}
		if !update.Old.IsZero() {
			known = append(known, string(update.Old))
		}
		if fresh, err := p.Repo.RevList(ctx, known...); err != nil {
			return nil, err
		} else if len(fresh) == 0 {
			continue
		}
		if update.Ref == found.Ref() && !update.Old.IsZero() {
			if pushed.base, err = p.Repo.Resolve(ctx, string(update.Old)); err != nil {
				return nil, err
			}
		}
		if !slices.Contains(tips, pushed) {
			tips = append(tips, pushed)
		}
	}
	return tips, nil
}
