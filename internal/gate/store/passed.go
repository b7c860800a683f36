package store

import (
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// PassedFiles is the digests of files' paths, modes and contents, end to end, the latest last.
type PassedFiles string

const (
	passedBytes = len(digests.Sum{})
	// mostPassed is the limit of files that one result remembers. The oldest go first.
	mostPassed = 1 << 18
)

func sumOf(file snapshot.File) digests.Sum {
	var room [256]byte
	return digests.SumOf(file.AppendTo(room[:0]))
}

// PassedOf remembers some files.
func PassedOf(files []snapshot.File) PassedFiles {
	sums := make([]byte, 0, len(files)*passedBytes)
	for _, file := range files {
		sum := sumOf(file)
		sums = append(sums, sum[:]...)
	}
	return PassedFiles(sums)
}

// With adds later files.
func (p PassedFiles) With(later PassedFiles) PassedFiles {
	all := p + later
	return all[max(len(all)-mostPassed*passedBytes, 0):]
}

// Lacking returns those of some files that have not passed.
func (p PassedFiles) Lacking(files []snapshot.File) (rest []snapshot.File) {
	if p == "" {
		return files
	}
	places := make(map[digests.Sum]int, len(files))
	for i, file := range files {
		places[sumOf(file)] = i
	}
	hasPassed := make([]bool, len(files))
	for ; len(p) >= passedBytes; p = p[passedBytes:] {
		var sum digests.Sum
		copy(sum[:], p)
		if i, isAsked := places[sum]; isAsked {
			hasPassed[i] = true
		}
	}
	for i, file := range files {
		if !hasPassed[i] {
			rest = append(rest, file)
		}
	}
	return rest
}
