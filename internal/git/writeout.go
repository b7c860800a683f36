package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// WriteOut puts files and symlinks below dir, byte for byte as they are stored, and makes them last.
func (r *Repo) WriteOut(ctx context.Context, dir string, entries []TreeEntry) error {
	ids := make([]ID, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID
	}
	contents, err := r.ReadBlobs(ctx, ids)
	if err != nil || len(entries) == 0 {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for i, entry := range entries {
		if err := root.MkdirAll(filepath.Dir(entry.Path), 0o777); err != nil {
			return err
		}
		if err := writeEntry(root, entry, contents[i]); err != nil {
			return err
		}
	}
	return nil
}

func writeEntry(root *os.Root, entry TreeEntry, content string) error {
	_ = root.Remove(entry.Path) // An earlier try may have left it.
	mode := os.FileMode(0o600)
	switch entry.Mode {
	case ModeSymlink:
		return root.Symlink(content, entry.Path)
	case ModeExecutable:
		mode = 0o700
	}
	file, err := root.OpenFile(entry.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// IgnoredUnder says which paths Git would ignore if dir were the worktree. They need not exist.
func (r *Repo) IgnoredUnder(ctx context.Context, dir string, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	there := *r
	there.Root, there.env = dir, r.env.With("GIT_WORK_TREE="+dir)
	var input strings.Builder
	for _, path := range paths {
		input.WriteString("./" + path + "\x00") // A leading colon would begin a pathspec's magic.
	}
	out, err := there.run(ctx, call{
		args: []string{"check-ignore", "--no-index", "-z", "--stdin"}, stdin: strings.NewReader(input.String()),
	})
	ignored := map[string]bool{}
	for _, path := range splitRecords(out) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	if saidNo(err) {
		return ignored, nil
	}
	return ignored, err
}
