package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func init() {
	programs["leave-group"] = func() { outstay(syscall.Setpgid(0, 0)) }
	programs["leave-session"] = func() {
		_, err := syscall.Setsid()
		outstay(err)
	}
}

// outstay says that it is up, and lives until its input ends.
func outstay(err error) {
	if err != nil {
		panic(err)
	}
	fmt.Println("up")
	_, _ = os.Stdin.Read(make([]byte, 1))
	fmt.Println("still here")
}

// brood starts three kinds of child: a plain one, one in a process group of its
// own, and one that ignores TERM. Each holds $PIPES/alive open while it lives.
const brood = `exec > "$PIPES/alive"
(echo up; exec sleep 600) &
leave-group < "$PIPES/silent" &
(trap "" TERM; echo up; exec sleep 600) &
`

func TestNoProcessOutlivesItsJob(t *testing.T) {
	t.Parallel()
	interrupted := []string{`"error":"interrupted"`, `"outcome":"cancelled"`}
	for name, c := range map[string]struct {
		signals []os.Signal
		// release is the job that the test lets go on, once the children are up.
		release string
		status  int
		output  []string
	}{
		"exit":          {release: "test", output: []string{`"status":"recorded"`}},
		"failing smoke": {release: "smoke", status: 1, output: []string{`"message":"smoke failed`, `"outcome":"cancelled"`}},
		"SIGINT":        {signals: []os.Signal{syscall.SIGINT}, status: 130, output: interrupted},
		"SIGTERM":       {signals: []os.Signal{syscall.SIGTERM}, status: 143, output: interrupted},
		"two signals":   {signals: []os.Signal{syscall.SIGINT, syscall.SIGTERM}, status: 130, output: interrupted[:1]},
		"SIGKILL":       {signals: []os.Signal{syscall.SIGKILL}, status: -1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := "[jobs]\ntest = '''\n" + brood + "trap 'echo ending' TERM; echo up\n" + `read go < "$PIPES/test"'''`
			if c.release == "smoke" {
				config += "\n" + `smoke = 'read go < "$PIPES/smoke"; false'`
			}
			r := newLiveRepo(t, config)
			alive, awaitEnd := r.lifeline()
			gates := map[string]*os.File{"test": r.pipe("test"), "smoke": r.pipe("smoke"), "silent": r.pipe("silent")}
			cmd := r.done("--json")
			output := startFollowing(t, cmd)
			alive.until(`(up\n){4}`)

			for i, signal := range c.signals {
				if i > 0 {
					alive.until("ending") // Two signals that are sent at once may arrive in either order.
				}
				_ = cmd.Process.Signal(signal)
			}
			if c.release != "" {
				fmt.Fprintln(gates[c.release])
			}
			awaitExit(t, cmd, output, c.status, c.output...)
			awaitEnd()
			if c.status != 0 {
				r.sh(`test ! -e .git/discern/gate-receipt.json && git discern done --dry-run | grep '^run  *test'`)
			}
		})
	}
}

func TestEndlessOutputTimesOut(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, "[jobs.test]\ntimeout = 0.5\nrun = '''\n"+`exec 4> "$PIPES/alive"; sleep 600 & yes'''`)
	_, awaitEnd := r.lifeline()
	cmd := r.done("--json")
	all := awaitExit(t, cmd, startFollowing(t, cmd), 1, `"outcome":"timed_out"`)
	awaitEnd()
	if lines := strings.Count(all, `y\n`); lines == 0 || 2*lines > 16<<10 {
		t.Errorf("the diagnostic has %d lines of output", lines)
	}
	log, err := os.Stat(regexp.MustCompile(`"output_path":"(.*?)"`).FindStringSubmatch(all)[1])
	if err != nil || log.Size() > 64<<20+100 {
		t.Errorf("log: %v, %v", log, err)
	}
}

func TestAJobMayCleanUpBeforeItIsKilled(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, `jobs.test = 'exec > "$PIPES/alive"; trap "echo tidied; exit" TERM; sleep 600 & echo up; wait'`)
	alive := follow(t, r.pipe("alive"))
	cmd := r.done()
	output := startFollowing(t, cmd)
	alive.until("up")
	_ = cmd.Process.Signal(syscall.SIGTERM)
	alive.until("tidied")
	awaitExit(t, cmd, output, 143)
}

func TestADaemonIsLeftAlone(t *testing.T) {
	t.Parallel()
	// The daemon keeps the job's stderr, which must not hold up the run.
	r := newLiveRepo(t, "gate.observe = false\n"+
		`jobs.test = 'leave-session < "$PIPES/stop" > "$PIPES/alive" & read go < "$PIPES/test"'`)
	alive, stop, gate := follow(t, r.pipe("alive")), r.pipe("stop"), r.pipe("test")
	cmd := r.done()
	output := startFollowing(t, cmd)
	alive.until("up")
	fmt.Fprintln(gate)
	awaitExit(t, cmd, output, 0)
	fmt.Fprintln(stop)
	alive.until("still here")
}
