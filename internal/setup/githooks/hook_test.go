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
			addition := owner{manager: name}.addition(hook, "")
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
