package githooks

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/hooks"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run/runner"
)

// setupTool runs the commands of [hooks].
const setupTool = "git-discern-setup"

// commandHook is the hook for an event at which the suite has no work of its own.
func commandHook(name string) Hook {
	lfs := ""
	if slices.Contains(lfsHooks, name) {
		lfs = `
# This hook stands where that of Git LFS would, so it does that one's work.
if [ -d "$(git rev-parse --git-common-dir)/lfs" ] && command -v git-lfs >/dev/null; then
	git lfs ` + name + ` "$@" || exit
fi
`
	}
	script := strings.NewReplacer("@hook@", name, "@lfs@", lfs).Replace(hooks.Commands)
	call := "git discern setup run-hook " + name + " --"
	return Hook{
		Name: name, Tool: setupTool, script: script, withCommands: script, command: runHook(name),
		inShell: call + ` "$@"`, inLefthook: call + " {0}", inPreCommit: call,
	}
}

func runHook(name string) string { return `setup run-hook ` + name + `\b` }

// addCommands makes a gate's script run the commands of [hooks] too. Only a
// project that has some gets that, so that no checkout of a stranger's branch runs any.
func addCommands(h Hook) string {
	call := setupTool + " run-hook " + h.Name + ` -- "$@" || exit` + "\n"
	const pipe = `printf '%s\n' "$refs" | `
	switch h.Name {
	case prePush:
		return strings.Replace(h.script, pipe, `{ [ -z "$refs" ] || printf '%s\n' "$refs"; } | `+call+pipe, 1)
	case postCheckout:
		onlyNew := regexp.MustCompile(`(?m)^# Ready a worktree.*\n.*\n\n`).FindString(h.script)
		script := strings.Replace(h.script, onlyNew, "", 1)
		return strings.Replace(script, "exec ", call+"\n"+onlyNew+"exec ", 1)
	}
	return strings.Replace(h.script, "exec ", call+"exec ", 1)
}

// Declared reads [hooks] from the worktree's config. With no config there are none.
func Declared(repo *git.Repo) (*config.Config, error) {
	if repo.Root == "" {
		return &config.Config{}, nil
	}
	// A mistake in a config that has no such table must not stop a hook.
	if source, _ := config.ReadSource(repo.Root); !bytes.Contains(source, []byte("hooks")) {
		return &config.Config{}, nil
	}
	return config.Load(repo.Root, nil)
}

// RunsCommands reports whether Git's event leads to the commands of [hooks].
func (s Slot) RunsCommands() bool {
	caller := Hook{command: runHook(s.Name)}
	if caller.isCalledBy(readScript(s.Path)) || caller.isCalledBy(readScript(s.owner.file)) {
		return true
	}
	return slices.ContainsFunc(s.ConfigHooks, func(hook git.ConfigHook) bool {
		return hook.WhyOff == "" && caller.isCalledBy(hook.Command)
	})
}

// HowToRunCommands is the fix for a slot that does not run the commands of [hooks].
func (s Slot) HowToRunCommands() string {
	if s.State != Chained && s.State != Foreign {
		return "Run: git discern setup hooks"
	}
	return "Have " + s.owner.file + " run: " + commandHook(s.Name).inShell
}

// A Call is Git running a hook.
type Call struct {
	Name           string
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// withInput are the hooks to which Git writes. Any other may have a terminal, which must not be read ahead.
var withInput = []string{prePush, "post-rewrite", "reference-transaction"}

// RunCommands runs a hook's commands in order, until one fails. They keep Git's
// variables, since one of those names the index that is being committed.
func RunCommands(ctx context.Context, repo *git.Repo, call Call) error {
	c, err := Declared(repo)
	if err != nil {
		return err
	}
	hasInput := slices.Contains(withInput, call.Name)
	var input []byte
	if hasInput {
		if input, err = io.ReadAll(call.Stdin); err != nil {
			return err
		}
	}
	for _, command := range c.HookCommands(call.Name) {
		if hasInput {
			call.Stdin = bytes.NewReader(input)
		}
		args := append([]string{"-c", runner.StopAtFailure(command), call.Name}, call.Args...)
		err := proc.Run(ctx, proc.Command{
			Path: "/bin/sh", Args: args, Dir: repo.Root, Env: commandEnv(repo.Root),
			Stdin: call.Stdin, Stdout: call.Stdout, Stderr: call.Stderr,
		})
		if proc.ExitStatus(err) > 0 {
			return result.Fail(result.HookFailed, "the %s hook failed with %v: %s", call.Name, err, command).
				Next("Mend what it reports. The command is under [hooks] in %s.", config.FileName)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func commandEnv(root string) proc.Env {
	env := proc.Env(os.Environ()).WithoutSecrets()
	path := []string{filepath.Join(root, "node_modules/.bin"), filepath.Join(root, ".venv/bin"), env.Get("PATH")}
	return env.With("PATH="+strings.Join(path, ":"), "DISCERN_ROOT="+root)
}
