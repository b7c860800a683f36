package trace

import (
	"encoding/binary"
	"testing"

	"golang.org/x/sys/unix"
)

// verdictOf runs the filter as the kernel would, on the words of a seccomp_data by their offsets.
func verdictOf(t *testing.T, data map[uint32]uint32) uint32 {
	t.Helper()
	program := make(instructions, len(filter())/unix.SizeofSockFilter)
	if _, err := binary.Decode(filter(), binary.NativeEndian, program); err != nil {
		t.Fatal(err)
	}
	var loaded uint32
	for at := 0; ; at++ {
		step := program[at]
		var holds bool
		switch step.Code {
		case unix.BPF_RET:
			return step.K
		case unix.BPF_LD | unix.BPF_W | unix.BPF_ABS:
			loaded = data[step.K]
		case unix.BPF_JMP | unix.BPF_JEQ:
			holds = loaded == step.K
		case unix.BPF_JMP | unix.BPF_JGE:
			holds = loaded >= step.K
		case unix.BPF_JMP | unix.BPF_JSET:
			holds = loaded&step.K != 0
		default:
			t.Fatalf("instruction %d has the code %#x", at, step.Code)
		}
		if holds {
			at += int(step.Jt)
		} else {
			at += int(step.Jf)
		}
	}
}

func TestTheFilterHoldsJustTheListedCalls(t *testing.T) {
	t.Parallel()
	for number := range uint32(1024) {
		want := uint32(allow)
		if heldCalls()[int(number)] != nil {
			want = notify
		} else if socketCalls()[int(number)] != nil {
			want = stop
		}
		// These arguments are those with which clone and sendto are held.
		data := map[uint32]uint32{
			architectureAt: architecture, numberAt: number, argument(0): unix.CLONE_UNTRACED, argument(5): 1,
		}
		if got := verdictOf(t, data); got != want {
			t.Errorf("call %d gets %#x, want %#x", number, got, want)
		}
		data[architectureAt]++
		if got := verdictOf(t, data); got != stop {
			t.Errorf("call %d of another architecture gets %#x", number, got)
		}
	}
	for _, number := range []uint32{unix.SYS_CLONE, unix.SYS_SENDTO} {
		if got := verdictOf(t, map[uint32]uint32{architectureAt: architecture, numberAt: number}); got != allow {
			t.Errorf("the plain form of call %d gets %#x", number, got)
		}
	}
}
