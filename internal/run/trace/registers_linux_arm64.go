package trace

import "golang.org/x/sys/unix"

// callThenTrap is SVC #0 and BRK #0.
var callThenTrap = [8]byte{0x01, 0x00, 0x00, 0xd4, 0x00, 0x00, 0x20, 0xd4}

const numberRegister = 8

func setCall(r *unix.PtraceRegs, number uint64, args [6]uint64) {
	copy(r.Regs[:], args[:])
	r.Regs[numberRegister] = number
}

func argsOf(r *unix.PtraceRegs) [6]uint64 { return [6]uint64(r.Regs[:6]) }
func resultOf(r *unix.PtraceRegs) uint64  { return r.Regs[0] }
func stackOf(r *unix.PtraceRegs) uint64   { return r.Sp }
