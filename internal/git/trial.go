package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Pair is two commits to merge. They share some history.
type Pair struct{ Ours, Theirs ID }

// A Trial is a merge made with no worktree.
type Trial struct {
	// Tree holds the conflict markers, if there are conflicts.
	Tree      ID
	Conflicts []Conflict
}

// Is reports whether the merge is clean, and comes to tree.
func (t Trial) Is(tree ID) bool { return len(t.Conflicts) == 0 && t.Tree == tree }

// A Conflict is a file that could not be merged, with each version that there is.
type Conflict struct {
	Path               string
	Mode               Mode
	Base, Ours, Theirs ID
}

// ConflictPaths returns the conflicts' paths.
func ConflictPaths(conflicts []Conflict) (paths []string) {
	for _, conflict := range conflicts {
		paths = append(paths, conflict.Path)
	}
	return paths
}

// TryMerges merges each pair, all in one process.
func (r *Repo) TryMerges(ctx context.Context, pairs ...Pair) ([]Trial, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	var lines strings.Builder
	for _, pair := range pairs {
		fmt.Fprintln(&lines, pair.Ours, pair.Theirs)
	}
	out, err := r.run(ctx, call{args: []string{"merge-tree", "--stdin", "--no-messages", "-z"}, stdin: strings.NewReader(lines.String())})
	if err != nil {
		return nil, err
	}
	// Each merge is whether it was clean, its tree, its conflicts, and an empty record.
	var trials []Trial
	for merge := range strings.SplitSeq(strings.TrimSuffix(out, "\x00\x00"), "\x00\x00") {
		if records := strings.Split(merge, "\x00"); len(records) >= 2 && IsID(records[1]) {
			trial := Trial{Tree: ID(records[1]), Conflicts: parseStages(records[2:])}
			if records[0] != "1" && len(trial.Conflicts) == 0 {
				trial.Conflicts = []Conflict{{Path: "a renamed directory"}}
			}
			trials = append(trials, trial)
		}
	}
	if len(trials) != len(pairs) {
		return nil, fmt.Errorf("unexpected output of git merge-tree: %.200q", out)
	}
	return trials, nil
}

// parseStages reads records of "MODE ID STAGE<tab>PATH".
func parseStages(records []string) (conflicts []Conflict) {
	for _, record := range records {
		meta, path, _ := strings.Cut(record, "\t")
		fields := strings.Split(meta, " ")
		if len(fields) != 3 {
			continue
		}
		if len(conflicts) == 0 || conflicts[len(conflicts)-1].Path != path {
			conflicts = append(conflicts, Conflict{Path: path, Mode: parseMode(fields[0])})
		}
		conflict := &conflicts[len(conflicts)-1]
		if version := map[string]*ID{"1": &conflict.Base, "2": &conflict.Ours, "3": &conflict.Theirs}[fields[2]]; version != nil {
			*version = ID(fields[1])
		}
		if conflict.Mode != parseMode(fields[0]) {
			conflict.Mode = 0 // The versions disagree on it.
		}
	}
	return conflicts
}

// ReadBlob returns a file's content, as the repository has it.
func (r *Repo) ReadBlob(ctx context.Context, blob ID) ([]byte, error) {
	out, err := r.read(ctx, "cat-file", "blob", string(blob))
	return []byte(out), err
}

// MergeTexts merges three versions of a file, using the folder temp, and stores
// the result. It returns "" if they conflict.
func (r *Repo) MergeTexts(ctx context.Context, temp string, ours, base, theirs []byte) (ID, error) {
	args := []string{"merge-file", "--stdout", "--quiet", "--"}
	for i, version := range [][]byte{ours, base, theirs} {
		args = append(args, filepath.Join(temp, fmt.Sprint("version", i)))
		if err := os.WriteFile(args[len(args)-1], version, 0o600); err != nil {
			return "", err
		}
	}
	merged, err := r.read(ctx, args...)
	if err != nil {
		return "", ctx.Err() // Its exit status counts the conflicts.
	}
	out, err := r.run(ctx, call{args: []string{"hash-object", "-w", "--no-filters", "--stdin"}, stdin: strings.NewReader(merged)})
	return ID(strings.TrimSpace(out)), err
}

// TreeWith returns tree with some files replaced, or removed where the mode is
// zero. It uses a throwaway index in the folder temp.
func (r *Repo) TreeWith(ctx context.Context, temp string, tree ID, files []TreeEntry) (_ ID, err error) {
	var out string
	for _, c := range []call{{args: []string{"read-tree", string(tree)}}, setEntries(files), {args: []string{"write-tree"}}} {
		c.args = r.quietly(ctx, slices.Concat([]string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"}, c.args)...)
		c.env = []string{"GIT_INDEX_FILE=" + filepath.Join(temp, "index")}
		if out, err = r.run(ctx, c); err != nil {
			return "", err
		}
	}
	return ID(strings.TrimSpace(out)), nil
}

func setEntries(files []TreeEntry) call {
	var entries strings.Builder
	for _, file := range files {
		fmt.Fprintf(&entries, "%o %s\t%s\x00", file.Mode, file.ID, file.Path)
	}
	return call{args: []string{"update-index", "-z", "--index-info"}, stdin: strings.NewReader(entries.String())}
}

// CopyCommit makes a commit with the message, the author and the author's date
// of original, as a rebase does.
func (r *Repo) CopyCommit(ctx context.Context, original, tree, parent ID, sign bool) (ID, error) {
	const format = "--format=GIT_AUTHOR_NAME=%an%x00GIT_AUTHOR_EMAIL=%ae%x00GIT_AUTHOR_DATE=@%ad%x00%B"
	records, err := r.readRecords(ctx, slices.Concat(plainLog, []string{"-1", "--date=raw", format, string(original), "--"})...)
	if err != nil {
		return "", err
	}
	if len(records) != 4 {
		return "", fmt.Errorf("unexpected output of git log: %.200q", records)
	}
	as := *r
	as.env = r.env.With(records[:3]...)
	return as.CommitTree(ctx, NewCommit{Tree: tree, Parents: []ID{parent}, Message: records[3], Sign: sign})
}
