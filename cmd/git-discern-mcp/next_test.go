package main

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAdviceNamesAToolOnlyIfItCanDoTheSame(t *testing.T) {
	s := &service{server: mcp.NewServer(&mcp.Implementation{}, nil)}
	s.addTools()
	for advice, want := range map[string]string{
		"Fix it, then run: git discern done":          `Fix it, then run: discern_done {"path":"/p"}`,
		"git discern done -C '/a & b' --only x\nMore": "discern_done {\"only\":[\"x\"],\"path\":\"/a & b\"}\nMore",
		"Run `git discern status --all` there.":       `Run discern_status {"all":true,"path":"/p"} there.`,
		"Land: git discern accept a --dry-run b":      `Land: discern_accept {"dry_run":true,"names":["a","b"],"path":"/p"}`,
		"See: git discern review a":                   `See: discern_review {"name":"a","path":"/p"}`,

		"Approve: git discern accept a@0123abc": "",
		"Run: git discern done --rev HEAD":      "",
		"Run: git discern test -- -k one":       "",
		"Run: git discern done --only":          "",
		"Run: git discern worktree prune":       "",
		"Run: git discern done && git push":     "",
		"Run: X=1 git discern accept --all":     "",
	} {
		if want == "" {
			want = advice
		}
		if got := s.nameTools(advice, "/p"); got != want {
			t.Errorf("%s\nbecame %s", advice, got)
		}
	}
}
