package runner

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/proc"
)

func TestAScriptStopsAtItsFirstFailingLine(t *testing.T) {
	for _, c := range []struct {
		script, output string
		status         int
	}{
		{"false; echo a", "a", 0},
		{"\nfalse; echo a\n", "a", 0},
		{"echo a\n(exit 3)\necho b", "a", 3},
		{"false; echo a\necho b", "a b", 0},
		{"false && echo a\necho b", "", 1},
		{"! true;  # why; not\necho b", "", 1},
		{"false || echo a\necho b", "a b", 0},
		{"false \\\n  x\necho b", "", 1},
		{"false &&\n echo a ||\n echo b\necho c", "b c", 0},
		{"echo 'a\nb' \"#c\"\nfalse\necho d", "a b #c", 1},
		{"x=$(false)\necho a", "", 1},
		{"x=$(false\necho a)\necho $x", "a", 0},
		{"cat <<E\nfalse\na\nE\necho b", "false a b", 0},
		{"grep x <<-'E' | cat\n\ta\n\tE\ngrep x <<E >/dev/null\na\nE\necho b", "", 1},
		{"true && grep x <<E\na\nE\necho b", "", 1},
		{"false &\nwait\necho a", "a", 0},
		{"if false\nthen\n echo a\nelif true; then\n echo b\n false\n echo c\nfi\necho d", "b", 1},
		{"if\n false\n true\nthen echo a; fi\necho b", "a b", 0},
		{"for i in 1 2; do\n echo $i\n test $i = 2\ndone", "1", 1},
		{"for i in 1 2; do\n test $i = 1 && continue\n echo $i\ndone\necho a", "2 a", 0},
		{"false && { echo a; exit 2; }\necho b", "b", 0},
		{"echo 1 | while read i; do\n false\n echo a\ndone\necho b", "", 1},
		{"case a in\n a)\n  false\n  echo a\n  ;;\nesac\necho b", "", 1},
		{"case a in\n a) false ;;\nesac\necho b", "", 1},
		{"f() {\n false\n echo a\n}\nf || echo b\nf\necho c", "b", 1},
		{"(\n false\n echo a\n) || echo b\n{\n false\n} || echo c", "b c", 0},
		{"set +e\nfalse\necho $?\nset -eu\nfalse && true\necho b", "1", 1},
		{"set -e\nf() { false; echo a; }\nf\necho b", "", 1},
		{"trap 'echo $?' EXIT\n(exit 4)\necho a", "4", 4},
		{"echo é\nfalse\necho a )", "é", 1},
	} {
		task := Task{Root: t.TempDir()}
		for _, shell := range []string{"sh", "bash"} {
			if _, err := exec.LookPath(shell); err != nil {
				continue
			}
			for _, script := range []string{StopAtFailure(c.script), task.Reproduce(c.script)} {
				var printed strings.Builder
				err := proc.Run(t.Context(), proc.Command{Path: shell, Args: []string{"-c", script}, Stdout: &printed})
				output := strings.Join(strings.Fields(printed.String()), " ")
				if output != c.output || proc.ExitStatus(err) != c.status {
					t.Errorf("%s printed %q and ended with %v:\n%s", shell, output, err, script)
				}
			}
		}
	}
}
