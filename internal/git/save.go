package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Work is what is on disk and in no commit.
type Work struct {
	// Paths are saved as `git add` would, or as removed.
	Paths []string
	// Verbatim are regular files to save byte for byte, with no filter.
	Verbatim []TreeEntry
	Message  string
}

// SaveWork commits the work on top of HEAD, using a throwaway index. What is
// only staged is kept as a second parent.
func (r *Repo) SaveWork(ctx context.Context, indexFile string, work Work) (_ ID, err error) {
	env := []string{"GIT_INDEX_FILE=" + indexFile}
	saved := NewCommit{Message: work.Message, Private: true}
	if r.Head.Commit != "" {
		saved.Parents = []ID{r.Head.Commit}
	}
	staged, err := r.writeStaged(ctx, env)
	if err != nil {
		return "", err
	}
	if err := r.stage(ctx, env, work.Paths); err != nil {
		return "", err
	}
	if err := r.stageVerbatim(ctx, env, work.Verbatim); err != nil {
		return "", err
	}
	if saved.Tree, err = r.writeTree(ctx, env); err != nil {
		return "", err
	}
	if staged != saved.Tree && staged != r.Head.Tree {
		index, err := r.CommitTree(ctx, NewCommit{Tree: staged, Parents: saved.Parents, Message: "What was staged", Private: true})
		if err != nil {
			return "", err
		}
		saved.Parents = append(saved.Parents, index)
	}
	return r.CommitTree(ctx, saved)
}

// writeStaged fills the throwaway index with what is staged, and returns its
// tree. That leaves out a path in conflict, whose sides are in the commits
// being merged.
func (r *Repo) writeStaged(ctx context.Context, env []string) (ID, error) {
	index, err := r.ReadIndex(ctx)
	if err != nil {
		return "", err
	}
	var entries []TreeEntry
	for _, entry := range index.Entries {
		if !entry.Unsettled {
			entries = append(entries, TreeEntry{Path: entry.Path, Mode: entry.Mode, ID: entry.ID.ID()})
		}
	}
	if err := r.stageEntries(ctx, env, entries); err != nil {
		return "", err
	}
	return r.writeTree(ctx, env)
}

func (r *Repo) writeTree(ctx context.Context, env []string) (ID, error) {
	// A partial clone lacks blobs that its index names.
	tree, err := r.run(ctx, call{args: r.quietly(ctx, "write-tree", "--missing-ok"), env: env})
	return ID(strings.TrimSpace(tree)), err
}

func (r *Repo) stageVerbatim(ctx context.Context, env []string, files []TreeEntry) error {
	files, paths := slices.Clone(files), make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	ids, err := r.hashFiles(ctx, paths, "-w", "--no-filters")
	if err != nil || len(ids) == 0 {
		return err
	}
	for i := range files {
		files[i].ID = ids[i]
	}
	return r.stageEntries(ctx, env, files)
}

// listEntries is the input of `update-index -z --index-info`.
func listEntries(entries []TreeEntry) string {
	var input strings.Builder
	for _, entry := range entries {
		fmt.Fprintf(&input, "%o %s\t%s\x00", entry.Mode, entry.ID, entry.Path)
	}
	return input.String()
}

func (r *Repo) stageEntries(ctx context.Context, env []string, entries []TreeEntry) error {
	args := r.quietly(ctx, "-c", "core.splitIndex=false", "update-index", "--replace", "-z", "--index-info")
	_, err := r.run(ctx, call{args: args, env: env, stdin: strings.NewReader(listEntries(entries))})
	return err
}
