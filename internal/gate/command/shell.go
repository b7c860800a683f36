package command

import (
	"cmp"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// maxScriptBytes is the longest script that is followed.
const maxScriptBytes = 1 << 20

// A shell is the state in which a piece of script would run. A copy is a subshell.
type shell struct {
	*Reader
	reading *Reading
	// followed keeps scripts that call one another from being read for ever.
	followed map[string]bool
	dir      string
	env      proc.Env
	// isForeign says that the script is not the project's, so that the variables
	// and paths in it are not the project's either.
	isForeign bool
	functions map[string]*syntax.Stmt
	// args are what "$@" stands for, and input is the here-document of the current command.
	args  []string
	input string
	// formerDirs are where pushd and cd came from.
	formerDirs []string
}

func (s *shell) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.dir, path)
}

// once reports whether this is the first time that something is followed from this folder.
func (s *shell) once(what string) bool {
	const mostFollowed = 1000
	what += "\x00" + s.dir
	if s.followed[what] || len(s.followed) > mostFollowed {
		return false
	}
	s.followed[what] = true
	return true
}

func (s *shell) script(text string) {
	file, known := s.parsed[text]
	if !known {
		file, _ = syntax.NewParser(syntax.RecoverErrors(8)).Parse(strings.NewReader(text), "")
		s.parsed[text] = file
	}
	if file == nil {
		s.reading.Opaque = true
		return
	}
	s.walk(file)
}

func (s *shell) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			if node != root {
				inner := *s
				inner.walk(node)
				return false
			}
		case *syntax.FuncDecl:
			if node.Name != nil {
				s.functions = maps.Clone(s.functions)
				s.functions[node.Name.Value] = node.Body
			}
		case *syntax.Stmt:
			s.input = ""
			for _, redirect := range node.Redirs {
				if redirect.Hdoc != nil {
					s.input = s.literal(redirect.Hdoc)
				}
			}
		case *syntax.WordIter:
			for _, item := range s.expand(node.Items...) {
				s.noteValue(node.Name, item)
			}
		case *syntax.UnaryTest:
			if name, isWord := node.X.(*syntax.Word); isWord && node.Op == syntax.TsVarSet {
				s.noteVariable(name.Lit())
			}
		case *syntax.ParamExp:
			if node.Param != nil {
				s.noteVariable(node.Param.Value)
			}
		case *syntax.ArithmExp, *syntax.ArithmCmd:
			syntax.Walk(node, func(inner syntax.Node) bool {
				if name, isName := inner.(*syntax.Lit); isName {
					s.noteVariable(name.Value)
				}
				return true
			})
		case *syntax.Redirect:
			if node.Op == syntax.RdrIn {
				s.notePaths(s.expand(node.Word))
			}
		case *syntax.DeclClause:
			s.assign(node.Args)
		case *syntax.CallExpr:
			s.callExpression(node)
		}
		return true
	})
}

func (s *shell) callExpression(call *syntax.CallExpr) {
	args, before := s.expand(call.Args...), s.env
	s.assign(call.Assigns)
	if len(call.Args) == 0 {
		return
	}
	if len(args) > 0 {
		s.notePaths(args[1:])
		s.call(args)
	}
	// No branch or loop is worked out, so a variable may hold any value that it was given.
	if name := variableIn(call.Args[0]); name != nil {
		for _, value := range s.reading.Assigned[name.Param.Value] {
			if words := append(strings.Fields(value), s.expand(call.Args[1:]...)...); value != "" && !slices.Equal(words, args) {
				s.call(words)
			}
		}
	}
	if len(call.Assigns) > 0 {
		s.env = before
	}
}

// variableIn returns the variable that is all of a word, in quotes or not.
func variableIn(word *syntax.Word) *syntax.ParamExp {
	parts := word.Parts
	if len(parts) == 0 {
		return nil
	}
	if quoted, isQuoted := parts[0].(*syntax.DblQuoted); isQuoted && len(parts) == 1 {
		parts = quoted.Parts
	}
	if len(parts) != 1 {
		return nil
	}
	if variable, isVariable := parts[0].(*syntax.ParamExp); isVariable && variable.Param != nil {
		return variable
	}
	return nil
}

func (s *shell) noteValue(name *syntax.Lit, value string) {
	const mostValues = 32
	if name == nil {
		return
	}
	if values := s.reading.Assigned[name.Value]; len(values) < mostValues && !slices.Contains(values, value) {
		s.reading.Assigned[name.Value] = append(values, value)
	}
}

func (s *shell) assign(assignments []*syntax.Assign) {
	for _, each := range assignments {
		if each.Name != nil && each.Value != nil {
			s.noteValue(each.Name, s.literal(each.Value))
			s.env = s.env.With(each.Name.Value + "=" + s.literal(each.Value))
		} else if each.Array != nil && len(each.Array.Elems) > 0 && each.Array.Elems[0].Value != nil {
			s.noteValue(each.Name, s.literal(each.Array.Elems[0].Value))
		}
	}
}

func (s *shell) noteVariable(name string) {
	if !s.isForeign && syntax.ValidName(name) {
		s.reading.Variables = append(s.reading.Variables, name)
	}
}

func (s *shell) notePaths(words []string) {
	for _, word := range words {
		if _, value, isOption := strings.Cut(word, "="); isOption {
			word = value
		}
		if path, isInside := s.inside(s.absolute(word)); isInside && path != "." && !s.isForeign && !strings.HasPrefix(word, "-") {
			s.reading.Paths = append(s.reading.Paths, path)
		}
	}
}

// expand gives the words' values, as far as they can be told without running anything.
func (s *shell) expand(words ...*syntax.Word) (args []string) {
	for _, word := range words {
		if variable := variableIn(word); variable != nil && (variable.Param.Value == "@" || variable.Param.Value == "*") {
			args = append(args, s.args...)
		} else if len(word.Parts) != 1 {
			args = append(args, s.literal(word))
		} else if _, isBareVariable := word.Parts[0].(*syntax.ParamExp); isBareVariable {
			args = append(args, strings.Fields(s.literal(word))...)
		} else {
			args = append(args, s.literal(word))
		}
	}
	return args
}

// unknownOutput stands for the output of a command, in a word.
const unknownOutput = "\x01"

func (s *shell) literal(word *syntax.Word) string {
	// A backslash outside quotes only keeps the next character from the shell.
	if plain := word.Lit(); plain != "" && plain[0] != '~' {
		return strings.ReplaceAll(plain, `\`, "")
	}
	value, err := expand.Literal(&expand.Config{Env: expand.FuncEnviron(s.variable), CmdSubst: s.substitute}, word)
	if err != nil {
		return unknownOutput
	}
	return value
}

func (s *shell) variable(name string) string {
	switch name {
	case "PWD":
		return s.dir
	case "DISCERN_ROOT":
		return s.root()
	case "BASH_SOURCE":
		name = "0"
	}
	if at, err := strconv.Atoi(name); err == nil && at > 0 && at <= len(s.args) {
		return s.args[at-1]
	}
	return s.env.Get(name)
}

// substitute knows the few commands with which scripts find a folder or a program.
func (s *shell) substitute(out io.Writer, substitution *syntax.CmdSubst) error {
	inner, output := *s, unknownOutput
	syntax.Walk(substitution, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		args := inner.expand(call.Args...)
		switch line := strings.Join(args, " "); {
		case len(args) == 0:
		case args[0] == "cd":
			inner.changeDir(args[1:])
		case args[0] == "pwd":
			output = inner.dir
		case args[0] == "dirname":
			output = filepath.Dir(args[len(args)-1])
		case args[0] == "which", strings.HasPrefix(line, "command -v "):
			output = args[len(args)-1]
		case line == "git rev-parse --show-toplevel":
			output = s.root()
		case line == "go env GOPATH":
			output = cmp.Or(s.env.Get("GOPATH"), s.env.Get("HOME")+"/go")
		default:
			output = unknownOutput
		}
		return false
	})
	_, err := io.WriteString(out, output)
	return err
}

func (s *shell) changeDir(args []string) {
	switch last := len(s.formerDirs) - 1; {
	case len(args) == 0 || strings.Contains(args[len(args)-1], unknownOutput):
	case args[len(args)-1] != "-":
		s.formerDirs, s.dir = append(slices.Clip(s.formerDirs), s.dir), s.absolute(args[len(args)-1])
	case last >= 0:
		s.formerDirs, s.dir = s.formerDirs[:last], s.formerDirs[last]
	}
}
