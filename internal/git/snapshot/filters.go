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
		if _, filtered := slices.BinarySearch(paths, file.Path); !filtered || !file.Mode.IsFile() || s.isUnread(file) || file.isTrusted() {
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
	if s.attributesMention("ident") {
		attributes = append(attributes, "ident")
	}
	return attributes
}

// attributesMention is a cheap way to tell that an attribute is not in use,
// since asking Git would slow every run.
func (s *scanner) attributesMention(word string) bool {
	if s.attributes == nil {
		s.attributes = []byte{}
		sources := s.repo.AttributeFiles(s.settings)
		for i := range s.files {
			if file := &s.files[i]; strings.HasSuffix(file.Path, ".gitattributes") && file.Mode.IsFile() {
				sources = append(sources, filepath.Join(s.repo.Root, file.Path))
			}
		}
		for _, path := range sources {
			s.attributes = append(s.attributes, readPatterns(path)...)
		}
	}
	return bytes.Contains(s.attributes, []byte(word))
}

// findLFSPointers finds the files of which Git LFS has checked out only the
// pointer. Git gives those the same blob as their content, so they get another ID.
func (s *scanner) findLFSPointers(ctx context.Context) error {
	// These are from the specification of Git LFS.
	const mostBytes, firstLine = 1023, "version https://git-lfs.github.com/spec/"
	if !s.attributesMention("filter=lfs") {
		return nil
	}
	paths, err := s.repo.WithAttribute(ctx, []string{"filter=lfs"})
	slices.Sort(paths)
	for i := range s.index.Entries {
		file := &s.files[i]
		if _, isLFS := slices.BinarySearch(paths, file.Path); !isLFS || !file.Mode.IsFile() || file.stamp.size > mostBytes || file.isTrusted() {
			continue
		}
		if content, _ := os.ReadFile(filepath.Join(s.repo.Root, file.Path)); bytes.HasPrefix(content, []byte(firstLine)) {
			file.isPointer = true
			s.Absent, s.Pointers = append(s.Absent, file.Path), append(s.Pointers, file.Path)
		}
	}
	return err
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
