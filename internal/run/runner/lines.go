package runner

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The check is a command of its own, since `line || exit` would turn off a `set -e` in the functions that line calls.
const (
	defineCheck = `line_passed() { return "$1"; }; `
	check       = `; line_passed $? || `
)

// StopAtFailure makes a script of several lines stop at the first that fails. `set -e` would let `a && b` fail
// unnoticed, and would change what `a; b` means. No line gets another number.
func StopAtFailure(script string) string {
	if !strings.Contains(strings.TrimSpace(script), "\n") {
		return script
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return "set -e; " + script
	}
	g := &guard{script: script}
	for i, statement := range file.Stmts {
		g.enter(statement, "exit")
		if i < len(file.Stmts)-1 {
			g.follow(statement, "exit")
		}
	}
	if g.guarded.Len() == 0 {
		return script
	}
	return defineCheck + g.guarded.String() + script[g.copied:]
}

// A guard copies a script, and adds a check at the end of each line.
type guard struct {
	script  string
	guarded strings.Builder
	copied  int
	// isOff says that the script has taken over with `set +e`.
	isOff bool
}

// block guards statements. leave is the command that gives up there.
func (g *guard) block(statements []*syntax.Stmt, leave string) {
	for _, statement := range statements {
		g.enter(statement, leave)
		g.follow(statement, leave)
	}
}

// enter guards the lines inside a statement, but for those whose failure it tests.
func (g *guard) enter(statement *syntax.Stmt, leave string) {
	if !statement.Negated {
		g.enterCommand(statement.Cmd, leave)
	}
}

func (g *guard) enterCommand(command syntax.Command, leave string) {
	switch c := command.(type) {
	case *syntax.Block:
		g.block(c.Stmts, leave)
	case *syntax.Subshell:
		g.block(c.Stmts, "exit")
	case *syntax.WhileClause:
		g.block(c.Do, leave)
	case *syntax.ForClause:
		g.block(c.Do, leave)
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			g.block(c.Then, leave)
		}
	case *syntax.CaseClause:
		for _, item := range c.Items {
			g.block(item.Stmts, leave)
		}
	case *syntax.FuncDecl:
		g.enter(c.Body, "return")
	case *syntax.BinaryCmd:
		// A group that exited would take the script with it, and not reach the other side.
		if _, isApart := c.X.Cmd.(*syntax.Subshell); isApart {
			g.enter(c.X, leave)
		}
		g.enter(c.Y, leave)
	case *syntax.CallExpr:
		g.noteOptions(c)
	}
}

func (g *guard) noteOptions(call *syntax.CallExpr) {
	if nameOf(call) != "set" {
		return
	}
	for _, word := range call.Args[1:] {
		option := word.Lit()
		if option == "--" {
			return
		}
		if strings.IndexAny(option, "+-") == 0 && strings.Contains(option, "e") {
			g.isOff = option[0] == '+'
		}
	}
}

// follow adds a check after a statement that ends its line.
func (g *guard) follow(statement *syntax.Stmt, leave string) {
	if g.isOff || statement.Background {
		return
	}
	end := endOnLine(statement)
	rest, _, _ := strings.Cut(g.script[end:], "\n")
	rest, _, _ = strings.Cut(rest, "#")
	if rest = strings.TrimSpace(rest); rest != "" && rest != ";" {
		return
	}
	if isJump(statement) {
		return
	}
	g.guarded.WriteString(g.script[g.copied:end] + check + leave)
	g.copied = end
}

// isJump finds a line such as `test -f x && continue`, which is written to fail when it has nothing to do.
func isJump(statement *syntax.Stmt) bool {
	list, isList := statement.Cmd.(*syntax.BinaryCmd)
	if !isList || list.Op != syntax.AndStmt {
		return false
	}
	last := list.Y
	if group, isGroup := last.Cmd.(*syntax.Block); isGroup && len(group.Stmts) > 0 {
		last = group.Stmts[len(group.Stmts)-1]
	}
	return slices.Contains([]string{"break", "continue", "exit", "return"}, nameOf(last.Cmd))
}

func nameOf(command syntax.Command) string {
	if call, isCall := command.(*syntax.CallExpr); isCall && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

// endOnLine is the offset at which a statement ends, not counting the text of its here-documents.
func endOnLine(statement *syntax.Stmt) (end int) {
	switch c := statement.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		end = endOnLine(c.Y)
	case *syntax.FuncDecl:
		end = endOnLine(c.Body)
	case *syntax.TimeClause:
		if end = offset(c.End()); c.Stmt != nil {
			end = endOnLine(c.Stmt)
		}
	default:
		end = offset(c.End())
	}
	for _, redirect := range statement.Redirs {
		end = max(end, offset(redirect.Word.End()))
	}
	return end
}

func offset(at syntax.Pos) int { return int(at.Offset()) }
