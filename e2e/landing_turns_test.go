package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAcceptsWaitInWorktreesThatTheFirstRemoves(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, `jobs.test = 'if rm "$PIPES/hold"; then echo up > "$PIPES/started"; read go < "$PIPES/go"; fi'`)
	r.sh(`for name in one two three four; do
			(cd "$(git discern start $name)"; echo >$name; git add -A; git commit -qm $name; git discern done)
		done
		echo >moved; git add moved; git commit -qm moved; : >"$PIPES/hold"`)
	started, release := follow(t, r.pipe("started")), r.pipe("go")
	accept := func(dir string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(binDir, "git-discern-accept"), args...)
		cmd.Dir, cmd.Env = filepath.Join(r.dir, "..", dir), r.env
		return cmd
	}
	first := accept("app", "one", "two")
	firstOutput := startFollowing(t, first)
	started.until("up")

	var ends []func()
	for _, waiting := range []*exec.Cmd{
		accept("app.worktrees/one"), accept("app.worktrees/one", "three"), accept("app.worktrees/two", "--all"),
		accept("app", "two"),
	} {
		output := startFollowing(t, waiting)
		output.until("Waiting for")
		ends = append(ends, func() { awaitExit(t, waiting, output, 0) })
	}
	fmt.Fprintln(release)
	awaitExit(t, first, firstOutput, 0)
	for _, end := range ends {
		end()
	}
	if left := r.sh("ls one two three four >/dev/null; git branch --list 'agent/*'"); left != "" {
		t.Errorf("these branches are left: %s", left)
	}
}
