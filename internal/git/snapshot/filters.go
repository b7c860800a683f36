package snapshot

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/git"
)

// checkFilters finds files that hold something their clean filter drops. Git
// calls them unchanged, yet no checkout of the commit would hold what a job
// sees here.
func (s *scanner) checkFilters(ctx context.Context) error {
	attributes := s.filterAttributes()
	if len(attributes) == 0 {
		return nil
	}
	paths, err := s.repo.WithAttribute(ctx, attributes)
	if err != nil {
		return err
	}
	slices.Sort(paths)
	for i := range s.files {
		file := &s.files[i]
		if _, filtered := slices.BinarySearch(paths, file.Path); !filtered || !file.Mode.IsFile() {
			continue
		}
		_, lossy := slices.BinarySearch(s.earlier.Filtered, file.Path)
		if !s.reuseEarlierID(file) {
			if lossy, err = s.checkRoundTrip(ctx, file, s.entryOf(i)); err != nil {
				return err
			}
		}
		if lossy {
			s.Filtered = append(s.Filtered, file.Path)
		}
	}
	return nil
}

// filterAttributes lists the attributes under which Git may drop content. Git
// LFS is exempt: it drops nothing, and its files are large.
func (s *scanner) filterAttributes() (attributes []string) {
	for _, driver := range s.settings.Subsections("filter", "clean", "process") {
		if driver != "lfs" {
			attributes = append(attributes, "filter="+driver)
		}
	}
	// No setting shows that ident is in use, and asking Git would slow every run.
	sources := s.repo.AttributeFiles(s.settings)
	for i := range s.files {
		if file := &s.files[i]; strings.HasSuffix(file.Path, ".gitattributes") && file.Mode.IsFile() {
			sources = append(sources, filepath.Join(s.repo.Root, file.Path))
		}
	}
	if slices.ContainsFunc(sources, func(path string) bool { return bytes.Contains(readAttributes(path), []byte("ident")) }) {
		attributes = append(attributes, "ident")
	}
	return attributes
}

func readAttributes(path string) []byte {
	const mostGitReads = 100 << 20
	if size := stampAt(path).size; size == 0 || size > mostGitReads {
		return nil
	}
	content, _ := os.ReadFile(path)
	return content
}

// checkRoundTrip gives a file that a checkout would not restore the ID of its
// very bytes.
func (s *scanner) checkRoundTrip(ctx context.Context, file *File, entry *git.IndexEntry) (lossy bool, err error) {
	onDisk := *file
	if !s.hashAsItIs(&onDisk) || onDisk.ID == file.ID {
		return false, nil
	}
	restored := s.repo.Format.NewBlobHash(file.stamp.size)
	if entry != nil && entry.ID == file.ID {
		err = s.repo.Smudge(ctx, file.Path, file.ID.ID(), restored)
	} else {
		objects, noTemp := tempdir.Work.Create()
		if noTemp != nil {
			// The file is dirty either way, and its very bytes are the safe name for it.
			file.ID = onDisk.ID
			return false, nil
		}
		defer objects.Remove()
		err = s.repo.RoundTrip(ctx, file.Path, objects.Path, restored)
	}
	if err != nil || git.RawID(restored.Sum(nil)) == onDisk.ID {
		return false, err
	}
	file.ID = onDisk.ID
	return true, nil
}
