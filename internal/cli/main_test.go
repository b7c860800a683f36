package cli

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/result"
)

const actAsTool = "CLI_TEST_TOOL"

// TestMain lets this binary stand in for a tool, since Main exits.
func TestMain(m *testing.M) {
	if os.Getenv(actAsTool) == "" {
		os.Exit(m.Run())
	}
	var dryRun bool
	var tags []string
	Main("demo", Command{
		Verb: "demo", MaxArgs: Any, Flags: []Flag{DryRun(&dryRun), Strings(&tags, "tag", "TAG", "")},
		Run: func(_ context.Context, call Call) (reply Reply, err error) {
			reply.Data = struct {
				DryRun     bool
				Tags, Args []string
			}{dryRun, tags, call.Args}
			return reply, nil
		},
	}, Command{
		Verb: "demo crash", Run: func(context.Context, Call) (Reply, error) { panic("a bug") },
	}, Command{
		Verb: "demo refuse", Run: func(context.Context, Call) (Reply, error) {
			return Reply{}, result.Fail(result.GitFailed, "Git says:\n\tthis").Next("Mend it.")
		},
	})
}

func TestOneResultAndItsStatus(t *testing.T) {
	for args, want := range map[string]struct {
		status int
		part   string
	}{
		"x --dry-run --tag a,b y --tag=-c --json": {0, `{"DryRun":true,"Tags":["a,b","-c"],"Args":["x","y"]}`},
		"x -nv --json":                         {0, `{"DryRun":true,"Tags":null,"Args":["x"]}`},
		"-n --dry-run --tag -x --json -- -- y": {0, `{"DryRun":true,"Tags":["-x"],"Args":["--","y"]}`},
		"x -nq":                                {2, "unknown option --nq"},
		"x --dry-rum":                          {2, "did you mean --dry-run?"},
		"x -h":                                 {0, "Usage: git discern demo [OPTIONS]\n"},
		"refuse --help --json":                 {0, `"synopsis":"git discern demo refuse [OPTIONS]"`},
		"--json -- --dry-run":                  {0, `{"DryRun":false,"Tags":null,"Args":["--dry-run"]}`},
		"--tag crash --json":                   {0, `"verb":"demo","ok":true`},
		"x --tag --dry-run":                    {2, "--tag needs a value"},
		"--json refuse extra":                  {2, `"verb":"demo refuse","ok":false,"error":"usage"`},
		"refuse":                               {1, "error: Git says:\n      this\nnext: Mend it.\n"},
		"crash":                                {70, "This is a bug"},
		"crash --json":                         {70, `"error":"internal_error"`},
	} {
		tool := exec.Command(os.Args[0], strings.Fields(args)...)
		tool.Env = append(os.Environ(), actAsTool+"=1")
		out, _ := tool.CombinedOutput()
		if tool.ProcessState.ExitCode() != want.status || !strings.Contains(string(out), want.part) || strings.Contains(string(out), "goroutine ") {
			t.Errorf("%s: %v: %s", args, tool.ProcessState, out)
		}
	}
}
