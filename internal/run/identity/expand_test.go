package identity

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Each script prints the directory in brackets, once, if it came as one word.
var oneWordScripts = []string{
	`printf '[%s]' @dir@`,
	`printf '[%s]' "@dir@"`,
	`printf '[%s]' '@dir@'`,
	`printf %s [@dir@"]"`,
	`printf %s "$(printf '[%s]' @dir@)"`,
	"printf %s \"`printf '[%s]' @dir@`\"",
	`printf '[%s]' ${UNSET:-@dir@}`,
	`printf '[%s]' "${UNSET:-@dir@}"`,
	`x=@dir@/sub; printf '[%s]' "${x%/sub}"`,
	`x="@dir@/sub"; printf '[%s]' "@dir@${x#@dir@/sub}"`,
	`: @dir@@dir@ '@dir@ @dir@' "é @dir@"; printf '[%s]' @dir@`,
	`case @dir@ in x) ;; @dir@) printf '[%s]' "$(case a in a) printf %s @dir@ ;; esac)" ;; esac`,
	"# it's @dir@\nprintf '[%s]' \\\n@dir@",
	": <<END\nthis task's cache\nEND\nprintf '[%s]' @dir@",
	"cat <<END\n[@dir@]\nEND",
	"cat <<-END\n\t[@dir@]\n\tEND",
	"cat <<'END'\n[@dir@]\nEND",
	"cat <<\\END\n[@dir@]\nEND",
	"cat <<END && : '@dir@'\n$(printf '[%s]' @dir@)\nEND",
	`sh -c 'printf "[%s]" @dir@'`,
	`sh -c "printf '[%s]' '@dir@' $UNSET"`,
	`env A=1 /bin/sh -o errexit -c "printf '[%s]' \"@dir@\""`,
	`sh -ec 'printf "[%s]" "$1"' sh @dir@`,
	`sh -c 'printf "[%s]" '@dir@`,
	`sh -c "sh -c 'printf \"[%s]\" @dir@'"`,
	`eval printf "'[%s]'" @dir@`,
	`trap 'printf "[%s]" @dir@' EXIT`,
	"sh <<END\nprintf '[%s]' @dir@\nEND",
	"sh -e <<'END'\nprintf '[%s]' '@dir@'\nEND",
}

func TestTheDirectoryIsOneWordEverywhere(t *testing.T) {
	work := t.TempDir()
	for _, dir := range []string{"/plain/path", "/My Projects/a  b", "/it's \"$(touch ran)\" `touch ran` \\ * ;\n\xff", "/@dir@ @db@"} {
		tokens := Tokens{Identity: Identity{Slug: "app", ID: "task"}, Dir: dir}
		for i, script := range tokens.InCommands(oneWordScripts) {
			for _, shell := range []string{"sh", "bash"} {
				run := exec.Command(shell, "-c", script)
				run.Dir, run.Env = work, []string{"PATH=" + os.Getenv("PATH"), tokens.Variable()}
				if out, err := run.CombinedOutput(); err != nil || strings.TrimSuffix(string(out), "\n") != "["+dir+"]" {
					t.Errorf("%s ran %q as %q: %v: %q", shell, oneWordScripts[i], script, err, out)
				}
			}
		}
	}
	if _, err := os.Stat(filepath.Join(work, "ran")); err == nil {
		t.Error("part of a path was run")
	}
}

func TestAClearedVariableStopsTheCommand(t *testing.T) {
	tokens := Tokens{Identity: Identity{Slug: "app", ID: "task"}, Dir: "/a b"}
	run := exec.Command("sh", "-c", tokens.InCommands([]string{`env -i /bin/sh -c 'echo @dir@/cache'`})[0])
	run.Env = []string{"PATH=" + os.Getenv("PATH"), tokens.Variable()}
	if out, err := run.Output(); err == nil || len(out) > 0 {
		t.Errorf("%q, %v", out, err)
	}
}
