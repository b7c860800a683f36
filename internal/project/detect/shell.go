package detect

import (
	"maps"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A statement is a top-level part of a shell script: what lies between two of "&&", ";" and a line's end.
type statement struct {
	text string
	// dir and env are as the statements before it left them. dir is from the root.
	dir string
	env map[string]string
	// commands has every simple command in it, the outermost first.
	commands []command
	// variables are those that it reads.
	variables []string
	// isSimple says that it is one command, with no pipe or condition, that writes no file by redirection.
	isSimple bool
	// isConditional says that a command of it may not run, and mayFail that its failure does not count.
	isConditional, mayFail bool
	isBackground           bool
	// movesOn says that it changes the folder or the variables of those after it.
	movesOn bool
}

// standsAlone reports whether the statement would mean the same as a script of its own.
func (s statement) standsAlone() bool {
	if s.mayFail || s.isBackground {
		return false
	}
	return !s.movesOn
}

func (s statement) isOneCommand() bool { return s.isSimple && len(s.commands) == 1 }

// A command is a simple one.
type command struct {
	// words have no quotes, but for those that the shell has to expand. raw has them as written.
	words, raw []string
	// env has the assignments before it.
	env map[string]string
	// isModule says that `python -m` starts it, which puts the folder on its path.
	isModule bool
}

// errexit says whether a script stops at the first line that fails.
type errexit bool

// statementsOf reads a script that runs in dir. One that is not valid shell is one unknown command.
func statementsOf(script, dir string, stops errexit) []statement {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		words := strings.Fields(script)
		return []statement{{text: strings.TrimSpace(script), dir: dir, commands: []command{{words: words, raw: words}}}}
	}
	s := splitter{source: script, dir: dir}
	for i, stmt := range file.Stmts {
		first := len(s.statements)
		s.split(stmt)
		for j := first; j < len(s.statements); j++ {
			if !stops && i < len(file.Stmts)-1 {
				s.statements[j].mayFail = true
			}
		}
	}
	return s.statements
}

type splitter struct {
	source     string
	dir        string
	env        map[string]string
	statements []statement
}

func (s *splitter) text(node syntax.Node) string {
	end := min(node.End().Offset(), uint(len(s.source)))
	return strings.TrimSpace(s.source[min(node.Pos().Offset(), end):end])
}

func isBare(stmt *syntax.Stmt) bool {
	if stmt.Negated || stmt.Background {
		return false
	}
	return len(stmt.Redirs) == 0
}

func (s *splitter) split(stmt *syntax.Stmt) {
	binary, isBinary := stmt.Cmd.(*syntax.BinaryCmd)
	subshell, isSubshell := stmt.Cmd.(*syntax.Subshell)
	switch {
	case stmt.Cmd == nil:
	case !isBare(stmt):
		s.add(stmt)
	case isBinary && binary.Op == syntax.AndStmt:
		s.split(binary.X)
		s.split(binary.Y)
	case s.endsIn(stmt, syntax.Pipe, "tee"):
		s.split(binary.X)
	case s.endsIn(stmt, syntax.OrStmt, "true : echo"):
		s.add(binary.X)
		s.statements[len(s.statements)-1].mayFail = true
	case isSubshell:
		dir, env := s.dir, s.env
		for _, inner := range subshell.Stmts {
			s.split(inner)
		}
		s.dir, s.env = dir, env
	default:
		s.add(stmt)
	}
}

// endsIn reports whether a statement is "X OPERATOR PROGRAM …" for one of the programs.
func (s *splitter) endsIn(stmt *syntax.Stmt, operator syntax.BinCmdOperator, programs string) bool {
	binary, isBinary := stmt.Cmd.(*syntax.BinaryCmd)
	if !isBinary || binary.Op != operator {
		return false
	}
	return isAmong(s.programOf(binary.Y), programs)
}

func (s *splitter) programOf(stmt *syntax.Stmt) string {
	if call, isCall := stmt.Cmd.(*syntax.CallExpr); isCall && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

func (s *splitter) add(stmt *syntax.Stmt) {
	added := statement{dir: s.dir, env: s.env, isBackground: stmt.Background}
	added.text = strings.TrimRight(s.text(stmt), "; ")
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	if isCall && len(call.Args) > 0 {
		added.isSimple = !stmt.Negated
	}
	syntax.Walk(stmt, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause, *syntax.FuncDecl:
			added.isConditional = true
		case *syntax.Redirect:
			if node.Op != syntax.DplOut && node.Word.Lit() != "/dev/null" {
				added.isSimple = false
			}
		case *syntax.ParamExp:
			if node.Param != nil {
				added.variables = append(added.variables, node.Param.Value)
			}
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				added.commands = append(added.commands, s.command(node))
			}
		}
		return true
	})
	if declaration, isDeclaration := stmt.Cmd.(*syntax.DeclClause); isDeclaration {
		s.env, added.movesOn = s.assigned(s.env, declaration.Args), true
	} else if isCall && len(call.Args) == 0 {
		s.env, added.movesOn = s.assigned(s.env, call.Assigns), true
	} else if isCall {
		added.movesOn = s.changeDir(added.commands[0].words)
	}
	s.statements = append(s.statements, added)
}

// changeDir follows a cd. After one whose folder is not known, nothing is found in the tree.
func (s *splitter) changeDir(words []string) bool {
	switch {
	case words[0] == "popd", words[0] == "cd" && words[len(words)-1] == "-":
		s.dir = "."
		for _, earlier := range s.statements {
			if earlier.movesOn && len(earlier.commands) > 0 {
				s.dir = earlier.dir
			}
		}
	case words[0] != "cd" && words[0] != "pushd":
		return false
	case len(words) == 1, path.IsAbs(words[len(words)-1]):
		s.dir = ".."
	default:
		s.dir = path.Join(s.dir, words[len(words)-1])
	}
	return true
}

func (s *splitter) command(call *syntax.CallExpr) command {
	c := command{env: s.assigned(nil, call.Assigns)}
	for _, word := range call.Args {
		plain, _ := s.literal(word)
		c.words, c.raw = append(c.words, plain), append(c.raw, s.text(word))
	}
	return c
}

// assigned returns env with the assignments made. A value that has to be worked out takes the variable away.
func (s *splitter) assigned(env map[string]string, assignments []*syntax.Assign) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, env)
	for _, each := range assignments {
		if each.Name == nil || each.Value == nil {
			continue
		}
		if value, isLiteral := s.literal(each.Value); isLiteral {
			changed[each.Name.Value] = value
		} else {
			delete(changed, each.Name.Value)
		}
	}
	return changed
}

// literal takes the quotes off a word. One that the shell has to expand stays as it is written.
func (s *splitter) literal(word *syntax.Word) (text string, isLiteral bool) {
	var plain strings.Builder
	for _, part := range word.Parts {
		parts := []syntax.WordPart{part}
		if quoted, isQuoted := part.(*syntax.DblQuoted); isQuoted {
			parts = quoted.Parts
		}
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit:
				plain.WriteString(part.Value)
			case *syntax.SglQuoted:
				plain.WriteString(part.Value)
			default:
				return s.text(word), false
			}
		}
	}
	return plain.String(), true
}

// isPOSIX reports whether sh, which runs the jobs, can read a script.
func isPOSIX(script string) bool {
	_, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	return err == nil && !strings.Contains(script, "[[")
}

// from drops the first words of a command.
func (c command) from(first int) command {
	first = min(first, len(c.words))
	return command{words: c.words[first:], raw: c.raw[first:], env: c.env}
}

// Commands lists those of a script that stops at the first failure. It is false if they cannot be run apart.
func Commands(script string) (commands []string, isList bool) {
	for _, s := range statementsOf(script, ".", true) {
		if !s.standsAlone() || !s.isOneCommand() {
			return nil, false
		}
		if isAmong(s.commands[0].words[0], "set exit . source trap exec") {
			return nil, false
		}
		if s.commands[0].words[0] != "echo" {
			commands = append(commands, s.text)
		}
	}
	return commands, true
}
