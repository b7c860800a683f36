package git

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// listFiles is ls-files with the shortcuts off that could hide a file.
var listFiles = []string{"-c", "core.fsmonitor=false", "-c", "core.untrackedCache=false", "ls-files", "-z"}

// Untracked lists the files that are neither in the index nor ignored. A
// repository within the worktree is listed as its directory, with a slash.
// Unless the file system folds case, core.ignoreCase is overridden, since it
// would hide a new README beside a tracked readme.
func (r *Repo) Untracked(ctx context.Context, foldsCase bool) ([]string, error) {
	args := slices.Concat(listFiles, []string{"--others", "--exclude-standard"})
	if !foldsCase {
		args = append([]string{"-c", "core.ignoreCase=false"}, args...)
	}
	return r.readRecords(ctx, args...)
}

// Ignored lists the ignored files at or below the paths, or anywhere if none is given.
func (r *Repo) Ignored(ctx context.Context, paths ...string) ([]string, error) {
	args := slices.Concat(listFiles, []string{"--others", "--ignored", "--exclude-standard", "--"})
	for _, path := range paths {
		args = append(args, ":(literal)"+path)
	}
	return r.readRecords(ctx, args...)
}

// FilteredBy lists the files whose filter attribute is driver.
func (r *Repo) FilteredBy(ctx context.Context, driver string) ([]string, error) {
	return r.readRecords(ctx, slices.Concat(listFiles,
		[]string{"--cached", "--others", "--exclude-standard", "--", ":(attr:filter=" + driver + ")"})...)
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
	if err == nil {
		_, err = r.run(ctx, call{args: []string{"cat-file", "--filters", "--path=" + path, string(ids[0])}, stdout: out})
	}
	return err
}

// CommitOnly commits the one file, with the user's hooks.
func (r *Repo) CommitOnly(ctx context.Context, path, message string) error {
	_, err := r.runChange(ctx, call{args: []string{"commit", "--quiet", "--only", "--message", message, "--", ":(literal)" + path}})
	return err
}
