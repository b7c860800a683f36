package notify

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

func olderCalls() map[uint32]handler { return nil }
