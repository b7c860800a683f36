// Package trace watches what a job and all its descendants read, look for, start and write.
// It needs Linux 5.7, but no privilege, and it sees static programs too.
//
// A seccomp filter holds each call that names a file until a listener has noted it. The job is also traced with
// ptrace, which stops it far less often. That tells of forks, execs and sockets, repairs a held call that a signal
// cuts short, and has the kernel kill the job if this process dies.
package trace

import (
	"crypto/sha256"
	"errors"
	"io/fs"
)

var (
	// ErrRefused says that a script was not started, because the system would not let it be watched.
	ErrRefused = errors.New("the job cannot be watched")
	// ErrUnfaithful says that a job was ended for the reason in Trace.Unfaithful.
	ErrUnfaithful = errors.New("it cannot run while it is watched")
)

// Options say how a job is watched. The functions are called one at a time, while the job waits.
type Options struct {
	// Skip has the real paths of folders in which nothing is recorded, as in /proc, /sys and /dev, but for /dev/shm.
	// It is only read, so jobs may share it.
	Skip *Folders
	// Apart is asked at each exec, unless the process is apart already. If it says so, the reads of that process
	// and its descendants go to an entry of Trace.Apart. Their writes go to Trace.Paths as usual.
	Apart func(Command) bool
	// OnWrite is called once for each path that the job writes, creates or removes, before the call goes on.
	OnWrite func(path string)
	// OnRefusal is called if the system will not let a script be watched, before that is run plainly.
	OnRefusal func(why string)
}

// A Command is a program that the job started.
type Command struct {
	// Program is absolute and clean, as it was executed: it may be a symlink or a script.
	Program string
	// Args begins with the program's own name. If ArgsAreCut, the list was very long and this is its start.
	Args       []string
	ArgsAreCut bool
	Dir        string
	// StartedBy is the Program of the process that called exec, or that forked the caller.
	StartedBy string
}

// A Trace is what a job did.
type Trace struct {
	// Paths are absolute and clean, with no symlink but possibly the last part. A lookup that failed part-way
	// stands under the whole path that was asked for.
	Paths map[string]*Access
	Apart []*Subtree
	// Programs has the first Command for each pair of Program and StartedBy.
	Programs []Command
	// Servers has each address or socket that the job connected or sent to, and that none of its processes had
	// bound. The system's services for names and logs are left out.
	Servers []string
	// Gaps has a clause for each reason why the record may lack something. With none, it is complete.
	Gaps []string
	// Refused says why the system would not let the job be watched. Its commands then ran plainly.
	Refused string
	// Unfaithful says what the job did that does not work as it would unwatched. The job was ended there, with all
	// its processes, and its verdict means nothing. Paths still holds its writes.
	Unfaithful string
	// Stalled says that this process was stopped, as by Ctrl-Z, so that the job had to wait for it. A failure may
	// then be a time limit of the job's own, and deserves another run.
	Stalled bool
}

// A Subtree is the reads of a process that Options.Apart picked, and of its descendants.
type Subtree struct {
	Command Command
	Paths   map[string]*Access
}

// An Access is what a job did with one path.
type Access struct {
	// Before is the path as the job first touched it, ahead of any write of the job.
	Before State
	// Digest is the SHA-256 of a regular file before the job's first write to it. It is taken if the job had read
	// or probed the file, or if the write keeps its content. Otherwise it is nil.
	Digest *[sha256.Size]byte
	Use    Use
	// Unsteady says that the job looked more than once, and that the path came or went in between through no
	// write of the job. It is also set if a file changed between the job's first look and its first write.
	Unsteady bool
	// ReadBack says that the job read or listed the path after making it with a call that would have kept what was
	// there, as `mkdir -p` and `>>` do. So the job depends on the path having been absent.
	ReadBack bool
	// Reads counts how often the job opened what was there for reading, up to 255.
	Reads uint8
}

// A State is what lstat says of a path.
type State struct {
	Exists bool
	Mode   fs.FileMode
	Size   int64
	// Mtime and Ctime are in nanoseconds since 1970.
	Mtime, Ctime int64
	Inode        uint64
}

// A Use is a set of ways in which a job used a path.
type Use uint16

// The uses of what was there before the job. None is set once the job has itself made or replaced the path.
const (
	// Probed is by stat, access, readlink, chdir or O_PATH, by an exclusive create or a mkdir that found the path
	// there, or by any lookup that found nothing.
	Probed Use = 1 << iota
	// Read includes being renamed or hard-linked.
	Read
	// Executed includes a #! or ELF interpreter, which the kernel opens with no call.
	Executed
	// Listed includes a folder that was renamed, and each folder in it.
	Listed
	// Followed is a symlink on the way to another path.
	Followed
	// Needed is a folder in which the job created or wrote something.
	Needed

	// Created is made from nothing, truncated, or renamed or linked into place, alone or in a folder.
	Created
	// Modified is opened for writing with its content kept, or given another mode, owner or time. It is not set
	// once the job has made the path.
	Modified
	// Removed is unlinked, or renamed away. The path may have been made again since.
	Removed

	// Ensured stands beside Probed for a mkdir that found the path there.
	Ensured
	// Appended stands beside Created or Modified for a file that the job wrote only through O_APPEND.
	Appended
)

// The two kinds of use.
const (
	Reads  = Probed | Read | Executed | Listed | Followed | Needed
	Writes = Created | Modified | Removed
)
