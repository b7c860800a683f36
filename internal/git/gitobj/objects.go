package gitobj

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/git-discern/git-discern/internal/git"
)

func (r *Reader) commit(id git.ID) (described git.Commit, err error) {
	content, err := r.readWhole(plumbing.CommitObject, plumbing.NewHash(string(id)))
	if err != nil {
		return described, err
	}
	headers, message, _ := strings.Cut(string(content), "\n\n")
	described.Subject, _, _ = strings.Cut(message, "\n")
	for line := range strings.Lines(headers) {
		switch words := strings.Fields(line); {
		case strings.HasPrefix(line, "tree ") && len(words) == 2:
			described.Tree = git.ID(words[1])
		case strings.HasPrefix(line, "committer ") && len(words) > 2:
			// The line ends with the time and the zone.
			described.Time, err = strconv.ParseInt(words[len(words)-2], 10, 64)
			return described, err
		}
	}
	return described, errAskGit
}

// An entry is one name's in a tree. The zero value is that of a name which is not there.
type entry struct {
	mode git.Mode
	id   plumbing.Hash
}

func (r *Reader) entryAt(commit git.ID, path string) (entry, error) {
	const folder = 0o40000
	described, err := r.commit(commit)
	found := entry{folder, plumbing.NewHash(string(described.Tree))}
	for name := range strings.SplitSeq(path, "/") {
		if err != nil || found.mode != folder {
			return entry{}, err
		}
		found, err = r.entryIn(found.id, name)
	}
	return found, err
}

// entryIn reads a tree, whose entries are each "MODE NAME", a NUL and the id's bytes.
func (r *Reader) entryIn(tree plumbing.Hash, name string) (found entry, err error) {
	rest, err := r.readWhole(plumbing.TreeObject, tree)
	for err == nil && len(rest) > 0 {
		label, after, _ := bytes.Cut(rest, []byte{0})
		if len(after) < len(found.id) {
			return found, errAskGit
		}
		if mode, each, _ := bytes.Cut(label, []byte(" ")); string(each) == name {
			number, err := strconv.ParseUint(string(mode), 8, 32)
			return entry{git.Mode(number), plumbing.Hash(after)}, err
		}
		rest = after[len(found.id):]
	}
	return found, err
}
