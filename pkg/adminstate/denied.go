package adminstate

import (
	"errors"
	"strings"
	"syscall"
)

type probeStep int

const (
	writeInDirectory probeStep = iota
	makeDirectory
	openFile
)

// A DeniedError says which path could not be written, and why.
type DeniedError struct {
	Path string
	Err  error
	step probeStep
}

func (e *DeniedError) Error() string {
	cause := e.Err
	if errno, ok := errors.AsType[syscall.Errno](cause); ok {
		cause = errno // The rest would only name the throwaway file.
	}
	return "cannot write " + e.Path + ": " + cause.Error()
}

func (e *DeniedError) Unwrap() error { return e.Err }

// ReproduceCommand returns a shell command that is denied in the same way.
func (e *DeniedError) ReproduceCommand() string {
	path := "'" + strings.ReplaceAll(e.Path, "'", `'\''`) + "'"
	switch e.step {
	case makeDirectory:
		return "mkdir -p " + path
	case openFile:
		return "true >> " + path
	default:
		return "f=$(mktemp " + path + `/.probe.XXXXXX) && echo probe > "$f" && mv "$f" "$f.2" && rm "$f.2"`
	}
}
