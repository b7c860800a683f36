package worktree

import "golang.org/x/sys/unix"

// reflink makes a copy that shares its blocks, where the file system can.
func reflink(from, to string) error { return unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) }
