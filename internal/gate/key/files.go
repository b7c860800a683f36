package key

import (
	"crypto/sha256"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// The labels of what a job is handed.
const (
	PartFiles = "files"
	PartArgs  = "arguments"
	// partGroup stands in place of PartFiles in the key of a FileGroup.
	partGroup = "file group"
)

// filesFor returns the regular files that a job's `files` select, among some
// paths unless those are nil. A fixer would write through a symlink, and a
// submodule has a gate of its own.
func (in *Inputs) filesFor(job *config.Job, among []string) (files []snapshot.File) {
	switch {
	case job.Files == nil:
		return nil
	case among == nil:
		files = in.Select(job.Files)
	default:
		for _, path := range pattern.Compile(job.Files).Filter(among) {
			file, _ := in.tree.Find(path)
			files = append(files, file)
		}
	}
	return slices.DeleteFunc(files, func(file snapshot.File) bool {
		return !file.Mode.IsFile() || job.Packages != nil && job.Packages.IsNested(file.Path, job.ID.Package)
	})
}

func digestFiles(files []snapshot.File) string {
	var listed []byte
	for i := range files {
		listed = files[i].AppendTo(listed)
	}
	return Digest(listed)
}

// digestStaged covers how the index differs from HEAD, which `git add` changes though no file does.
func digestStaged(tree *snapshot.Tree) string {
	listed := []byte(tree.Head.Tree)
	for _, path := range tree.Dirty {
		entry := tree.Index().Find(path)
		file := snapshot.File{Path: path, ID: entry.ID, Mode: entry.Mode, Indexed: !entry.Unsettled}
		listed = file.AppendTo(listed)
	}
	return Digest(listed)
}

// AddArgs adds the arguments that were typed for a job.
func (p Parts) AddArgs(args []string) {
	var f fields
	f.list(PartArgs, args)
	p[PartArgs] = Digest(f)
}

// A fileDigest covers a file's path, mode and content.
type fileDigest [16]byte

// A FileGroup is those of a per_file job's files whose passes are stored under
// one key. There are sixteen, so that a run on one file reads and writes little.
// It maps each file to its place in the list that was grouped.
type FileGroup map[fileDigest]int

// mostRemembered is the limit of files in a stored group. The oldest go first.
const mostRemembered = 1 << 14

// GroupFiles deals files out among the groups of the job with these parts.
func (p Parts) GroupFiles(files []snapshot.File) map[Key]FileGroup {
	var groups [16]FileGroup
	var listed []byte
	for place, file := range files {
		file.Indexed = true // Adding a file to Git does not change its verdict.
		listed = file.AppendTo(listed[:0])
		sum := sha256.Sum256(listed)
		group := &groups[int(sum[0])%len(groups)]
		if *group == nil {
			*group = make(FileGroup, len(files)/len(groups))
		}
		(*group)[fileDigest(sum[:])] = place
	}
	byKey := map[Key]FileGroup{}
	for number, group := range groups {
		if group != nil {
			byKey[p.groupKey(number)] = group
		}
	}
	return byKey
}

// WithoutFiles is the key of all that decides a per_file job's verdict on a file, but for the file.
func (p Parts) WithoutFiles() Key { return p.groupKey(0) }

func (p Parts) groupKey(number int) Key {
	parts := maps.Clone(p)
	delete(parts, PartFiles)
	parts[partGroup] = strconv.Itoa(number)
	return parts.Key()
}

// Among yields the places of the files that a stored group has.
func (g FileGroup) Among(stored []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; len(stored) >= len(fileDigest{}); stored = stored[len(fileDigest{}):] {
			if place, found := g[fileDigest(stored)]; found && !yield(place) {
				return
			}
		}
	}
}

// AddTo returns a stored group with these files too.
func (g FileGroup) AddTo(stored []byte) []byte {
	stored = slices.Clone(stored)
	for sum := range g {
		stored = append(stored, sum[:]...)
	}
	return stored[max(len(stored)-mostRemembered*len(fileDigest{}), 0):]
}
