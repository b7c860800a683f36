package runner

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
)

const notFound = ": a command was not found; install it, or correct its name"

// SaysNotFound reports whether a diagnostic is of a command that the shell did not find.
func SaysNotFound(d result.Diagnostic) bool { return strings.Contains(d.Message, notFound) }

func diagnose(task Task, failed call, err error, output *log) result.Diagnostic {
	diagnostic := result.Diagnostic{
		Tool: task.Name, Message: fmt.Sprintf("%s failed (%v)", text.Line(task.Name), err),
		Output: excerpt(output), ReproduceCmd: task.reproduceCall(failed),
	}
	switch status := proc.ExitStatus(err); {
	case errors.Is(err, errTimedOut):
		diagnostic.Message = fmt.Sprintf("%s timed out after %s", text.Line(task.Name), text.Duration(task.Timeout))
	case status == 127:
		diagnostic.Message += notFound
	case status == 126:
		diagnostic.Message += ": a command could not be run; check that it is executable (chmod +x)"
	}
	diagnostic.Path, diagnostic.Line, diagnostic.Column = locate(diagnostic.Output, task.Root, task.Dir)
	return diagnostic
}

// ownPrograms lists the worktree's folders that lead the task's PATH, and that a shell's may lack.
func (t Task) ownPrograms() (dirs []string) {
	if _, isOwn := proc.Env(t.OwnEnv).Lookup("PATH"); isOwn {
		return nil
	}
	for _, dir := range filepath.SplitList(t.Env.Get("PATH")) {
		name, isInside := strings.CutPrefix(dir, t.Root+"/")
		if isOwn := isInside && !paths.Within(name, ".git"); isOwn && paths.IsDir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return slices.Compact(dirs)
}

// Reproduce returns command as it can be pasted into a shell anywhere.
func (t Task) Reproduce(command string) string {
	var exports []string
	for _, variable := range t.Env {
		name, value, _ := strings.Cut(variable, "=")
		mentioned := strings.HasPrefix(name, "DISCERN_") && strings.Contains(command, name)
		if _, own := proc.Env(t.OwnEnv).Lookup(name); own || mentioned {
			exports = append(exports, name+"="+text.ShellQuote(value))
		}
	}
	if own := t.ownPrograms(); own != nil {
		exports = append(exports, "PATH="+text.ShellQuote(strings.Join(own, ":"))+`:"$PATH"`)
	}
	setup := "cd " + text.ShellQuote(filepath.Join(t.Root, t.Dir)) + " && "
	if len(exports) > 0 {
		setup += "export " + strings.Join(exports, " ") + " && "
	}
	// Anything that an interactive shell could read differently goes through sh.
	if command = StopAtFailure(strings.TrimSpace(command)); strings.ContainsAny(command, "\n#!&;|*?[\\<(") {
		command = "sh -c " + text.ShellQuote(command)
	}
	if t.Stdin != "" {
		command += " < " + text.ShellQuote(t.Stdin)
	}
	return "(" + setup + command + ")"
}
