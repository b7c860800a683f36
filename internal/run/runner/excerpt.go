package runner

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/run/trouble"
)

const maxExcerptBytes = 16 << 10

// excerpt returns the failed command's output. If that is long, it returns
// the part around the first sign of trouble, and the end.
func excerpt(output *log) string {
	const gap = "\n[…]\n"
	tail := text.Plain(string(output.tail))
	skipped := output.total - output.commandAt - int64(len(output.tail))
	if skipped == 0 && len(tail) <= maxExcerptBytes {
		return tail
	}
	const half = maxExcerptBytes/2 - len(gap)
	head := text.Plain(firstTrouble(output, half))
	head = strings.ToValidUTF8(head[:min(len(head), half)], "")
	tail = strings.ToValidUTF8(tail[max(len(tail)-half, 0):], "")
	if _, whole, found := strings.Cut(tail, "\n"); found && whole != "" {
		tail = whole
	}
	if end := strings.LastIndexByte(head, '\n'); end > 0 {
		head = head[:end]
	}
	return strings.TrimPrefix(head+gap, "\n") + tail
}

// firstTrouble reads size bytes from a little before the first sign of
// trouble, or from the start if there is none. It stops short of the tail.
func firstTrouble(output *log, size int) string {
	const linesBefore = 5
	file, err := os.Open(output.path)
	if err != nil {
		return ""
	}
	defer file.Close()
	end := min(output.total-int64(size), keptBytes)
	lines := bufio.NewReader(io.NewSectionReader(file, output.commandAt, end-output.commandAt))
	from, at := output.commandAt, output.commandAt
	var starts [linesBefore + 1]int64
	for n := 0; ; n++ {
		line, err := lines.ReadSlice('\n')
		starts[n%len(starts)], at = at, at+int64(len(line))
		if trouble.IsIn(line) {
			from = max(starts[(n+1)%len(starts)], from, at-int64(size)/2)
			break
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	part, _ := io.ReadAll(io.NewSectionReader(file, from, max(min(int64(size), end-from), 0)))
	return string(part)
}
