package cli

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/cli/render"
)

// redraw shows one more reply of a command that stays live, if it reads
// differently from the last. As JSON, each is an object on a line of its own.
func (r *run) redraw(reply Reply) (isRead bool) {
	final := reply.Conclude(r.command.Verb, nil)
	directTo(r.dir, &final)
	draw := func(page *render.Page) {
		reply.Body(page)
		page.Advice(final)
	}
	was := r.drawn
	switch r.drawn = render.Capture(draw); {
	case r.drawn == was:
	case r.options.json:
		_ = r.writeJSON(reply, final)
	default:
		r.page().Turn(was == "")
		draw(r.page())
	}
	stdout := []unix.PollFd{{Fd: 1}}
	_, _ = unix.Poll(stdout, 0)
	return stdout[0].Revents&(unix.POLLERR|unix.POLLHUP) == 0
}

// become replaces this process with a command, and returns only if it cannot.
func (r *run) become(command *proc.Command) {
	var err error
	if r.options.json {
		err = unix.Dup2(unix.Stderr, unix.Stdout) // Stdout holds one object and no more.
	}
	if err = cmp.Or(err, os.Chdir(command.Dir)); err == nil {
		err = proc.Replace(append([]string{command.Path}, command.Args...), command.Env)
	}
	failure := result.Fail(result.ToolMissing, "%v", err).Next("Run it yourself, in %s.", command.Dir)
	render.NewPage(os.Stderr).Closing(result.Result{}.Conclude(r.command.Verb, failure))
}
