package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
)

// enter serves -C, and returns where it led. As with Git's, each path is taken
// from the one before.
func enter(paths []string) (dir string, err error) {
	if len(paths) == 0 {
		return "", nil
	}
	for _, path := range paths {
		if err := os.Chdir(path); err != nil {
			return "", result.Fail(result.NoRepository, "-C: %v", err).
				Next("Give the path of a worktree; `git worktree list` shows them.")
		}
	}
	// The path alone picks the repository, also under a hook.
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE"} {
		_ = os.Unsetenv(name)
	}
	if dir, err = os.Getwd(); err != nil {
		return "", err
	}
	return dir, os.Setenv("PWD", dir)
}

// directTo makes the commands that r advises act on dir. Typed as they stand,
// they would act on the caller's own folder.
func directTo(dir string, r *result.Result) {
	if _, err := os.Stat(dir); err != nil {
		return // No -C was given, or the worktree has just been removed.
	}
	r.NextAction = direct(r.NextAction, dir)
	for i, hint := range r.Hints {
		r.Hints[i] = direct(hint, dir)
	}
	for i, diagnostic := range r.Diagnostics {
		if strings.HasPrefix(diagnostic.ReproduceCmd, "git discern ") { // A job's own command is not to be reworded.
			r.Diagnostics[i].ReproduceCmd = direct(diagnostic.ReproduceCmd, dir)
		}
	}
}

// direct adds -C to the commands in each line of advice that does not itself say where to run them.
func direct(advice, dir string) string {
	lines := strings.Split(advice, "\n")
	for i, line := range lines {
		saysWhere := slices.ContainsFunc([]string{"worktree: git ", "checkout: git ", "there run: git ", " -C "}, func(words string) bool {
			return strings.Contains(line, words)
		})
		if !saysWhere && !strings.HasPrefix(line, "In ") {
			lines[i] = directLine(line, " -C "+text.ShellQuote(dir))
		}
	}
	return strings.Join(lines, "\n")
}

// directLine serves the command with which the line ends, and those within it that finish or abort an operation.
func directLine(line, flag string) string {
	if at := strings.LastIndex(": "+line, ": git discern "); at >= 0 {
		command, _, _ := strings.Cut(line[at:], " -- ")
		line = line[:at] + command + flag + line[at+len(command):]
	} else if at := strings.LastIndex(line, ": git "); at >= 0 && line[0] != ' ' { // An indented line is for a file.
		line = line[:at] + ": git" + flag + line[at+len(": git"):]
	}
	for _, operation := range []string{"merge", "rebase", "cherry-pick", "revert", "am"} {
		line = strings.ReplaceAll(line, "`git "+operation+" --", "`git"+flag+" "+operation+" --")
	}
	return line
}
