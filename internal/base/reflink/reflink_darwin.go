package reflink

import "golang.org/x/sys/unix"

// A clone comes with its source's mode and times. The source's mode also tells
// what the umask allows, so execute bits are given where read bits are.
func clone(source, dir int, name string, perm uint32) error {
	var stat unix.Stat_t
	if err := unix.Fstat(source, &stat); err != nil {
		return err
	}
	if err := unix.Fclonefileat(source, dir, name, unix.CLONE_NOOWNERCOPY); err != nil {
		return err
	}
	allowed := uint32(stat.Mode) | uint32(stat.Mode)&0o444>>2
	err := unix.Fchmodat(dir, name, perm&allowed, unix.AT_SYMLINK_NOFOLLOW)
	if err == nil {
		err = unix.UtimesNanoAt(dir, name, nil, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		_ = unix.Unlinkat(dir, name, 0)
	}
	return err
}
