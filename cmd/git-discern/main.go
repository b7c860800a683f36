// Command git-discern is the dispatcher: it finds the executable that serves a
// command, and becomes it.
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
)

const (
	jsonFlag = "--json"
	dirFlag  = "-C"
)

func main() {
	args := os.Args[1:]
	if answerShell(args) {
		return
	}
	dirs, others := splitDirs(args)
	verb, rest := splitVerb(others)
	reply, err := serve(verb, dirs, rest)
	os.Exit(report(reply.Conclude(verb, err), wantsJSON(args)))
}

func serve(verb string, dirs, args []string) (result.Result, error) {
	if _, known := suite.Find(verb); known {
		return result.Result{}, become(verb, dirs, args)
	}
	// Another maker's tool may not know the flag.
	for _, dir := range dirs {
		if err := os.Chdir(dir); err != nil {
			return result.Result{}, err
		}
	}
	if b, ok := findBuiltIn(verb); ok {
		return b.serve(args)
	}
	return result.Result{}, become(verb, dirs, args)
}

// splitDirs takes out each -C PATH that comes before any other word but --json.
func splitDirs(args []string) (dirs, rest []string) {
	for len(args) > 1 && (args[0] == dirFlag || args[0] == jsonFlag) {
		if args[0] == dirFlag {
			dirs, args = append(dirs, args[1]), args[2:]
		} else {
			rest, args = append(rest, jsonFlag), args[1:]
		}
	}
	return dirs, append(rest, args...)
}

// splitVerb takes the command out of args. Only --json may come before it.
func splitVerb(args []string) (verb string, rest []string) {
	at := slices.IndexFunc(args, func(arg string) bool { return arg != jsonFlag })
	if at < 0 {
		return "help", nil
	}
	rest = slices.Concat(args[:at], args[at+1:])
	switch args[at] {
	case "-h", "--help":
		return "help", rest
	case "--version":
		return "version", rest
	}
	return args[at], rest
}

func wantsJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, jsonFlag)
}

// become replaces this process with the tool for verb, or says why it cannot.
func become(verb string, dirs, args []string) error {
	var flags []string
	for _, dir := range dirs {
		flags = append(flags, dirFlag, dir)
	}
	if command, known := suite.Find(verb); known {
		return replaceWith(command.Executable(), slices.Concat(command.Args(), flags, args))
	}
	if strings.HasPrefix(verb, "-") {
		return usageError("expected a command before %s", verb)
	}
	if verb == "" || strings.Contains(verb, "/") {
		return unknownCommand(verb, slices.Concat(flags, args))
	}
	err := replaceWith(suite.ToolPrefix+verb, args)
	if result.Is(err, result.ToolMissing) {
		return unknownCommand(verb, slices.Concat(flags, args))
	}
	return err
}

func replaceWith(executable string, args []string) error {
	path, err := suite.Locate(executable)
	if err != nil {
		return err
	}
	return &os.PathError{Op: "run", Path: path, Err: syscall.Exec(path, append([]string{path}, args...), os.Environ())}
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
