package adminstate_test

import (
	"fmt"
	"log"
	"os"

	"github.com/git-discern/git-discern/pkg/adminstate"
)

func ExampleProve() {
	gitDir, _ := os.MkdirTemp("", "discern-test-")
	defer os.RemoveAll(gitDir)

	// First the proof, then the slow work, then the write.
	authority, err := adminstate.Prove(adminstate.Dirs{Worktree: gitDir, Common: gitDir})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(authority.Write(adminstate.GateReceipt, []byte("passed")))
	fmt.Println(adminstate.Authority{}.Write(adminstate.GateReceipt, []byte("forged")))
	// Output:
	// <nil>
	// write access was not proved
}

func ExampleDirs_Path() {
	dirs := adminstate.Dirs{Worktree: "/app/.git/worktrees/task", Common: "/app/.git"}
	fmt.Println(dirs.Path(adminstate.GateReceipt))
	fmt.Println(dirs.Path(adminstate.StoredResults))
	// Output:
	// /app/.git/worktrees/task/discern/gate-receipt.json
	// /app/.git/discern/results
}
