// Package placeholder fills {files} and {args} into a shell command. It reads the
// command as the shell does, so that what it puts there is never taken for code.
package placeholder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Name is a placeholder as it is written.
type Name string

// The placeholders.
const (
	Files Name = "{files}"
	Args  Name = "{args}"
)

// A span is where a word lies in a command.
type span struct{ start, end uint }

// Check says why the command's use of the placeholder cannot be filled, if it cannot.
func (n Name) Check(command string) error {
	_, err := n.find(command)
	return err
}

// IsIn reports whether the command has the placeholder as a word.
func (n Name) IsIn(command string) bool {
	spans, _ := n.find(command)
	return len(spans) > 0
}

// Replace puts shell text in place of each word that is the placeholder.
func (n Name) Replace(command, with string) string {
	spans, _ := n.find(command)
	for _, word := range slices.Backward(spans) {
		command = command[:word.start] + with + command[word.end:]
	}
	return command
}

// Append puts shell text after the last word of a command, and so before a
// comment or a semicolon that ends it.
func Append(command, text string) string {
	end := uint(len(strings.TrimRight(command, " \t\n")))
	if file, err := parse(command); err == nil && len(file.Stmts) > 0 {
		last := file.Stmts[len(file.Stmts)-1]
		if last.Cmd != nil {
			end = last.Cmd.End().Offset()
		}
	}
	return command[:end] + " " + text + command[end:]
}

func parse(command string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(command), "")
}

func (n Name) find(command string) (spans []span, err error) {
	name := string(n)
	if !strings.Contains(command, name) {
		return nil, nil
	}
	file, err := parse(command)
	if err != nil {
		return nil, fmt.Errorf("the command is not valid shell (%w)", err)
	}
	var functionEnd uint
	misplaced := func(text string) {
		if strings.Contains(text, name) {
			err = fmt.Errorf("%s must be a word of its own, not part of a longer word or of quoted text", name)
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			functionEnd = max(functionEnd, node.End().Offset())
		case *syntax.Word:
			word := span{node.Pos().Offset(), node.End().Offset()}
			if word.end > uint(len(command)) || !slices.Contains([]string{name, `"` + name + `"`, "'" + name + "'"}, command[word.start:word.end]) {
				break
			}
			// The files are the script's arguments, and a function has its own.
			if n == Files && word.start < functionEnd {
				err = fmt.Errorf("%s cannot stand inside a function; pass it to the function", name)
			}
			spans = append(spans, word)
			return false
		case *syntax.Lit:
			misplaced(node.Value)
		case *syntax.SglQuoted:
			misplaced(node.Value)
		}
		return true
	})
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return spans, err
}
