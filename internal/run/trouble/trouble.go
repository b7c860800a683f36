// Package trouble finds the place in a command's output where it begins to say what went wrong.
package trouble

import (
	"bytes"
	"strings"
)

var signs = [][]byte{
	[]byte("FAIL"), []byte("panic:"), []byte("panicked at"), []byte("Traceback ("), []byte("not ok "),
	[]byte("error:"), []byte("error["), []byte("error TS"), []byte("Error:"), []byte("ERROR"), []byte("DATA RACE"),
}

// IsIn reports whether a line has a sign of trouble.
func IsIn(line []byte) bool {
	if len(line) < len("FAIL") {
		return false
	}
	for _, sign := range signs {
		if bytes.Contains(line, sign) {
			return true
		}
	}
	return false
}

// Shorten cuts output down to about size bytes: the part at the first sign of trouble or else the start, and the end.
func Shorten(output string, size int) string {
	if len(output) <= size {
		return output
	}
	const gap = "\n[…]\n"
	half, at := size/2, 0
	from, end := 0, len(output)-half
	for line := range strings.Lines(output[:end]) {
		if IsIn([]byte(line)) {
			from = min(max(at-half/4, 0), end-half)
			break
		}
		at += len(line)
	}
	kept := output[from:from+half] + gap + output[end:]
	if from > 0 {
		kept = gap[1:] + kept
	}
	return strings.ToValidUTF8(kept, "")
}
