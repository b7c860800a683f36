// Package notify watches what a command and all its descendants open, stat, list
// and execute. The kernel holds each such call until it has been noted (seccomp
// user notification), which needs no privilege, and works on static programs too.
package notify

// A Use is the ways in which a process used a path.
type Use uint8

// The uses.
const (
	// Opened is for reading or executing, and a symlink that was followed.
	Opened Use = 1 << iota
	// Probed is by stat, access or readlink.
	Probed
	Listed
	Written
)

// A Process is one program's run. An exec begins a new one.
type Process struct {
	// Named is the path that was executed, and Program is that with no symlink in it.
	// Both are empty for the copy of a process that a fork makes.
	Named, Program string
	// StartedBy is the program that called exec.
	StartedBy string
	// Uses has absolute paths with no symlink but at their end. They need not exist.
	Uses map[string]Use
}

// A Trace is what a job did.
type Trace struct {
	Processes []*Process
	// Unseen has a clause for each reason to think that it did more, such as "it talked to 127.0.0.1:5432".
	Unseen []string
}
