package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/smallfile"
)

// A TreeEntry is a file, symlink or submodule in a commit.
type TreeEntry struct {
	Path string
	Mode Mode
	ID   ID
}

// ListTree lists everything in a commit, sorted by path.
func (r *Repo) ListTree(ctx context.Context, commit ID) ([]TreeEntry, error) {
	records, err := r.readRecords(ctx, "ls-tree", "-r", "-z", "--full-tree", string(commit))
	if err != nil {
		return nil, err
	}
	return parseTree(records)
}

func parseTree(records []string) ([]TreeEntry, error) {
	entries := make([]TreeEntry, 0, len(records))
	for _, record := range records {
		meta, path, _ := strings.Cut(record, "\t")
		fields := strings.Split(meta, " ")
		if len(fields) != 3 || path == "" {
			return nil, fmt.Errorf("unexpected output of git ls-tree: %q", record)
		}
		entries = append(entries, TreeEntry{Path: path, Mode: parseMode(fields[0]), ID: ID(fields[2])})
	}
	return entries, nil
}

func parseMode(octal string) Mode {
	mode, _ := strconv.ParseUint(octal, 8, 32)
	return Mode(mode)
}

// ReadFile returns a file as a commit has it, through symlinks within the
// commit. The path holds no newline. It stops one byte past smallfile.MaxBytes.
func (r *Repo) ReadFile(ctx context.Context, commit ID, path string) (content []byte, found bool, err error) {
	const header = "blob\n"
	// The last byte is dropped: it is Git's closing newline, or past the limit.
	out := &firstBytes{room: len(header) + smallfile.MaxBytes + 2}
	_, err = r.run(ctx, call{
		args:  []string{"cat-file", "--batch=%(objecttype)", "--follow-symlinks"},
		stdin: strings.NewReader(string(commit) + ":" + path + "\n"), stdout: out,
	})
	if out.room == 0 {
		err = nil // Git was cut off.
	}
	body, isBlob := bytes.CutPrefix(out.kept, []byte(header))
	if err != nil || !isBlob || len(body) == 0 {
		return nil, false, err
	}
	return body[:len(body)-1], true, nil
}

// firstBytes keeps what it has room for, and refuses the rest.
type firstBytes struct {
	kept []byte
	room int
}

func (f *firstBytes) Write(data []byte) (int, error) {
	n := min(len(data), f.room)
	f.kept, f.room = append(f.kept, data[:n]...), f.room-n
	if n < len(data) {
		return n, io.ErrShortWrite
	}
	return n, nil
}

// A Change is a path that differs between two trees. The mode of a side that
// lacks it is zero.
type Change struct {
	Path             string
	OldMode, NewMode Mode
	NewID            ID
}

// Paths returns the changes' paths.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// rawDiff overrides each setting that could hide a change.
var rawDiff = []string{"--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"}

// Diff lists what differs between two commits.
func (r *Repo) Diff(ctx context.Context, from, to ID) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	return r.diff(ctx, slices.Concat([]string{"diff-tree", "-r"}, rawDiff, []string{string(from), string(to), "--"}))
}

// Staged lists what differs between a commit and the index.
func (r *Repo) Staged(ctx context.Context, commit ID) ([]Change, error) {
	return r.diff(ctx, slices.Concat([]string{"-c", "core.fsmonitor=false", "diff-index", "--cached"}, rawDiff, []string{string(commit), "--"}))
}

func (r *Repo) diff(ctx context.Context, args []string) ([]Change, error) {
	records, err := r.readRecords(ctx, args...)
	if err != nil {
		return nil, err
	}
	return parseRawDiff(records)
}

func parseRawDiff(records []string) ([]Change, error) {
	var changes []Change
	for pair := range slices.Chunk(records, 2) {
		fields := strings.Split(strings.TrimPrefix(pair[0], ":"), " ")
		if len(pair) != 2 || len(fields) != 5 {
			return nil, fmt.Errorf("unexpected output of git diff: %q", pair[0])
		}
		changes = append(changes, Change{
			Path: pair[1], OldMode: parseMode(fields[0]), NewMode: parseMode(fields[1]), NewID: ID(fields[3]),
		})
	}
	return changes, nil
}

// TopLevelNames returns the files and folders at the top of a commit.
func (r *Repo) TopLevelNames(ctx context.Context, commit ID) (map[string]bool, error) {
	records, err := r.readRecords(ctx, "ls-tree", "-z", "--name-only", "--full-tree", string(commit))
	names := map[string]bool{}
	for _, name := range records {
		names[name] = true
	}
	return names, err
}

// Gitlink returns the commit of the submodule at path, or "" if there is none.
func (r *Repo) Gitlink(ctx context.Context, commit ID, path string) (ID, error) {
	if commit == "" {
		return "", nil
	}
	records, err := r.readRecords(ctx, "ls-tree", "-z", "--full-tree", string(commit), "--", ":(literal)"+path)
	if err != nil {
		return "", err
	}
	entries, err := parseTree(records)
	if len(entries) != 1 || entries[0].Mode != ModeSubmodule {
		return "", err
	}
	return entries[0].ID, err
}

// SameEntry reports whether two commits have the same at path, or both nothing.
func (r *Repo) SameEntry(ctx context.Context, a, b ID, path string) bool {
	_, err := r.read(ctx, "diff-tree", "-r", "--quiet", string(a), string(b), "--", ":(literal)"+path)
	return err == nil
}
