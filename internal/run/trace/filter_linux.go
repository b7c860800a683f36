package trace

import (
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// handOverMark lets through the one sendmsg that comes before there is a tracer. It goes in an argument that the
// call does not have.
const handOverMark = 0x6469_7363

// The places of things in the kernel's seccomp_data. An argument's lower half comes first.
const (
	numberAt       = 0
	architectureAt = 4
	argumentsAt    = 16
)

const (
	allow  = unix.SECCOMP_RET_ALLOW
	notify = unix.SECCOMP_RET_USER_NOTIF
	stop   = unix.SECCOMP_RET_TRACE
)

type instructions = []unix.SockFilter

// filter is the BPF program. It sends file calls to the listener, and socket calls and foreign ones to the tracer.
var filter = sync.OnceValue(func() []byte {
	verdicts := map[int]instructions{}
	for number := range heldCalls() {
		verdicts[number] = answer(notify)
	}
	for number := range socketCalls() {
		verdicts[number] = answer(stop)
	}
	verdicts[unix.SYS_CLONE] = choose(argument(0), unix.BPF_JSET, unix.CLONE_UNTRACED, answer(notify), answer(allow))
	verdicts[unix.SYS_SENDTO] = choose(argument(5), unix.BPF_JEQ, 0, answer(allow), answer(stop))
	verdicts[unix.SYS_SENDMSG] = choose(argument(3), unix.BPF_JEQ, handOverMark, answer(allow), answer(stop))

	known := search(slices.Sorted(maps.Keys(verdicts)), verdicts)
	native := choose(numberAt, unix.BPF_JSET, foreignNumbers, answer(stop), known)
	program := slices.Concat(load(architectureAt), skipIf(unix.BPF_JEQ, architecture, answer(stop)), native)
	code, _ := binary.Append(nil, binary.NativeEndian, program)
	return code
})

// search finds the verdict for the number that is loaded. To install the program, the kernel compiles it and then
// runs it once for every call there is. So it halves the list, and the calls that are just held share an answer.
func search(numbers []int, verdicts map[int]instructions) (code instructions) {
	const few = 6
	if len(numbers) > few {
		half := len(numbers) / 2
		lower := skipIf(unix.BPF_JGE, numbers[half], search(numbers[:half], verdicts))
		return append(lower, search(numbers[half:], verdicts)...)
	}
	code = answer(allow)
	for _, number := range numbers {
		if slices.Equal(verdicts[number], answer(notify)) {
			code = skipIf(unix.BPF_JEQ, number, code)
		} else {
			code = append(onlyIf(unix.BPF_JEQ, number, verdicts[number]), code...)
		}
	}
	return append(code, answer(notify)...)
}

func argument(index uint32) uint32 { return argumentsAt + 8*index }

func load(at uint32) instructions {
	return instructions{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: at}}
}

func answer(verdict uint32) instructions { return instructions{{Code: unix.BPF_RET, K: verdict}} }

func choose(at uint32, test uint16, value int, then, otherwise instructions) instructions {
	return slices.Concat(load(at), onlyIf(test, value, then), otherwise)
}

func onlyIf(test uint16, value int, body instructions) instructions {
	return append(jump(test, value, 0, len(body)), body...)
}

func skipIf(test uint16, value int, body instructions) instructions {
	return append(jump(test, value, len(body), 0), body...)
}

func jump(test uint16, value, ifTrue, ifFalse int) instructions {
	//nolint:gosec // The whole program has fewer than 256 instructions.
	return instructions{{Code: unix.BPF_JMP | test, K: uint32(value), Jt: uint8(ifTrue), Jf: uint8(ifFalse)}}
}
