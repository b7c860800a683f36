package config

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/git-discern/git-discern/internal/base/result"
)

// maxProblems keeps the report readable, and hostile input cheap.
const maxProblems = 100

type problem struct {
	at      int
	message string
}

// problems gathers what is wrong, so that one run reports all of it.
type problems struct{ list []problem }

func (p *problems) add(at int, format string, args ...any) {
	if len(p.list) < maxProblems {
		p.list = append(p.list, problem{at, fmt.Sprintf(format, args...)})
	}
}

func (p *problems) failure(file string, source []byte) error {
	if len(p.list) == 0 {
		return nil
	}
	slices.SortStableFunc(p.list, func(a, b problem) int { return a.at - b.at })
	diagnostics := make([]result.Diagnostic, len(p.list))
	for i, found := range p.list {
		line, column := position(source, found.at)
		diagnostics[i] = result.Diagnostic{Tool: "config", Message: found.message, Path: file, Line: line, Column: column}
	}
	first := diagnostics[0]
	failure := result.Fail(result.InvalidConfig, "%s:%d:%d: %s", file, first.Line, first.Column, first.Message)
	if more := len(diagnostics) - 1; more > 0 {
		failure.Message += fmt.Sprintf(" (and %d more)", more)
	}
	return failure.With(diagnostics...).Next("Correct %s, then run the command again.", file)
}

// position counts lines, and characters within the line, from 1.
func position(source []byte, at int) (line, column int) {
	before := bytes.TrimPrefix(source[:min(at, len(source))], []byte(byteOrderMark))
	return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
}
