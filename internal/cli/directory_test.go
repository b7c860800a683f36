package cli

import "testing"

func TestAdviceIsDirectedToTheFolder(t *testing.T) {
	for advice, want := range map[string]string{
		"Fix it, then run: git discern done":                    "Fix it, then run: git discern done -C '/my task'",
		"git discern test -- -k one":                            "git discern test -C '/my task' -- -k one",
		"Add this, then run: git discern done\n/out/":           "Add this, then run: git discern done -C '/my task'\n/out/",
		"In other, run the gate: git discern done":              "In other, run the gate: git discern done",
		"Run in the task's worktree: git discern update":        "Run in the task's worktree: git discern update",
		"Or go back with: git merge --abort":                    "Or go back with: git -C '/my task' merge --abort",
		"Run `git rebase --continue`, then: git discern update": "Run `git -C '/my task' rebase --continue`, then: git discern update -C '/my task'",
		"Remove it first: git -C /a worktree remove /a":         "Remove it first: git -C /a worktree remove /a",
		"Run this in its main checkout: git worktree repair":    "Run this in its main checkout: git worktree repair",
		"Add this:\n  run: git lfs pre-push":                    "Add this:\n  run: git lfs pre-push",
		"":                                                      "",
	} {
		if got := direct(advice, "/my task"); got != want || direct(got, "/my task") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
