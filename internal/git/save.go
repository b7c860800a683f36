package git

import (
	"context"
	"fmt"
	"strings"
)

// Work is what is on disk and in no commit.
type Work struct {
	Paths []string
	// Verbatim are files to save byte for byte, since their filter drops something.
	Verbatim []TreeEntry
	Message  string
}

// SaveWork commits the work on top of HEAD, using a throwaway index. What is
// only staged is kept as a second parent.
func (r *Repo) SaveWork(ctx context.Context, indexFile string, work Work) (ID, error) {
	env := []string{"GIT_INDEX_FILE=" + indexFile}
	saved := NewCommit{Message: work.Message, Private: true}
	if r.Head.Commit != "" {
		saved.Parents = []ID{r.Head.Commit}
		if _, err := r.run(ctx, call{args: r.quietly(ctx, "read-tree", string(r.Head.Commit)), env: env}); err != nil {
			return "", err
		}
	}
	if err := r.stage(ctx, env, work.Paths); err != nil {
		return "", err
	}
	if err := r.stageVerbatim(ctx, env, work.Verbatim); err != nil {
		return "", err
	}
	tree, err := r.run(ctx, call{args: []string{"write-tree"}, env: env})
	if err != nil {
		return "", err
	}
	saved.Tree = ID(strings.TrimSpace(tree))
	// An index in conflict has no tree, and its stages are in the commits being merged.
	if staged, err := r.readLine(ctx, "write-tree"); err == nil && ID(staged) != saved.Tree && ID(staged) != r.Head.Tree {
		index, err := r.CommitTree(ctx, NewCommit{Tree: ID(staged), Parents: saved.Parents, Message: "What was staged", Private: true})
		if err != nil {
			return "", err
		}
		saved.Parents = append(saved.Parents, index)
	}
	return r.CommitTree(ctx, saved)
}

func (r *Repo) stageVerbatim(ctx context.Context, env []string, files []TreeEntry) error {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	ids, err := r.hashFiles(ctx, paths, "-w", "--no-filters")
	if err != nil || len(ids) == 0 {
		return err
	}
	var entries strings.Builder
	for i, file := range files {
		fmt.Fprintf(&entries, "%o %s\t%s\x00", file.Mode, ids[i], file.Path)
	}
	args := r.quietly(ctx, "update-index", "-z", "--index-info")
	_, err = r.run(ctx, call{args: args, env: env, stdin: strings.NewReader(entries.String())})
	return err
}
