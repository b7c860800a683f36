package e2e

import (
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["node-modules"], commands["drive-chained-hooks"] = useNodeModules, driveChainedHooks
	commands["push-lfs"] = pushLFS
}

// useNodeModules is `node-modules PROGRAM…`: put these programs of npm packages on PATH.
func useNodeModules(ts *testscript.TestScript, _ bool, programs []string) {
	modules := os.Getenv("E2E_NODE_MODULES")
	bin := filepath.Join(modules, ".bin")
	for _, program := range programs {
		if _, err := os.Stat(filepath.Join(bin, program)); err != nil || modules == "" {
			lacking(scriptT(ts), "E2E_NODE_MODULES, a node_modules folder with "+program+",")
		}
	}
	ts.Setenv("PATH", ts.Getenv("PATH")+":"+bin)
	ts.Setenv("E2E_NODE_MODULES", modules)
}

// driveChainedHooks is `drive-chained-hooks`: hold a hook manager, which has been
// given the lines that `setup hooks` printed, to what the suite's own hooks do.
// Its own pre-commit job must log "theirs".
func driveChainedHooks(ts *testscript.TestScript, _ bool, _ []string) {
	const config = `[jobs]
lint = 'echo lint >> "$TMPDIR/ran"'
test = 'test ! -e broken'
[worktree.setup]
ensure = 'echo ensure >> "$TMPDIR/ran"'
`
	ts.Check(os.WriteFile(ts.MkAbs("discern.toml"), []byte(config), 0o644))
	sh := func(script string) { runShell(ts, false, []string{script}) }
	ran := func(times, job string) { checkLines(ts, false, []string{ts.Getenv("TMPDIR") + "/ran", times, job}) }

	sh("git discern setup hooks pre-push pre-commit post-checkout --json")
	checkJSON(ts, false, []string{"data.hooks.0.was=chained", "data.hooks.1.was=chained", "data.hooks.2.was=chained", "data.plan=[]"})
	sh("git discern doctor --json")
	checkJSON(ts, false, []string{"data.checks.hooks.summary~^pre-push .chained., pre-commit .chained., post-checkout"})

	commitAll(ts, false, nil)
	ran("1", "lint")
	ran("1", "theirs")

	sh("git switch -qc task")
	ran("0", "ensure")
	sh("git worktree add -q ../other")
	ran("1", "ensure")

	// A pushed commit is judged even when the one checked out has nothing to push.
	sh("git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -u origin main")
	sh("touch broken; git add broken; git commit -m Break; git switch -q main")
	sh("git push origin task 2>&1 | grep 'test failed'")
	runShell(ts, true, []string{"git -C ../origin.git rev-parse --verify task"})
}

// pushLFS is `push-lfs NAME`: a red commit with a large file stays here, and
// once it is mended the file arrives. The remote is ../origin.git, and the job
// fails while there is a file called broken.
func pushLFS(ts *testscript.TestScript, _ bool, args []string) {
	sh := func(script string) { runShell(ts, false, []string{"set -e; name=" + args[0] + "; " + script}) }
	sh(`echo "$name" > "$name.bin"; touch broken; git add -A; git commit -qm Break`)
	sh(`if git push origin main > "$TMPDIR/pushed" 2>&1; then exit 1; fi; grep 'test failed' "$TMPDIR/pushed"`)
	sh(`git rm -q broken; git commit -qm Mend; git push origin main`)
	sh(`grep -rx "$name" ../origin.git/lfs/objects`)
}
