package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/tempdir"
)

// A StandIn is a commit that joins no branch. It has the content of a commit or a tree, and other parents.
// That is how a merge is given its base: `merge-tree --merge-base` needs Git 2.40, and `git merge` has no such option.
type StandIn struct {
	Content ID
	Parents []ID
	// Name is its subject, if a user may see that.
	Name string
}

// WriteStandIns writes any number of stand-ins in two processes.
func (r *Repo) WriteStandIns(ctx context.Context, standIns ...StandIn) ([]ID, error) {
	if len(standIns) == 0 {
		return nil, nil
	}
	contents := make([]ID, len(standIns))
	for i, each := range standIns {
		contents[i] = each.Content
	}
	trees, err := r.TreesOf(ctx, contents)
	if err != nil {
		return nil, err
	}
	temp, err := NewTempFolder()
	if err != nil {
		return nil, err
	}
	defer temp.Remove()
	var files strings.Builder
	for i, each := range standIns {
		file := filepath.Join(temp.Path, strconv.Itoa(i))
		if err := os.WriteFile(file, each.encode(trees[i]), 0o600); err != nil {
			return nil, err
		}
		files.WriteString(quotePath(file) + "\n")
	}
	out, err := r.run(ctx, call{
		args:  []string{"hash-object", "-w", "-t", "commit", "--no-filters", "--stdin-paths"},
		stdin: strings.NewReader(files.String()),
	})
	return idsIn(out), err
}

func (s StandIn) encode(tree ID) []byte {
	// The date is a late one, since Git's walks expect a commit to be younger than its parents.
	const nobody = "git discern <git-discern@localhost> 4000000000 +0000"
	object := fmt.Appendf(nil, "tree %s\n", tree)
	for _, parent := range s.Parents {
		object = fmt.Appendf(object, "parent %s\n", parent)
	}
	return fmt.Appendf(object, "author %[1]s\ncommitter %[1]s\n\n%[2]s\n", nobody, cmp.Or(s.Name, "Stand-in"))
}

// TreesOf returns the tree of each commit. A tree is its own.
func (r *Repo) TreesOf(ctx context.Context, commits []ID) ([]ID, error) {
	questions := make([]ID, len(commits))
	for i, commit := range commits {
		questions[i] = commit + "^{tree}"
	}
	out, err := r.run(ctx, call{
		args: []string{"cat-file", "--batch-check=%(objectname)", "--buffer"}, stdin: lineEach(questions),
	})
	if err != nil {
		return nil, err
	}
	trees := idsIn(out)
	if len(trees) != len(commits) {
		return nil, result.Fail(result.GitFailed, "Git lacks a commit that a merge needs: %.200q", out).
			Next("Check the repository with: git fsck")
	}
	return trees, nil
}

// NewTempFolder makes a folder for what a merge writes on its way.
func NewTempFolder() (*tempdir.Folder, error) {
	return tempFolder("cannot try the merge in the temp directory")
}

// tempFolder takes the words with which its error begins.
func tempFolder(problem string) (*tempdir.Folder, error) {
	folder, err := tempdir.Work.Create()
	if err != nil {
		return nil, result.Fail(result.IOError, "%s: %v", problem, err).
			Next("Set TMPDIR to a folder that can be written and has space.")
	}
	return folder, nil
}

// quotePath spells a path as Git reads one from a line or a list.
func quotePath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}
