package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// plainLog is `git log` without the settings that would add to its output.
var plainLog = []string{"log", "-z", "--no-show-signature", "--no-notes", "--no-follow", "--no-color", "--encoding=UTF-8"}

// A LogEntry is one commit of a history.
type LogEntry struct {
	Commit  ID        `json:"commit"`
	Subject string    `json:"subject"`
	Author  string    `json:"author"`
	At      time.Time `json:"at"`
	Message string    `json:"-"`
	Tree    ID        `json:"-"`
	Parents []ID      `json:"-"`
}

// Log lists the commits that tip has and none of without has, parents first.
func (r *Repo) Log(ctx context.Context, tip ID, without ...ID) ([]LogEntry, error) {
	selection := []string{"--reverse", "--topo-order", string(tip)}
	for _, commit := range without {
		selection = append(selection, "^"+string(commit))
	}
	return r.readLog(ctx, append(selection, "--")...)
}

// Describe returns the entry of each commit, in one process.
func (r *Repo) Describe(ctx context.Context, commits []ID) (map[ID]LogEntry, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	entries, err := r.readLog(ctx, slices.Concat([]string{"--no-walk"}, asArgs(commits), []string{"--"})...)
	described := map[ID]LogEntry{}
	for _, entry := range entries {
		described[entry.Commit] = entry
	}
	return described, err
}

// Touching lists the commits of a span that build on its start and change one
// of the paths, parents first.
func (r *Repo) Touching(ctx context.Context, span Span, paths []string) ([]LogEntry, error) {
	selection := []string{"--reverse", "--topo-order", "--ancestry-path", string(span.From + ".." + span.To)}
	return r.readLog(ctx, append(selection, pathspecs(paths)...)...)
}

func (r *Repo) readLog(ctx context.Context, selection ...string) (entries []LogEntry, err error) {
	const fields = 7
	records, err := r.readRecords(ctx, slices.Concat(plainLog, []string{"--format=%H%x00%T%x00%P%x00%ct%x00%an%x00%s%x00%B"}, selection)...)
	for ; len(records) >= fields; records = records[fields:] {
		seconds, _ := strconv.ParseInt(records[3], 10, 64)
		entries = append(entries, LogEntry{
			Commit: ID(records[0]), Tree: ID(records[1]), Parents: idsIn(records[2]),
			At: time.Unix(seconds, 0).UTC(), Author: records[4], Subject: records[5], Message: records[6],
		})
	}
	return entries, err
}

// TouchedPaths says which of the paths some commit of a span changes. It reads
// at most limit commits, the newest.
func (r *Repo) TouchedPaths(ctx context.Context, span Span, paths []string, limit int) (map[string]bool, error) {
	records, err := r.readRecords(ctx, slices.Concat(plainLog, []string{
		"--format=", "--name-only", "--no-renames", "--no-relative", "--full-history", "--ignore-submodules=none",
		"--max-count=" + strconv.Itoa(limit), string(span.From + ".." + span.To),
	}, pathspecs(paths))...)
	touched := map[string]bool{}
	for _, path := range records {
		touched[path] = true
	}
	return touched, err
}

// Trailers returns the values of a trailer in the messages of a span.
func (r *Repo) Trailers(ctx context.Context, span Span, key string) ([]string, error) {
	format := "--format=%(trailers:key=" + key + ",valueonly,unfold)"
	out, err := r.read(ctx, slices.Concat(plainLog, []string{format, string(span.From + ".." + span.To), "--"})...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 || r == '\n' }), err
}

// Newest returns those of the commits that no other of them contains.
func (r *Repo) Newest(ctx context.Context, commits ...ID) ([]ID, error) {
	if commits = slices.Compact(slices.Sorted(slices.Values(commits))); len(commits) < 2 {
		return commits, nil
	}
	out, err := r.read(ctx, append([]string{"merge-base", "--independent"}, asArgs(commits)...)...)
	return idsIn(out), err
}

// A Move is one entry of a branch's reflog.
type Move struct {
	To ID
	// Command is the first word of its reason, such as "commit" or "reset".
	Command string
}

// Reflog says how a branch moved, the latest move first.
func (r *Repo) Reflog(ctx context.Context, branch string) (moves []Move) {
	add := func(commit, reason string) {
		command, _, _ := strings.Cut(strings.Replace(reason, ":", " ", 1), " ")
		moves = append(moves, Move{ID(commit), command})
	}
	if r.hasReftable() {
		entries, _ := r.readRecords(ctx, slices.Concat(plainLog, []string{"--walk-reflogs", "--format=%H %gs", BranchRefs + branch, "--"})...)
		for _, entry := range entries {
			commit, reason, _ := strings.Cut(entry, " ")
			add(commit, reason)
		}
		return moves
	}
	// Each line is "OLD NEW WHO WHEN<tab>REASON".
	content, _ := os.ReadFile(filepath.Join(r.Admin.Common, "logs", BranchRefs, branch))
	for line := range strings.Lines(string(content)) {
		head, reason, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.Fields(head); len(fields) > 1 {
			add(fields[1], reason)
		}
	}
	slices.Reverse(moves)
	return moves
}

func idsIn(out string) (ids []ID) {
	for field := range strings.FieldsSeq(out) {
		ids = append(ids, ID(field))
	}
	return ids
}

func asArgs(ids []ID) []string {
	args := make([]string, len(ids))
	for i, id := range ids {
		args[i] = string(id)
	}
	return args
}
