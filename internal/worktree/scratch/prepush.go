package scratch

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/trunk"
	"github.com/git-discern/git-discern/pkg/adminstate"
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

// AssumeHead makes this a push of HEAD, for want of Git's list. It is sure only
// if no other branch or tag has a commit that the remote lacks.
func (push *Push) AssumeHead(ctx context.Context, repo *git.Repo) (sure bool, err error) {
	head := repo.Head
	if head.Commit == "" {
		return false, nil
	}
	push.Updates = []Update{{Ref: git.BranchRefs + cmp.Or(head.Branch, "HEAD"), New: head.Commit}}
	selection := []string{"--max-count=1", "--branches", "--tags", "--not", string(head.Commit)}
	if repo.IsValidBranch(ctx, push.Remote) {
		selection = append(selection, "--remotes="+push.Remote+"/")
		if push.Updates[0].Old, err = repo.Resolve(ctx, git.RemoteRefs+push.Remote+"/"+cmp.Or(head.Branch, "HEAD")); err != nil {
			return false, err
		}
	}
	others, err := repo.RevList(ctx, selection...)
	return len(others) == 0, err
}

// A tip is a commit to gate, and its base: what the remote has of the trunk, if anything.
type tip struct{ commit, base git.ID }

// Gate is `done --pre-push`. It stops at the first commit that fails.
func (push Push) Gate(ctx context.Context, g *gate.Gate, p *project.Project, request gate.Request) (total *gate.Report, err error) {
	total = gate.NewReport()
	tips, skipped, err := push.tips(ctx, p)
	if err != nil {
		return total, err
	}
	scratch := New(g, p)
	defer func() { total.Hints = append(total.Hints, scratch.Close(ctx)...) }()
	total.Message = "Nothing to gate: the push brings the remote no new commit."
	if total.Hints = skipped; len(skipped) > 0 {
		total.Message = "Nothing to gate."
	}
	var passed []string
	var receipts []*receipt.Receipt
	for _, each := range tips {
		own := request
		// What an owner allowed for this very commit stays allowed when it is pushed.
		for _, stored := range receipt.For(p.Repo, adminstate.GateReceipt, each.commit) {
			own.AllowLooser = slices.Concat(own.AllowLooser, stored.AllowLooser)
		}
		if each.base != "" {
			// So does what was allowed at a landing.
			allowed, err := each.allowedAtLandings(ctx, p)
			if err != nil {
				return total, err
			}
			own.Base = each.base
			own.AllowLooser = slices.Concat(own.AllowLooser, allowed)
		}
		report, err := scratch.checkPushed(ctx, p, each.commit, own)
		total = carryOver(total, report)
		if err != nil {
			return total, err
		}
		if passed = append(passed, each.commit.Short()); report.Receipt != nil {
			receipts = append(receipts, report.Receipt)
		}
		if len(passed) > 1 && !request.DryRun {
			total.Message = "Green: " + text.Names(passed) + " pass."
		}
	}
	g.Share(ctx, p, receipts, request, total)
	return total, nil
}

// allowedAtLandings lists the standards that a landing since the base was allowed
// to loosen, and that are no looser now than that landing left them.
func (t tip) allowedAtLandings(ctx context.Context, p *project.Project) (names []string, err error) {
	landings, err := receipt.AllowedBetween(ctx, p.Repo, t.base, t.commit)
	if err != nil || len(landings) == 0 {
		return nil, err
	}
	pushed, err := p.WrittenConfigAt(ctx, t.commit)
	if err != nil {
		return nil, err
	}
	for _, landed := range landings {
		allowed, err := p.WrittenConfigAt(ctx, landed.Commit)
		if err != nil {
			return nil, err
		}
		since := weakening.Compare(allowed, pushed).Loosened
		for _, name := range landed.AllowLooser {
			if !slices.ContainsFunc(since, func(loosened weakening.Loosening) bool { return loosened.Name == name }) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// carryOver makes the latest report tell of the earlier commits too.
func carryOver(earlier, latest *gate.Report) *gate.Report {
	latest.Steps = slices.Concat(earlier.Steps, latest.Steps)
	latest.Hints = slices.Concat(earlier.Hints, latest.Hints)
	latest.Data.Plan = slices.Concat(earlier.Data.Plan, latest.Data.Plan)
	latest.Data.GateRan = earlier.Data.GateRan || latest.Data.GateRan
	return latest
}

// tips also says which refs are skipped, and why.
func (push Push) tips(ctx context.Context, p *project.Project) (tips []tip, skipped []string, err error) {
	found, err := p.Trunk(ctx)
	if err != nil {
		return nil, nil, err
	}
	remote := cmp.Or(push.Remote, found.Remote)
	if remote != "" && !p.Repo.IsValidBranch(ctx, remote) {
		remote = "" // A URL or a path has no remote-tracking branches.
	}
	for _, update := range push.Updates {
		var pushed tip
		vouching := remote
		if isTrunk(found, update.Ref) {
			vouching = "" // The remote's other branches may have been pushed with no gate.
		}
		if pushed.commit, err = update.freshCommit(ctx, p.Repo, vouching); err != nil {
			return nil, nil, err
		}
		if pushed.commit == "" {
			continue
		}
		why, err := whySkipped(ctx, p, found, update.Ref, pushed.commit)
		if err != nil {
			return nil, nil, err
		} else if why != "" {
			skipped = append(skipped, fmt.Sprintf("Skipped %s, which is pushed with no gate: %s.", update.Ref, why))
			continue
		}
		if pushed.base, err = update.base(ctx, p.Repo, pushed.commit, found, remote); err != nil {
			return nil, nil, err
		}
		if !slices.Contains(tips, pushed) {
			tips = append(tips, pushed)
		}
	}
	return tips, skipped, nil
}

// base is where a pushed commit leaves the remote's trunk. A break on the local
// trunk that has not been pushed yet goes with the commit, so it is part of the change.
func (u Update) base(ctx context.Context, repo *git.Repo, commit git.ID, found trunk.Trunk, remote string) (git.ID, error) {
	if u.Ref == found.Ref() && !u.Old.IsZero() {
		return repo.Resolve(ctx, string(u.Old))
	}
	if remote == "" || found.Name == "" {
		return "", nil
	}
	theirs, err := repo.Resolve(ctx, "refs/remotes/"+remote+"/"+found.Name)
	if err != nil || theirs == "" {
		return "", err
	}
	return repo.MergeBase(ctx, theirs, commit)
}

// freshCommit returns what a branch or tag is moved to, or "" if that is no
// commit, or one that the ref has already, or a branch of remote if that is given.
func (u Update) freshCommit(ctx context.Context, repo *git.Repo, remote string) (git.ID, error) {
	isBranchOrTag := strings.HasPrefix(u.Ref, git.BranchRefs) || strings.HasPrefix(u.Ref, "refs/tags/")
	if u.New.IsZero() || !isBranchOrTag {
		return "", nil
	}
	commit, err := repo.Resolve(ctx, string(u.New))
	if err != nil || commit == "" {
		return "", err
	}
	selection := []string{"--max-count=1", "--ignore-missing", string(commit), "--not"}
	if remote != "" {
		selection = append(selection, "--remotes="+remote+"/")
	}
	if !u.Old.IsZero() {
		selection = append(selection, string(u.Old))
	}
	fresh, err := repo.RevList(ctx, selection...)
	if err != nil || len(fresh) == 0 {
		return "", err
	}
	return commit, nil
}
