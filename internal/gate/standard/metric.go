package standard

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

// marker begins a metric line.
const marker = "DISCERN_METRIC"

const maxLineBytes = 1024

// A Scanner is a writer that reads the lines `DISCERN_METRIC name value`. It
// keeps the last value of the metrics it was asked for, in bounded memory.
type Scanner struct {
	values map[string]*string
	line   []byte
}

// NewScanner watches for the named metrics.
func NewScanner(names ...string) *Scanner {
	s := &Scanner{values: map[string]*string{}}
	for _, name := range names {
		s.values[name] = nil
	}
	return s
}

func (s *Scanner) Write(chunk []byte) (int, error) {
	if len(s.values) == 0 {
		return len(chunk), nil
	}
	for piece := range bytes.Lines(chunk) {
		s.line = append(s.line, piece[:min(len(piece), maxLineBytes-len(s.line))]...)
		if piece[len(piece)-1] == '\n' {
			s.EndLine()
		}
	}
	return len(chunk), nil
}

// ScanFile reads a whole file.
func (s *Scanner) ScanFile(path string) error {
	defer s.EndLine()
	return copyFile(s, path)
}

// EndLine treats what has been written as a whole line. Call it when a command
// ends, since its last line may lack a newline.
func (s *Scanner) EndLine() {
	line := s.line
	s.line = s.line[:0]
	if !bytes.Contains(line, []byte(marker)) {
		return
	}
	words := strings.Fields(text.Plain(string(line)))
	if len(words) < 2 || words[0] != marker {
		return
	}
	if _, wanted := s.values[words[1]]; !wanted {
		return
	}
	value := strings.Join(words[2:], " ")
	if len(line) == maxLineBytes {
		value += "…" // A number that was cut short must not be read as a number.
	}
	s.values[words[1]] = &value
}

// Value returns the number on the last line for name.
func (s *Scanner) Value(name string) (float64, error) {
	raw := s.values[name]
	if raw == nil {
		return 0, fmt.Errorf("the output has no line `%s %s <number>`", marker, name)
	}
	value, err := strconv.ParseFloat(*raw, 64)
	if err != nil || math.IsInf(value, 0) || math.IsNaN(value) || strings.ContainsAny(*raw, "xX_") {
		return 0, fmt.Errorf("the last line for %s holds %q, which is not a finite number", name, *raw)
	}
	return value, nil
}
