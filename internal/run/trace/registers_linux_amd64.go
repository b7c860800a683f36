package trace

import "golang.org/x/sys/unix"

// callThenTrap is SYSCALL and INT3, filled up to a word.
var callThenTrap = [8]byte{0x0f, 0x05, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc}

func setCall(r *unix.PtraceRegs, number uint64, args [6]uint64) {
	r.Rax, r.Rdi, r.Rsi, r.Rdx, r.R10, r.R8, r.R9 = number, args[0], args[1], args[2], args[3], args[4], args[5]
}

func argsOf(r *unix.PtraceRegs) [6]uint64 { return [6]uint64{r.Rdi, r.Rsi, r.Rdx, r.R10, r.R8, r.R9} }
func resultOf(r *unix.PtraceRegs) uint64  { return r.Rax }
func stackOf(r *unix.PtraceRegs) uint64   { return r.Rsp }
