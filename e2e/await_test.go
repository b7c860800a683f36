package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// following starts a command that stays, and waits until it has printed pattern.
func (r *liveRepo) following(pattern string, args ...string) (*exec.Cmd, *feed) {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), filepath.Join(binDir, "git-discern"), args...)
	cmd.Dir, cmd.Env = r.dir, r.env
	output := startFollowing(r.t, cmd)
	output.until(pattern)
	return cmd, output
}

const commitInTask = `cd ../app.worktrees/task; echo 1 >one; git add one; git commit -qm One; `

func TestAwaitEndsWhenATaskIsGreenAndWhenItLands(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, "jobs.test = 'true'")
	r.sh(`git discern start task`)
	green, greenSays := r.following("nothing new", "await", "task", "--green")
	// This one's folder goes with the landing.
	landed, landedSays := r.in("app.worktrees/task").following("nothing new", "await", "task", "--landed")
	r.sh(commitInTask)
	greenSays.until("needs done")
	r.sh(`git discern done -C ../app.worktrees/task`)
	awaitExit(t, green, greenSays, 0, "agent/task is green")
	landedSays.until("ready to land")
	r.sh(`git commit -q --allow-empty -m Later; git discern accept task --squash`)
	awaitExit(t, landed, landedSays, 0, "agent/task has landed")
	r.sh(`git discern await task --landed; git discern undo; ! git discern await task --landed`)
}

func TestAwaitFailsWhenTheTaskIsDroppedOrTheTimeIsUp(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, "jobs.test = 'true'")
	// An earlier task of that name has landed, which says nothing of this one.
	r.sh(`git discern start task; (` + commitInTask + `); git discern accept task; git discern start task`)
	r.sh(`git discern await task --landed --timeout 10ms --json | grep '"error":"timed_out"'`)
	cmd, output := r.following("Waiting", "await", "task", "--landed")
	r.sh(`git discern worktree drop task`)
	awaitExit(t, cmd, output, 1)
}

func TestStatusWatchFollowsEachState(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, `jobs.test = 'read -r _ <"$PIPES/go"'`)
	goAhead := r.pipe("go")
	cmd, output := r.following("next: ", "status", "--watch")
	r.sh(`git discern start task`)
	output.until(`task .*nothing new\n`)
	r.sh(commitInTask)
	output.until(`task .*needs done\n`)
	accept, acceptSays := r.following("Gating", "accept", "task", "--keep")
	output.until(`task .*landing\n`)
	if _, err := goAhead.WriteString("\n"); err != nil {
		t.Fatal(err)
	}
	awaitExit(t, accept, acceptSays, 0)
	output.until(`task .*landed\n`)
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	awaitExit(t, cmd, output, 130)
	r.sh(`git discern status --watch --json | head -n 1 | grep '"state":"landed"'`)
}

func TestMCPReviewsAndAwaitsButDoesNotApprove(t *testing.T) {
	r := newMCPRig(t, "jobs.test = 'true'\nlanding.approval = 'always'").connect(binDir)
	r.sh(r.repo, `cd "$(git discern start task)"; echo 1 >one; git add one; git commit -qm One; git discern done`)
	r.call("await", mcpArguments{"path": r.repo, "name": "task"}, "data.state=needs_review")
	r.call("await", mcpArguments{"path": r.repo, "name": "task", "landed": true, "timeout": "10ms"}, "error=timed_out")
	reviewed, _ := r.call("review", mcpArguments{"path": r.repo, "name": "task", "diff": true}, "data.files.0.path=one")
	for _, name := range []string{"task", "task@" + jsonAt(reviewed, "data.commit")} {
		r.call("accept", mcpArguments{"path": r.repo, "names": []string{name}}, "error=approval_needed")
	}
}
