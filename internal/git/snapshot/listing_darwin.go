package snapshot

import "golang.org/x/sys/unix"

// stampsFolders knows the file system that always gives a changed folder a new
// ctime. Network, FUSE and FAT ones may not.
func stampsFolders(root string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(root, &fs) == nil && unix.ByteSliceToString(fs.Fstypename[:]) == "apfs"
}
