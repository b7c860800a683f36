package tasks

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
)

const (
	// ScratchPrefix begins a scratch worktree's name. It has an underscore, which no task's name can have.
	ScratchPrefix = "discern_scratch_"
	// ScratchSlots is the most scratch worktrees that there can be.
	ScratchSlots = 64
)

// IsScratch reports whether w is a scratch worktree, and so no task.
func IsScratch(w git.Worktree) bool { return !w.Main && w.Branch == "" && ScratchSlot(w.Path) >= 0 }

// ScratchSlot is the number of the scratch worktree at path, or -1.
func ScratchSlot(path string) int {
	number, isScratch := strings.CutPrefix(filepath.Base(path), ScratchPrefix)
	if slot, err := strconv.Atoi(number); isScratch && err == nil && slot < ScratchSlots {
		return slot
	}
	return -1
}
