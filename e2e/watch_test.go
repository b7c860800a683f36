package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestWatchInATerminal(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, `[jobs]
format = 'sed -i s/ugly/nice/ word'
lint = 'date +%N >>own.log; date +%N >ignored/log; if grep -q bad word; then exit 1; fi; if grep -q slow word; then sleep 600; fi; echo "saw" $(cat word new/deep/word)'
[gate]
stream = true
`)
	r.sh(`echo first >word; echo ignored/ >.gitignore; mkdir -p ignored/deep; git add .; git commit -qm Word`)
	r.sh(`git switch -qc other; echo branch >word; git commit -qam Other; git switch -q main`)
	cmd := r.done("prepare", "--watch")
	terminal, screen := startOnTerminal(t, cmd)
	after := func(change, seen string) {
		t.Helper()
		screen.seen = ""
		r.sh(change)
		screen.until(`(?s)` + seen + `.*Watching for changes`)
	}
	// It comes to rest, though the job writes a file in every run.
	after(`true`, `saw first`)
	after(`echo ugly >.word.tmp; mv .word.tmp word`, `saw nice`)
	after(`git checkout -qf other`, `saw branch`)
	after(`mkdir -p new/deep; echo new >new/deep/word`, `saw branch new`)
	after(`echo newer >new/deep/word`, `saw branch newer`)
	after(`mv new old; mkdir new; mv old/deep new; echo moved >new/deep/word`, `saw branch moved`)
	after(`echo edited >new/deep/word`, `saw branch edited`)
	after(`echo bad >word`, `Fix it, and the jobs run again`)
	after(`echo again >word`, `saw again`)
	after(`cp discern.toml ../good; echo "[oops" >>discern.toml`, `discern.toml`)
	after(`cp ../good discern.toml`, `Prepared`)

	screen.seen = ""
	r.sh(`echo slow >word`)
	screen.until(`running.*lint`)
	after(`echo quick >word`, `cancelled.*saw quick`)

	watches := r.sh(fmt.Sprintf(`test -d /proc/%[1]d || exit 0; for dir in ignored ignored/deep .git; do grep -h " ino:$(printf %%x $(stat -c %%i $dir)) " /proc/%[1]d/fdinfo/* || true; done`, cmd.Process.Pid))
	if strings.Contains(watches, "inotify") {
		t.Errorf("an ignored folder is watched: %s", watches)
	}
	fmt.Fprint(terminal, "\x03")
	if all := awaitExit(t, cmd, screen, 130); strings.Contains(all, "interrupted") {
		t.Errorf("Ctrl-C is how a watch ends, and no error: %s", all)
	}
}
