package command

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// standard has the shell's built-ins and the utilities of POSIX and its usual
// extensions, which do the same everywhere. It leaves out the compiler
// and make, which do not. It has the suite itself, which a job finds through the shim.
var standard = setOf(`: [ alias break continue echo exit export false getopts hash kill let local printf pwd read readonly
	return set shift shopt test times trap true ulimit umask unalias unset wait
	ar awk basename bc cat chgrp chmod chown cksum cmp comm cp cut date dd df diff dirname du egrep expand expr fgrep file fold
	getconf grep head iconv id install join ln locale logname ls mkdir mkfifo mktemp mv nl nproc od paste patch pr ps readlink
	realpath rm rmdir sed seq sleep sort split stat strings stty tail tee touch tput tr tsort tty uname unexpand uniq unlink wc
	whoami yes discern git-discern`)

// IsStandard reports whether a program of that name is left out of the inferred facts.
func IsStandard(name string) bool {
	return standard[name] || standardWrappers[name] || shells[name] || name == "find" || name == "printenv"
}

// RunsScripts reports whether a program of that name is a shell or an interpreter.
func RunsScripts(name string) bool {
	return shells[name] || interpreters[strings.TrimRight(name, "0123456789.")]
}

var shells = setOf("sh bash dash ksh zsh")

// interpreters run the file that they are given. What it holds is not read.
var interpreters = setOf("node python ruby perl tsx ts-node")

// standardWrappers run the rest of their arguments, and are standard themselves.
var standardWrappers = setOf("builtin command env exec nice nohup setsid stdbuf time timeout type which xargs")

// wrappers do so too, after the word that is given here, if any.
var wrappers = map[string]string{
	"sudo": "", "flock": "", "chronic": "", "xvfb-run": "", "cross-env": "", "dotenv": "", "c8": "", "nyc": "", "corepack": "",
	"uvx": "", "uv": "run", "poetry": "run", "pdm": "run", "pipenv": "run", "hatch": "run", "pipx": "run", "rustup": "run",
	"volta": "run", "bundle": "exec", "mise": "exec", "asdf": "exec", "pyenv": "exec", "rbenv": "exec", "direnv": "exec",
}

// call takes a simple command.
func (s *shell) call(args []string) {
	name, rest := filepath.Base(args[0]), args[1:]
	isUsual := name == args[0] || strings.HasPrefix(args[0], "/bin/") || strings.HasPrefix(args[0], "/usr/bin/")
	switch {
	case strings.Contains(args[0], unknownOutput):
		s.reading.Opaque = true
	case s.functions[args[0]] != nil:
		// Its body has been read where it was declared, but with no arguments.
		if inner := *s; len(rest) > 0 && s.once(strings.Join(args, "\x00")) {
			inner.args = rest
			inner.walk(s.functions[args[0]])
		}
	case args[0] == "shift":
		s.args = s.args[min(len(s.args), 1):]
	case args[0] == "popd":
		s.changeDir([]string{"-"})
	case args[0] == "trap" && len(rest) > 1 && rest[0] != "-":
		s.inline(rest[0])
	case args[0] == "" || isUsual && standard[name]:
	case args[0] == "cd" || args[0] == "pushd":
		s.changeDir(rest)
	case args[0] == "." || args[0] == "source":
		s.source(rest)
	case args[0] == "eval":
		s.inline(strings.Join(rest, " "))
	case isUsual && name == "printenv":
		for _, variable := range rest {
			s.noteVariable(variable)
		}
	case isUsual && name == "find":
		for i, arg := range rest {
			if strings.HasPrefix(arg, "-exec") && i+1 < len(rest) {
				s.call(rest[i+1:])
			}
		}
	case isUsual && standardWrappers[name]:
		s.wrapped(rest)
	case isUsual && shells[name]:
		s.startShell(rest)
	default:
		if strings.Contains(args[0], "/") {
			s.notePaths(args[:1])
		}
		if name == "lint-staged" || slices.Contains(rest, "--staged") || slices.Contains(rest, "--cached") && !slices.Contains(rest, "ls-files") {
			s.reading.AsksWhatIsStaged = true
		}
		if name == "git" {
			s.reading.GitCalls = append(s.reading.GitCalls, rest)
		}
		s.program(args[0], rest...)
		s.lookInto(name, rest)
	}
}

// lookInto follows what a program is told to run.
func (s *shell) lookInto(name string, args []string) {
	inner := *s
	switch after, isWrapper := wrappers[name]; {
	case isWrapper && (after == "" || slices.Contains(args, after)):
		if after == "run" { // These prefer the project's own environment.
			inner.prependToPath(".venv/bin")
		}
		inner.wrapped(args[slices.Index(args, after)+1:])
	case shells[name]:
		s.startShell(args)
	case name == "npx" || name == "bunx" || name == "pnpx":
		inner.prependToPath("node_modules/.bin")
		inner.wrapped(args)
	case packageManagers[name]:
		inner.packageManager(args)
	case scriptRunners[name]:
		inner.scriptsAmong(args)
	case name == "concurrently":
		for _, arg := range args {
			if script, isScript := strings.CutPrefix(arg, "npm:"); isScript {
				inner.scriptsAmong([]string{script})
			} else if !strings.HasPrefix(arg, "-") {
				inner.inline(arg)
			}
		}
	case interpreters[strings.TrimRight(name, "0123456789.")]:
		if at := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); at >= 0 {
			if script, tracked := s.inTree(s.absolute(args[at])); tracked {
				s.reading.Scripts = append(s.reading.Scripts, script)
			}
		}
	case name == "make" || name == "gmake":
		inner.make(args)
	case (name == "cargo" || name == "git") && len(args) > 0 && s.lookPath(name+"-"+args[0]) != "" && !standard[name+"-"+args[0]]:
		// Git's own commands lie beside it only while it runs a hook or an extension.
		if filepath.Dir(s.lookPath(name+"-"+args[0])) != s.env.Get("GIT_EXEC_PATH") {
			s.program(name + "-" + args[0])
		}
	}
}

// wrapped finds the command among a wrapper's arguments: the first that names a
// program. One that follows an option may be its value, so the search goes on.
func (s *shell) wrapped(args []string) {
	inner, afterOption := *s, false
	for i, arg := range args {
		name, _, isAssignment := strings.Cut(arg, "=")
		switch {
		case strings.HasPrefix(arg, "-"):
			afterOption = arg != "--" && !isAssignment
			continue
		case isAssignment && syntax.ValidName(name):
			inner.noteValue(&syntax.Lit{Value: name}, arg[len(name)+1:])
			inner.env = inner.env.With(arg)
		case i > 0 && args[i-1] == "-S":
			inner.inline(arg)
		case i > 0 && args[i-1] == "-C":
			inner.changeDir(args[i : i+1])
		case strings.Contains(arg, unknownOutput) || standard[arg] || standardWrappers[arg] || inner.lookPath(arg) != "":
			if inner.call(args[i:]); !afterOption {
				return
			}
		}
		afterOption = false
	}
}

// prependToPath puts a folder of the project first on PATH, from here and from each folder above.
func (s *shell) prependToPath(folder string) {
	var dirs []string
	for dir := s.dir; ; dir = filepath.Dir(dir) {
		if dirs = append(dirs, filepath.Join(dir, folder)); dir == "/" {
			break
		}
	}
	s.env = s.env.With("PATH=" + strings.Join(append(dirs, s.env.Get("PATH")), ":"))
}

// program notes a program, and follows it if it is a script.
func (s *shell) program(word string, args ...string) {
	path := s.lookPath(word)
	program := Program{Name: filepath.Base(word), Path: path}
	if relative, isInside := s.inside(path); isInside {
		program.Path = relative
	}
	if !slices.Contains(s.reading.Programs, program) {
		s.reading.Programs = append(s.reading.Programs, program)
	}
	if path == "" || !s.once(fmt.Sprint("program", path, args)) {
		return
	}
	const longestFirstLine = 256
	switch interpreter := Interpreter(s.Head(path, longestFirstLine)); {
	case IsShell(interpreter):
		inner := *s
		inner.args = args
		inner.scriptFile(path)
	case len(interpreter) > 0:
		s.call(interpreter)
	}
}

// Interpreter returns the words of a script's #! line.
func Interpreter(head []byte) []string {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if rest, isScript := bytes.CutPrefix(line, []byte("#!")); isScript {
		return strings.Fields(string(rest))
	}
	return nil
}

// IsShell reports whether an Interpreter is a shell.
func IsShell(interpreter []string) bool {
	return slices.ContainsFunc(interpreter, func(word string) bool { return shells[filepath.Base(word)] })
}

// startShell takes the arguments of sh.
func (s *shell) startShell(args []string) {
	inner, isInline := *s, false
	for i, arg := range args {
		switch {
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
			isInline = isInline || !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
		case i > 0 && strings.HasPrefix(args[i-1], "-") && strings.HasSuffix(args[i-1], "o"):
		case isInline:
			inner.args = args[min(i+2, len(args)):]
			inner.inline(arg)
			return
		default:
			inner.args = args[i+1:]
			inner.source(args[i:])
			return
		}
	}
	inner.inline(s.input)
}

func (s *shell) inline(text string) {
	if s.once(fmt.Sprint("script", text, s.args)) {
		s.script(text)
	}
}

// source takes a script that a shell reads, rather than one that is run by its name.
func (s *shell) source(args []string) {
	if len(args) == 0 {
		return
	}
	switch path := s.absolute(args[0]); {
	case strings.HasSuffix(path, "/bin/activate"):
		s.env = s.env.With("PATH=" + filepath.Dir(path) + ":" + s.env.Get("PATH"))
	case s.isFile(path):
		if _, isInside := s.inside(path); !isInside {
			s.reading.Programs = append(s.reading.Programs, Program{Name: filepath.Base(path), Path: path})
		}
		s.scriptFile(path)
	default:
		s.reading.Opaque = true
	}
}

// scriptFile follows any script of the project. Of the others it follows only a
// short one that a command of the project names, such as a wrapper in ~/bin.
func (s *shell) scriptFile(path string) {
	const longestWrapper = 4 << 10
	name, tracked := s.inTree(path)
	wasForeign, longest := s.isForeign, int64(longestWrapper)
	if tracked {
		s.reading.Scripts, longest = append(s.reading.Scripts, name), maxScriptBytes
	}
	isShim := !tracked && slices.Contains([]string{"shims", ".bin"}, filepath.Base(filepath.Dir(path)))
	if isShim || !tracked && wasForeign || !s.once(fmt.Sprint("file", path, s.args)) {
		return
	}
	content := s.Head(path, longest+1)
	if int64(len(content)) > longest {
		s.reading.Opaque = s.reading.Opaque || tracked
		return
	}
	caller := s.env.Get("0")
	s.isForeign, s.env = !tracked, s.env.With("0="+path)
	s.script(string(content))
	s.isForeign, s.env = wasForeign, s.env.With("0="+caller)
}
