package git

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// listFiles is ls-files with the shortcuts off that could hide a file.
var listFiles = []string{"-c", "core.fsmonitor=false", "-c", "core.untrackedCache=false", "ls-files", "-z"}

// Paths lists, sorted, the files that are in the index or not ignored. It is for
// callers that scan the worktree afterwards, and leaves errors to that scan.
func (r *Repo) Paths(ctx context.Context) []string {
	paths, _ := r.readRecords(ctx, slices.Concat(listFiles, []string{"--cached", "--others", "--exclude-standard"})...)
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Ignored lists the ignored files at or below the paths, or anywhere if none is given.
func (r *Repo) Ignored(ctx context.Context, paths ...string) ([]string, error) {
	args := slices.Concat(listFiles, []string{"--others", "--ignored", "--exclude-standard", "--"})
	for _, path := range paths {
		args = append(args, ":(literal)"+path)
	}
	return r.readRecords(ctx, args...)
}

// WithAttribute lists the files that have any of the attributes, each written
// as in .gitattributes.
func (r *Repo) WithAttribute(ctx context.Context, attributes []string) ([]string, error) {
	args := slices.Concat(listFiles, []string{"--cached", "--others", "--exclude-standard", "--"})
	for _, attribute := range attributes {
		args = append(args, ":(attr:"+attribute+")")
	}
	return r.readRecords(ctx, args...)
}

// AttributeFiles are where attributes may be set outside the worktree.
func (r *Repo) AttributeFiles(settings Settings) []string {
	return []string{filepath.Join(r.Admin.Common, "info", "attributes"), r.personalFile(settings, "core.attributesfile", "attributes")}
}

// HashFiles returns the blob that `git add` would make of each file, and
// writes none.
func (r *Repo) HashFiles(ctx context.Context, paths []string) ([]ID, error) {
	return r.hashFiles(ctx, paths)
}

func (r *Repo) hashFiles(ctx context.Context, paths []string, flags ...string) ([]ID, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	var input strings.Builder
	for _, path := range paths {
		input.WriteString(`"` + quote.Replace(path) + "\"\n")
	}
	out, err := r.run(ctx, call{
		args:  append([]string{"-c", "core.safecrlf=false", "hash-object", "--stdin-paths"}, flags...),
		stdin: strings.NewReader(input.String()),
	})
	if err != nil {
		return nil, err
	}
	ids := make([]ID, 0, len(paths))
	for field := range strings.FieldsSeq(out) {
		ids = append(ids, ID(field))
	}
	if len(ids) != len(paths) {
		return nil, fmt.Errorf("git hash-object gave %d ids for %d files", len(ids), len(paths))
	}
	return ids, nil
}

// RoundTrip writes what a file would hold after being added and checked out
// again. The blob goes to objectDir, not into the repository.
func (r *Repo) RoundTrip(ctx context.Context, path, objectDir string, out io.Writer) error {
	r = r.Quarantined(objectDir)
	ids, err := r.hashFiles(ctx, []string{path}, "-w")
	if err != nil {
		return err
	}
	return r.Smudge(ctx, path, ids[0], out)
}

// Smudge writes what a checkout of blob at path would hold.
func (r *Repo) Smudge(ctx context.Context, path string, blob ID, out io.Writer) error {
	_, err := r.run(ctx, call{args: []string{"cat-file", "--filters", "--path=" + path, string(blob)}, stdout: out})
	return err
}

// CommitOnly commits the one file, with the user's hooks.
func (r *Repo) CommitOnly(ctx context.Context, path, message string) error {
	args := []string{"commit", "--quiet", "--only", "--message", message, "--", ":(literal)" + path}
	_, err := r.runChange(ctx, call{args: args, mayPrompt: r.signsCommits(ctx)})
	return err
}
