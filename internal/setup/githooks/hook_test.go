package githooks

import (
	"strings"
	"testing"
)

func TestAnyEditBreaksTheSeal(t *testing.T) {
	sealed := seal("#!/bin/sh\nexec another-release\n")
	if !isSealed(sealed) {
		t.Fatal("a sealed script is not recognised")
	}
	for at := range len(sealed) + 1 {
		if edited := sealed[:at] + "x" + sealed[at:]; isSealed(edited) {
			t.Errorf("taken for unedited:\n%s", edited)
		}
	}
}

func TestEveryAdditionIsRecognisedOnceAdded(t *testing.T) {
	for _, hook := range All() {
		for _, name := range []manager{noManager, husky, lefthook, preCommit} {
			addition := owner{manager: name}.addition(hook, "", true)
			for _, other := range All() {
				if got := other.isCalledBy(addition); got != (other.Name == hook.Name) {
					t.Errorf("%s is called: %v, by:\n%s", other.Name, got, addition)
				}
			}
			if hook.isCalledBy("# " + strings.ReplaceAll(addition, "\n", "\n# ")) {
				t.Errorf("a comment counts as a call:\n%s", addition)
			}
		}
	}
}

func TestAStockHookComesBackByteForByte(t *testing.T) {
	guarded := "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { printf >&2 \"%s\" \"It is missing; get it.\"; exit 2; }\ngit lfs pre-push \"$@\""
	for _, stock := range []string{plainLFSHook, guarded, guarded + "\n\n"} {
		slot := Slot{Hook: All()[0], displaced: stock}
		if !isStockLFS(slot.Hook, stock) || displacedIn(slot.content()) != stock {
			t.Errorf("not kept: %q", stock)
		}
		if isStockLFS(slot.Hook, stock+"\nmake test\n") {
			t.Errorf("an edited hook is taken for stock: %q", stock)
		}
	}
}

func TestStarvedReadersAreFound(t *testing.T) {
	const (
		gate = "git discern done --pre-push -- \"$@\" || exit\n"
		lfs  = "git lfs pre-push \"$@\"\n"
		loop = "while read -r a b c d; do\n\techo \"$a\"\ndone"
	)
	ours := sharingRefs(All()[0], false) + "\n"
	for script, want := range map[string]Starvation{
		gate + lfs:           {Line: 2, By: 1},
		lfs + gate:           {Line: 2, By: 1, OfGate: true},
		lfs + ours:           {Line: 2, By: 1, OfGate: true},
		loop + "\n" + gate:   {Line: 4, By: 1, OfGate: true},
		ours + lfs + loop:    {Line: 7, By: 6},
		"in=$(cat)\n" + gate: {Line: 2, By: 1, OfGate: true},
		ours + lfs:           {},
		sharingRefs(All()[0], true) + "\n" + loop:                     {},
		"# " + lfs + gate:                                             {},
		loop + " < list\n" + gate:                                     {},
		"ls | " + loop + "\n" + gate:                                  {},
		"ls |\n" + loop + "\n" + gate:                                 {},
		"in=$(cat)\necho \"$in\" | " + gate + "echo \"$in\" | " + lfs: {},
	} {
		var got Starvation
		if found := findStarvation(script); found != nil {
			got = *found
		}
		if got != want {
			t.Errorf("got %+v, want %+v, in:\n%s", got, want, script)
		}
	}
}
