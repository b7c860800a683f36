// Command git-discern is the dispatcher: it finds the executable that serves a
// command, and becomes it.
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/git-discern/git-discern/internal/catalog"
	"github.com/git-discern/git-discern/internal/engine"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/text"
)

func main() {
	args := os.Args[1:]
	asJSON := slices.Contains(args, "--json")
	if len(args) > 1 && args[0] == "--json" {
		args[0], args[1] = args[1], args[0]
	}
	verb := "help"
	if len(args) > 0 && args[0] != "--json" {
		verb, args = args[0], args[1:]
	}
	switch verb {
	case "-h", "--help":
		verb = "help"
	case "--version":
		verb = "version"
	}
	reply, err := dispatch(verb, args)
	os.Exit(report(reply.Conclude(verb, err), asJSON))
}

func dispatch(verb string, args []string) (result.Result, error) {
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--json" })
	switch {
	case verb == "help" && len(words) > 0 && !isBuiltIn(words[0]):
		return result.Result{}, become(words[0], append(args[slices.Index(args, words[0])+1:], "--help"))
	case verb == "help":
		return help(), nil
	case verb == "version" && len(words) > 0:
		return result.Result{}, usageError("unexpected argument %q", words[0])
	case verb == "version":
		return version(), nil
	}
	return result.Result{}, become(verb, args)
}

// become replaces this process with the tool for verb, or says why it cannot.
func become(verb string, args []string) error {
	command, known := catalog.Find(verb)
	if !known {
		command = catalog.Command{Name: verb, Tool: verb}
	}
	path, err := engine.Locate(command.Executable())
	if !known && (err != nil || strings.Contains(verb, "/")) {
		return unknownCommand(verb)
	} else if err != nil {
		return err
	}
	argv := slices.Concat([]string{path}, command.Args(), args)
	return &os.PathError{Op: "run", Path: path, Err: syscall.Exec(path, argv, os.Environ())}
}

func unknownCommand(verb string) error {
	if nearest, ok := text.Nearest(verb, commandNames()); ok {
		return result.Fail(result.Usage, "unknown command %q; did you mean %q?", verb, nearest).Next("Run: git discern %s", nearest)
	}
	return usageError("unknown command %q", verb)
}

func usageError(format string, args ...any) error {
	return result.Fail(result.Usage, format, args...).Next("See: git discern help")
}

func report(r result.Result, asJSON bool) (status int) {
	var err error
	switch {
	case asJSON:
		err = r.WriteJSON(os.Stdout)
	case r.OK:
		_, err = fmt.Println(text.Block(r.Message))
	default:
		_, err = fmt.Fprintf(os.Stderr, "error: %s\nnext: %s\n", text.Line(r.Message), text.Line(r.NextAction))
	}
	if err != nil {
		return 1
	}
	return r.Error.ExitStatus()
}
