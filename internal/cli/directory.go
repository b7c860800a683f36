package cli

import (
	"os"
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
		r.Diagnostics[i].ReproduceCmd = direct(diagnostic.ReproduceCmd, dir)
	}
}

// direct adds -C to the command with which a line of advice ends, unless the
// line itself says where to run it.
func direct(advice, dir string) string {
	lines := strings.Split(advice, "\n")
	for i, line := range lines {
		at := strings.LastIndex(": "+line, ": git discern ")
		if at < 0 || strings.HasPrefix(line, "In ") || strings.HasSuffix(line[:at], "worktree: ") {
			continue
		}
		command, _, _ := strings.Cut(line[at:], " -- ")
		if !strings.HasSuffix(command, " -C "+text.ShellQuote(dir)) {
			lines[i] = line[:at] + command + " -C " + text.ShellQuote(dir) + line[at+len(command):]
		}
	}
	return strings.Join(lines, "\n")
}
