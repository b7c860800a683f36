package observe

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Oddities finds the tracked files that are not on disk as a fresh checkout would have them, though Git sees no change.
// It remembers what it has looked at, and is not safe for concurrent use.
type Oddities struct {
	checkout *view.Checkout
	rules    string
	known    map[string]oddity
}

type oddity byte

const (
	plain oddity = iota + 1
	// otherBytes is for other line ends or permissions.
	otherBytes
	// namesWorktree is for a file that holds the worktree's own path, which leads elsewhere from any other.
	namesWorktree
)

// OdditiesOf reads nothing yet.
func OdditiesOf(c *view.Checkout) *Oddities { return &Oddities{checkout: c} }

// Facts keeps a result that read some files from answering where those are not odd in the same way.
func (o *Oddities) Facts(ctx context.Context, j *view.Job, names []string) (facts []fact.Fact) {
	if o.checkout.IsFresh || o.checkout.IsInCopy() {
		return nil
	}
	if o.known == nil {
		o.rules, o.known = o.checkout.Tree.LineEndRules(ctx), map[string]oddity{}
	}
	o.look(ctx, slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, isTracked := o.checkout.Tree.Find(name)
		return !isTracked || o.known[name] != 0
	}))
	for _, name := range names {
		switch o.known[name] {
		case otherBytes:
			facts = append(facts, j.Now(fact.Bytes, name))
		case namesWorktree:
			facts = append(facts, o.checkout.TiedBy(name))
		}
	}
	return facts
}

func (o *Oddities) look(ctx context.Context, names []string) {
	if len(names) == 0 {
		return
	}
	c := o.checkout
	subject := "oddity under " + o.rules + " of " + c.Disk.Root + "/"
	stamps, found := make([]digests.Stamp, len(names)), make([]oddity, len(names))
	parallel.Batches(len(names), func(i int) {
		stamps[i] = c.Disk.Stamp(names[i])
		sum, _ := c.Digests.Recall(subject+names[i], stamps[i])
		found[i] = oddity(sum[0])
	})
	var unknown []string
	for i, name := range names {
		if found[i] == 0 {
			unknown = append(unknown, name)
		}
	}
	hasOtherEnds := o.withOtherLineEnds(ctx, unknown)
	parallel.Batches(len(names), func(i int) {
		found[i] = oddity(c.Digests.Sum(subject+names[i], stamps[i], func() digests.Sum {
			if o.holdsRoot(names[i], stamps[i]) {
				return digests.Sum{byte(namesWorktree)}
			}
			if hasOtherEnds[names[i]] {
				return digests.Sum{byte(otherBytes)}
			}
			return digests.Sum{byte(plain)}
		})[0])
	})
	for i, name := range names {
		if o.known[name] = found[i]; found[i] == plain && hasOtherMode(stamps[i]) {
			o.known[name] = otherBytes
		}
	}
}

// withOtherLineEnds takes all for such if Git cannot tell.
func (o *Oddities) withOtherLineEnds(ctx context.Context, names []string) map[string]bool {
	found := map[string]bool{}
	if o.rules == "" {
		return found
	}
	others, err := o.checkout.Tree.WithOtherLineEnds(ctx, names)
	if err != nil {
		others = names
	}
	for _, name := range others {
		found[name] = true
	}
	return found
}

func (o *Oddities) holdsRoot(name string, stamp digests.Stamp) bool {
	files := o.checkout.Disk
	// A path such as /app is in many a file for other reasons, and no task lies there.
	if strings.Count(files.Root, "/") < 2 {
		return false
	}
	if stamp.IsLink() {
		target, _ := os.Readlink(files.Path(name))
		return paths.Within(target, files.Root)
	}
	content, _ := smallfile.Read(files.Path(name), smallfile.MaxBytes)
	return NamesFolder(content, files.Root)
}

// NamesFolder reports whether some text holds a folder's path, and not only the start of a longer name.
func NamesFolder(content []byte, dir string) bool {
	for {
		_, rest, found := bytes.Cut(content, []byte(dir))
		if !found {
			return false
		}
		if len(rest) == 0 || bytes.IndexByte([]byte("/\"'`\n\r\t :;)"), rest[0]) >= 0 {
			return true
		}
		content = rest
	}
}

// hasOtherMode lets the group's and others' right to write pass, which differs with the umask from shell to shell.
func hasOtherMode(stamp digests.Stamp) bool {
	const writable = 0o022
	usual := fs.FileMode(0o666)
	if stamp.IsExecutable() {
		usual = 0o777
	}
	return stamp.IsFile() && stamp.Perm()|writable != usual&^blobs.Umask()|writable
}
