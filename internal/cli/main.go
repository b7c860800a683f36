package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/cli/render"
)

// Main runs the executable git-discern-NAME, and exits.
func Main(name string, commands ...Command) {
	if proc.ServeAsWatcher() {
		return
	}
	parallel.ReserveStack()
	paceCollector()
	debuglog.Start(os.Stderr)
	t, args := tool{name, commands}, os.Args[1:]
	if t.answerShell(args) {
		return
	}
	command, args := t.choose(args)
	r := &run{tool: t, command: command}
	reply, err := r.dispatch(args)
	r.exit(reply, err)
}

// A run is one invocation of a command.
type run struct {
	tool    tool
	command Command
	options options
	// dir is where -C led, if it was given.
	dir string
	// afterDashes counts the arguments after "--".
	afterDashes int
	// drawn is the text of the last reply that was redrawn.
	drawn    string
	progress *render.Progress
	signal   atomic.Int32
	exiting  sync.Mutex
}

// dispatch has the app parse the flags and call the command.
func (r *run) dispatch(args []string) (reply Reply, err error) {
	wasParsed := false
	app := r.tool.app(&r.options, func(command Command, parsed *urfave.Context) (err error) {
		wasParsed = true
		reply, err = r.call(command, parsed)
		return err
	})
	if at := slices.Index(args, "--"); at >= 0 {
		r.afterDashes = len(args) - at - 1
	}
	line, err := flagsFirst(r.command.Verb, slices.Concat(r.command.Flags, r.options.flags()), args)
	if err == nil {
		err = app.Run(append([]string{app.Name, r.command.Verb}, line...))
	}
	if !wasParsed {
		r.options.json = slices.Contains(args, "--json")
	}
	return reply, err
}

func (r *run) call(command Command, parsed *urfave.Context) (reply Reply, err error) {
	switch {
	case r.options.help:
		r.command.PrintsValue = false
		return r.tool.help(command, slices.Concat(command.Flags, r.options.flags()), parsed), nil
	case r.options.version:
		r.command.PrintsValue = true
		return versionReply(r.tool.name), nil
	}
	positional := parsed.Args().Slice()
	if err := r.tool.checkArgs(command, positional); err != nil {
		return Reply{}, err
	}
	if r.dir, err = enter(r.options.dirs); err != nil {
		return Reply{}, err
	}
	call := Call{Args: positional, AfterDashes: r.afterDashes, Progress: result.Silent{}, Redraw: r.redraw}
	call.Verbose = r.options.verbose
	call.Show = func(reply Reply, err error) { r.print(reply, err) }
	if !r.options.json || r.options.verbose || r.options.progress {
		r.progress = render.NewProgress(r.page())
		call.Progress = r.progress
		if r.options.verbose {
			r.progress.Stream()
		}
	}
	ctx := r.cancelOnSignal()
	err = parallel.Guard(func() (err error) {
		reply, err = command.Run(ctx, call)
		return err
	})
	return reply, err
}

// cancelOnSignal lets the first signal wind the work down. A second is final:
// the watcher then ends any job that is left.
func (r *run) cancelOnSignal() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	// With SIGPIPE caught, a reader that goes away only makes writes fail. Ignoring
	// it would do that too, but the jobs would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		first, _ := (<-signals).(syscall.Signal)
		r.signal.Store(int32(first)) //nolint:gosec // A signal's number is small.
		cancel()
		awaitAnother(signals, first)
		r.exit(Reply{}, context.Canceled)
	}()
	return ctx
}

// awaitAnother passes over echoes of the first signal. Ctrl-C reaches both this process and the Git or npx that
// started it, and that passes its own on.
func awaitAnother(signals <-chan os.Signal, first os.Signal) {
	const echo = 500 * time.Millisecond
	began := time.Now()
	for next := range signals {
		if next != first || time.Since(began) > echo {
			return
		}
	}
}

// page is where text goes while stdout is not spoken for.
func (r *run) page() *render.Page {
	if r.options.json || r.command.PrintsValue {
		return render.NewPage(os.Stderr)
	}
	return render.NewPage(os.Stdout)
}

func (r *run) exit(reply Reply, err error) {
	r.exiting.Lock()
	if r.progress != nil {
		r.progress.Close()
	}
	interrupt := int(r.signal.Load())
	if interrupt != 0 && err != nil {
		err = context.Canceled
	}
	status := 0
	if interrupt == 0 || !reply.IsEndless || r.options.json {
		status = r.print(reply, err)
	}
	if interrupt != 0 && err != nil {
		status = 128 + interrupt
	}
	if status == 0 && reply.Then != nil {
		r.become(reply.Then)
		status = 1
	}
	os.Exit(status)
}

// print returns the exit status that the result calls for.
func (r *run) print(reply Reply, err error) (status int) {
	final := reply.Conclude(r.command.Verb, err)
	status = final.Error.ExitStatus()
	directTo(r.dir, &final)
	if render.UnderActions() {
		r.page().Annotations(final.Diagnostics)
		r.page().Warnings(final.Warnings)
	}
	if !r.options.json {
		r.show(reply, final)
	} else if r.writeJSON(reply, final) != nil {
		status = max(status, 1)
	}
	return status
}

func (r *run) writeJSON(reply Reply, final result.Result) error {
	if r.options.withText && reply.Body != nil && !r.options.help {
		final.Text = render.Capture(reply.Body)
	}
	if !render.UnderActions() {
		return final.WriteJSON(os.Stdout)
	}
	var encoded strings.Builder
	err := final.WriteJSON(&encoded)
	if err == nil {
		_, err = os.Stdout.WriteString(render.InertJSON(encoded.String()))
	}
	return err
}

func (r *run) show(reply Reply, final result.Result) {
	page := r.page()
	if !final.OK && len(final.Steps) == 0 && reply.Body == nil {
		page = render.NewPage(os.Stderr)
	}
	if reply.Body != nil {
		reply.Body(page)
	}
	if !final.OK || !reply.Bare {
		page.Closing(final)
	} else if reply.Advises {
		page.Advice(final)
	}
	if !final.OK || reply.Value == "" {
		return
	}
	if stdout := render.NewPage(os.Stdout); stdout.IsTerminal() {
		stdout.Printf("%s", reply.Value)
	} else {
		_, _ = os.Stdout.WriteString(reply.Value + "\n")
	}
}

type versionData struct {
	Version string `json:"version"`
}

func versionReply(tool string) Reply {
	line := suite.Dispatcher + "-" + tool + " " + suite.Version()
	return Reply{Result: result.Result{Message: line, Data: versionData{suite.Version()}}, Bare: true, Value: line}
}
