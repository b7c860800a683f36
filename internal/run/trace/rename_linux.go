package trace

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/paths"
)

// A move is one path that a rename takes to another.
type move struct{ from, to place }

func (c *call) noteRename(oldPath, newPath string, flags uint64) {
	from, to := c.findName(oldPath), c.findName(newPath)
	if !willRename(from, to, flags) {
		c.use(from, Probed)
		c.use(to, Probed)
		return
	}
	moves := c.movesOf(from, to, nil)
	if flags&unix.RENAME_EXCHANGE != 0 {
		moves = c.movesOf(to, from, moves)
	}
	c.use(place{entry: to.parent}, Needed)
	// In an exchange, each path is both a source and a target.
	for _, m := range moves {
		if m.from.isFolder {
			c.use(m.from, Listed)
		} else {
			c.use(m.from, Read)
		}
	}
	for _, m := range moves {
		c.record.write(m.from, Removed)
	}
	for _, m := range moves {
		c.record.write(m.to, Created)
	}
}

func willRename(from, to place, flags uint64) bool {
	switch {
	case !from.exists(), !mayChange(from), !mayChange(to):
		return false
	case !isOnOneDevice(from, to), paths.Within(to.path(), from.path()):
		return false
	case flags&unix.RENAME_EXCHANGE != 0:
		return to.exists()
	case !to.exists():
		return true
	case flags&unix.RENAME_NOREPLACE != 0, from.isFolder != to.isFolder, os.SameFile(from.info, to.info):
		return false
	}
	return !to.isFolder || isEmptied(to)
}

// movesOf adds a move, and those of all that a folder holds.
func (c *call) movesOf(from, to place, moves []move) []move {
	moves = append(moves, move{from, to})
	isUnrecorded := from.isSkipped && to.isSkipped
	if !from.isFolder || isUnrecorded {
		return moves
	}
	held, err := os.ReadDir(from.path())
	if err != nil {
		c.record.miss("it moved a folder that cannot be listed")
	}
	for _, each := range held {
		source, target := c.look(from.child(each.Name())), place{entry: to.child(each.Name())}
		if to.exists() && to.isFolder {
			target = c.look(target.entry)
		} else {
			target.see(nil)
		}
		if source.exists() {
			moves = c.movesOf(source, target, moves)
		}
	}
	return moves
}
