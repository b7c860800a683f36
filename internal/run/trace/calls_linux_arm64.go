package trace

import "golang.org/x/sys/unix"

const (
	architecture   = unix.AUDIT_ARCH_AARCH64
	foreignNumbers = 0
)

func olderCalls() map[int]handler { return nil }
