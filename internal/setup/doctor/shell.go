package doctor

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// builtins need no program.
var builtins = strings.Fields(`: [ break command continue echo exit false getopts hash kill printf pwd read
	return set shift test times trap true type ulimit umask wait`)

// redirectors can change what the names after them stand for.
var redirectors = strings.Fields(". alias cd eval popd pushd source unset")

// programsOf lists the programs that a command cannot succeed without, as far
// as its text tells. It leaves out whatever is conditional or computed, so that
// nothing it names is a false alarm.
func programsOf(command string) ([]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, err
	}
	var s scan
	s.statements(file.Stmts...)
	return s.programs, nil
}

type scan struct {
	programs, functions []string
	// lost says that the directory or PATH may no longer be the job's.
	lost bool
}

func (s *scan) statements(statements ...*syntax.Stmt) {
	for _, statement := range statements {
		if s.lost {
			return
		}
		switch command := statement.Cmd.(type) {
		case *syntax.CallExpr:
			s.lost = redirects(command)
			if !s.lost && !statement.Negated {
				s.call(command.Args)
			}
		case *syntax.BinaryCmd:
			if command.Op == syntax.OrStmt {
				s.lost = redirects(command)
			} else {
				s.statements(command.X, command.Y)
			}
		case *syntax.Block:
			s.statements(command.Stmts...)
		case *syntax.Subshell:
			s.statements(command.Stmts...)
			s.lost = false
		case *syntax.FuncDecl:
			s.functions, s.lost = append(s.functions, command.Name.Value), redirects(command)
		default:
			s.lost = redirects(statement)
		}
	}
}

func (s *scan) call(words []*syntax.Word) {
	if len(words) == 0 {
		return
	}
	switch name := literal(words[0]); {
	case name == "exec":
		s.call(words[1:])
	case name != "" && name[0] != '-' && !slices.Contains(builtins, name) && !slices.Contains(s.functions, name):
		s.programs = append(s.programs, name)
	}
}

// redirects reports whether anything in node sets PATH or is one of the redirectors.
func redirects(node syntax.Node) (found bool) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			return false
		case *syntax.Assign:
			found = found || node.Name != nil && node.Name.Value == "PATH"
		case *syntax.CallExpr:
			found = found || len(node.Args) > 0 && slices.Contains(redirectors, literal(node.Args[0]))
		}
		return !found
	})
	return found
}

// literal returns a word without its quotes, or "" if the shell would expand it.
func literal(word *syntax.Word) string {
	var value strings.Builder
	for _, part := range word.Parts {
		if quoted, ok := part.(*syntax.DblQuoted); ok && len(quoted.Parts) == 1 {
			part = quoted.Parts[0]
		}
		switch part := part.(type) {
		case *syntax.SglQuoted:
			value.WriteString(part.Value)
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, `~*?[{\`) {
				return ""
			}
			value.WriteString(part.Value)
		default:
			return ""
		}
	}
	return value.String()
}
