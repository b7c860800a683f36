// Package fact is what a verdict depends on, and the one check of whether it still holds. It does no I/O.
package fact

import (
	"slices"
	"strings"
)

// A Kind is the sort of thing that a fact is about. Kinds are stored and shared, so they never change their meaning.
type Kind string

// Facts about files. A path is from the worktree's root, or absolute outside it.
const (
	// File is what is at a path: a file's content, a link's target, a folder, or nothing.
	File Kind = "file"
	// Files is a set of the files that Git does not ignore. Its name says which.
	Files Kind = "files"
	// Listing is the names in a folder.
	Listing Kind = "listing"
	// Folder is all that lies below a folder. It takes the place of too many facts about single files.
	Folder Kind = "folder"
	// Above is the folders above the worktree that hold a path, for a program that searches upwards.
	Above Kind = "above"
	// Bytes is the very bytes and permissions of a tracked file, where a checkout would give it others.
	Bytes Kind = "bytes"
	// Ignored is the ignored files that no job or installer made.
	Ignored Kind = "ignored"
	// Install is the files of the worktree's installs. Only a fresh checkout is held to it.
	Install Kind = "install"
	// Need is what a needed job made.
	Need Kind = "need"
	// Git is a part of the repository that the job asked about.
	Git Kind = "git"
)

// Facts about what a job runs, and with what.
const (
	// Setting is a part of the config or of the request, such as the job's definition.
	Setting Kind = "setting"
	// Variable is one that the job declares or names.
	Variable Kind = "variable"
	// Ambient is any other variable. It counts only if something that the job could read mentions it.
	Ambient Kind = "ambient"
	// Program is one that the job's commands name.
	Program Kind = "program"
	// Command is what PATH gives for a name that the job looked up.
	Command Kind = "command"
	// Place is where that lies, if it is a script outside the worktree.
	Place Kind = "place"
	// Available is any other program on PATH. It too counts only if it is mentioned.
	Available Kind = "available"
	// Utility is which implementation one of the system's own programs is.
	Utility Kind = "utility"
	// Toolchain is a language's runtime and the records of its installs, or the files that a job's `toolchain` names.
	Toolchain Kind = "toolchain"
)

// Facts about where and for how long a result counts.
const (
	// Worktree ties a result to the worktree that it was earned in. Its name is the thing that does so.
	Worktree Kind = "worktree"
	// Signer is the teammate whose word a result is.
	Signer Kind = "signer"
	// Age is when a result that expires was earned.
	Age Kind = "age"
	// Duration is how long the job took, which its timeout has to allow.
	Duration Kind = "duration"
)

// The states that are no digests.
const (
	// Absent is the state of what is not there.
	Absent = ""
	// IsFolder is the state of a File that is a folder.
	IsFolder = "folder"
	// Unknown is the state of what cannot be told. It matches nothing, not even itself.
	Unknown = "unknown"
)

// A Fact is one thing and its state. No field holds a NUL.
type Fact struct {
	Kind  Kind
	Name  string
	State string
	// Left is the state in which the job itself left a file that it had read. That does not count against it.
	Left string
}

// Compare orders facts by what they are about.
func Compare(a, b Fact) int {
	if a.Kind != b.Kind {
		return strings.Compare(string(a.Kind), string(b.Kind))
	}
	return strings.Compare(a.Name, b.Name)
}

// HasPath reports whether the fact's name is a path.
func (f Fact) HasPath() bool {
	return slices.Contains([]Kind{File, Listing, Folder, Bytes}, f.Kind)
}

// IsOutside reports whether the fact is about a path outside the worktree.
func (f Fact) IsOutside() bool {
	leaves := strings.HasPrefix(f.Name, "/") || strings.HasPrefix(f.Name, "../")
	return f.HasPath() && leaves
}

// Label names the fact for a person.
func (f Fact) Label() string {
	switch f.Kind {
	case File, Files, Bytes, Setting:
		return f.Name
	case Listing, Folder:
		return f.Name + "/"
	case Above:
		return "../" + f.Name
	case Ignored:
		return "ignored files"
	case Duration:
		return "timeout"
	case Need:
		return "needs " + f.Name
	case Variable, Ambient:
		return "environment " + f.Name
	case Command, Place, Available, Utility:
		return "program " + f.Name
	}
	return strings.TrimSpace(string(f.Kind) + " " + f.Name)
}
