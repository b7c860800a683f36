package snapshot

import "golang.org/x/sys/unix"

// stampsFolders knows the file systems that always give a changed folder a new
// ctime. Network, FUSE and FAT ones may not.
func stampsFolders(root string) bool {
	var fs unix.Statfs_t
	if unix.Statfs(root, &fs) != nil {
		return false
	}
	switch uint32(fs.Type) { //nolint:gosec // A magic number has 32 bits.
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC:
		return true
	}
	return false
}
