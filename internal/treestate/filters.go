package treestate

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/tempdir"
)

// distrustFilters finds files that hold something their clean filter drops. Git
// calls them unchanged, yet no checkout of the commit would hold what a job
// sees here. Git LFS is exempt: it drops nothing, and its files are large.
func (l *looker) distrustFilters(ctx context.Context) error {
	filtered := map[string]bool{}
	for _, driver := range l.settings.Subsections("filter", "clean", "process") {
		if driver == "lfs" {
			continue
		}
		paths, err := l.repo.FilteredBy(ctx, driver)
		if err != nil {
			return err
		}
		for _, path := range paths {
			filtered[path] = true
		}
	}
	if len(filtered) == 0 {
		return nil
	}
	objects, err := tempdir.Work.Create()
	if err != nil {
		return err
	}
	defer objects.Remove()
	for i := range l.files {
		file := &l.files[i]
		if !filtered[file.Path] || !file.Mode.IsFile() {
			continue
		}
		_, lossy := slices.BinarySearch(l.earlier.Filtered, file.Path)
		if !l.recall(file) {
			if lossy, err = l.checkRoundTrip(ctx, file, objects.Path); err != nil {
				return err
			}
		}
		if lossy {
			l.Filtered = append(l.Filtered, file.Path)
		}
	}
	return nil
}

// checkRoundTrip gives a file that a checkout would not restore the ID of its
// very bytes.
func (l *looker) checkRoundTrip(ctx context.Context, file *File, objectDir string) (lossy bool, err error) {
	onDisk := *file
	if l.hashAsItIs(&onDisk) && onDisk.ID != file.ID {
		restored := l.repo.Format.NewBlobHash(file.stamp.size)
		if err := l.repo.RoundTrip(ctx, file.Path, objectDir, restored); err != nil {
			return false, err
		}
		if lossy = git.RawID(restored.Sum(nil)) != onDisk.ID; lossy {
			file.ID = onDisk.ID
		}
	}
	return lossy, nil
}
