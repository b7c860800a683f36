package e2e

import (
	"testing"

	"github.com/git-discern/git-discern/e2e/internal/foldfs"
)

// onFoldingDisk runs a script on a new disk that folds case.
func onFoldingDisk(t *testing.T, script string) {
	t.Helper()
	s := newFaultSite(t, "")
	s.sh(".", "mkdir store disk")
	unmount, err := foldfs.Mount(s.path("store"), s.path("disk"))
	if err != nil {
		t.Skipf("this user cannot mount a FUSE disk: %v", err)
	}
	defer func() { s.must(unmount()) }()
	// This process serves the disk, so it must not start a child there.
	s.sh(".", "cd disk; "+script)
}

func TestARenameThatChangesOnlyCase(t *testing.T) {
	t.Parallel()
	onFoldingDisk(t, `set -x; git init -q --template= app; cd app; test "$(git config core.ignoreCase)" = true
		echo 'jobs.test = "true"' >discern.toml; echo '*.local' >.gitignore; mkdir docs
		for name in readme docs/page; do echo $name >$name; done
		git add -A; git commit -qm start
		one=$(git discern start one); two=$(git discern start two)
		(cd "$two"; echo 2 >two; git add -A; git commit -qm two)
		(cd "$one"; for names in readme:README docs:Docs; do git mv ${names%:*} aside; git mv aside ${names#*:}; done
			git commit -qm rename; git discern done --require-receipt)
		git discern accept one
		git -C "$two" discern update
		for dir in . "$two"; do
			test "$(ls "$dir" | grep -cx -e README -e Docs)" = 2
			git -C "$dir" discern done --require-receipt
		done

		# An ignored file of the user's is in the way under either spelling.
		echo mine >notes.local
		(cd "$two"; echo theirs >NOTES.local; git add -f NOTES.local; git commit -qm notes)
		git discern accept two --json | grep trunk_blocked
		grep mine notes.local`)
}
