package result

import (
	"context"
	"errors"
	"fmt"
	"syscall"
)

// A Failure is an error for users: a stable code, the cause and the way on.
type Failure struct {
	Code        Code
	Message     string
	NextAction  string
	Diagnostics []Diagnostic
	// Data has fields that join the result's.
	Data any
}

// Fail starts a Failure. Follow it with Next.
func Fail(code Code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Next sets what the user should do.
func (f *Failure) Next(format string, args ...any) *Failure {
	f.NextAction = fmt.Sprintf(format, args...)
	return f
}

// With adds diagnostics.
func (f *Failure) With(diagnostics ...Diagnostic) *Failure {
	f.Diagnostics = append(f.Diagnostics, diagnostics...)
	return f
}

func (f *Failure) Error() string { return f.Message }

// An Explainer is an error of a lower layer that knows how to face a user.
type Explainer interface {
	error
	Explain() *Failure
}

// AsFailure gives any error a code and a next action.
func AsFailure(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	if errors.Is(err, context.Canceled) {
		return Fail(Interrupted, "interrupted before it finished").Next("Run the command again.")
	}
	if explainer, ok := errors.AsType[Explainer](err); ok {
		return explainer.Explain()
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		if errno == syscall.ENOSPC || errno == syscall.EDQUOT {
			return Fail(IOError, "%v", err).Next("Free some space on that disk, then run the command again.")
		}
		return Fail(IOError, "%v", err).Next("Check that path, then run the command again.")
	}
	return Fail(Internal, "internal error: %v", err).
		Next("This is a bug in git discern. Report it with the output of: git discern version")
}

// Is reports whether err carries one of the codes.
func Is(err error, codes ...Code) bool {
	if err == nil {
		return false
	}
	got := AsFailure(err).Code
	for _, code := range codes {
		if got == code {
			return true
		}
	}
	return false
}
