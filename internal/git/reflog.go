package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A MoveKind is how a ref came to a commit.
type MoveKind int

// The kinds of move.
const (
	// Reset is any move that may have left commits behind with nothing in their place.
	Reset MoveKind = iota
	Created
	// Committed put a new commit on top, as a commit, a cherry-pick or a revert does.
	Committed
	Amended
	// Combined made the commit by a merge or a rebase.
	Combined
	// Followed took commits that were made elsewhere, and gave up none that it has no copy of.
	Followed
)

// A Move is one entry of a reflog.
type Move struct {
	To       ID
	Kind     MoveKind
	IsRebase bool
	// FormerName is set if the ref was renamed.
	FormerName string
}

// Makes reports whether the commit was made on this ref.
func (m Move) Makes() bool { return slices.Contains([]MoveKind{Committed, Amended, Combined}, m.Kind) }

// A Reflog says how a ref moved, the latest move first.
type Reflog []Move

// Has reports whether the ref has stood at commit.
func (l Reflog) Has(commit ID) bool {
	return slices.ContainsFunc(l, func(move Move) bool { return move.To == commit })
}

// IsWhole reports whether the log goes back to the making of the ref.
func (l Reflog) IsWhole() bool { return len(l) > 0 && l[len(l)-1].Kind == Created }

// OnlyRewrote reports whether the ref has stood at commit, and has not been reset since.
func (l Reflog) OnlyRewrote(commit ID) bool {
	for _, move := range l {
		if move.To == commit {
			return true
		}
		if move.Kind == Reset || move.Kind == Created {
			return false
		}
	}
	return false
}

// WasRebasedSince reports whether a rebase has moved the ref since it last stood at commit.
func (l Reflog) WasRebasedSince(commit ID) bool {
	at := slices.IndexFunc(l, func(move Move) bool { return move.To == commit })
	return slices.ContainsFunc(l[:max(at, 0)], func(move Move) bool { return move.IsRebase })
}

// parseMove reads the reason that Git logs, such as "commit (amend): Subject". Git never translates it.
func parseMove(to ID, reason string) Move {
	action, detail, _ := strings.Cut(reason, ": ")
	command, _, _ := strings.Cut(action, " ")
	move := Move{To: to}
	if names, isRename := strings.CutPrefix(detail, "renamed "); isRename && strings.EqualFold(command, "branch") {
		move.Kind = Followed
		move.FormerName, _, _ = strings.Cut(names, " ")
		return move
	}
	switch command {
	case "commit", "revert", "am":
		if move.Kind = Committed; action == "commit (amend)" {
			move.Kind = Amended
		}
	case "cherry-pick":
		if move.Kind = Committed; detail == "fast-forward" {
			move.Kind = Followed
		}
	case "merge", "pull", "rebase", "rewritten":
		move.Kind, move.IsRebase = Combined, command == "rewritten" || strings.Contains(action, "(finish)")
		if strings.HasPrefix(strings.ToLower(detail), "fast-forward") || strings.HasSuffix(detail, " onto "+string(to)) {
			move.Kind = Followed
		}
	case "discern":
		move.Kind = Followed
	case "branch":
		if strings.HasPrefix(detail, "Created from ") {
			move.Kind = Created
		}
	}
	return move
}

// Reflog reads the log of a ref, given by its full name.
func (r *Repo) Reflog(ctx context.Context, ref string) (log Reflog) {
	if r.hasReftable() {
		return r.askForReflogs(ctx, ref)[ref]
	}
	// Each line is "OLD NEW WHO WHEN<tab>REASON".
	content, _ := os.ReadFile(filepath.Join(r.Admin.Common, "logs", ref))
	for line := range strings.Lines(string(content)) {
		head, reason, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.Fields(head); len(fields) > 1 && IsID(fields[1]) {
			log = append(log, parseMove(ID(fields[1]), reason))
		}
	}
	slices.Reverse(log)
	return log
}

// BranchLogs reads the log of every local branch that has one, by its full name.
func (r *Repo) BranchLogs(ctx context.Context) map[string]Reflog {
	if r.hasReftable() {
		return r.askForReflogs(ctx, "--glob="+BranchRefs+"*")
	}
	logs, folder := map[string]Reflog{}, os.DirFS(filepath.Join(r.Admin.Common, "logs"))
	_ = fs.WalkDir(folder, strings.TrimSuffix(BranchRefs, "/"), func(ref string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			logs[ref] = r.Reflog(ctx, ref)
		}
		return nil
	})
	return logs
}

func (r *Repo) askForReflogs(ctx context.Context, selection string) map[string]Reflog {
	args := slices.Concat(plainLog, []string{"--walk-reflogs", "--format=%H %gD %gs", selection, "--"})
	entries, _ := r.readRecords(ctx, args...)
	logs := map[string]Reflog{}
	for _, entry := range entries {
		if fields := strings.SplitN(entry, " ", 3); len(fields) == 3 {
			ref, _, _ := strings.Cut(fields[1], "@{")
			logs[ref] = append(logs[ref], parseMove(ID(fields[0]), fields[2]))
		}
	}
	return logs
}
