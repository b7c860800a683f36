package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// An intent is stored while a worktree is being made or removed, so that after
// a kill the same command can tell its own half-done work from the user's.
type intent struct {
	Removing bool   `json:"removing"`
	Path     string `json:"path"`
	// AdminName is the admin directory's name, known once the worktree exists.
	AdminName string `json:"admin_name,omitempty"`
	Branch    string `json:"branch,omitempty"`
	Commit    git.ID `json:"commit,omitempty"`
}

func intentPath(admin adminstate.Dirs, worktree string) string {
	return filepath.Join(admin.Path(adminstate.WorktreeIntents), fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(worktree))))
}

func readIntents(admin adminstate.Dirs) (intents []intent) {
	dir := admin.Path(adminstate.WorktreeIntents)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if found, err := record.Read[intent](filepath.Join(dir, file.Name())); err == nil && !strings.HasPrefix(file.Name(), ".") {
			intents = append(intents, found)
		}
	}
	return intents
}

func (i intent) isStored(admin adminstate.Dirs) bool {
	stored, err := record.Read[intent](intentPath(admin, i.Path))
	return err == nil && stored == i
}

func (i intent) begin(admin adminstate.Dirs) effect.Effect {
	return effect.Effect{
		Targets: []adminstate.Target{admin.Target(adminstate.WorktreeIntents)},
		Apply:   func(context.Context) error { return record.Write(intentPath(admin, i.Path), i) },
	}
}

func (i intent) end(admin adminstate.Dirs) effect.Effect {
	return effect.Effect{
		Targets: []adminstate.Target{admin.Target(adminstate.WorktreeIntents)},
		Apply:   func(context.Context) error { return record.Remove(intentPath(admin, i.Path)) },
	}
}
