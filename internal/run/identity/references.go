package identity

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The reference fails where the variable was cleared, so `rm -rf @dir@/cache`
// can never become `rm -rf /cache`.
const (
	bareReference   = "${" + dirVariable + ":?}"
	quotedReference = `"` + bareReference + `"`
)

// quoting is how the shell reads a piece of a script.
type quoting int

const (
	unquoted quoting = iota
	doubleQuoted
	singleQuoted
	dollarQuoted
	hereDocument
	quotedHereDocument
)

// spell returns what makes the shell produce dir under q.
func (q quoting) spell(dir string) string {
	switch q {
	case doubleQuoted, hereDocument:
		return bareReference
	case singleQuoted:
		return "'" + quotedReference + "'"
	case dollarQuoted:
		return "'" + quotedReference + "$'"
	case quotedHereDocument:
		return dir // Nothing is expanded there.
	default:
		return quotedReference
	}
}

// escape returns what makes the shell produce code under q, for another shell to read.
func (q quoting) escape(code string) string {
	switch q {
	case doubleQuoted:
		return strings.NewReplacer(`\`, `\\`, `$`, `\$`, "`", "\\`", `"`, `\"`).Replace(code)
	case hereDocument:
		return strings.NewReplacer(`\`, `\\`, `$`, `\$`, "`", "\\`").Replace(code)
	case singleQuoted:
		return strings.ReplaceAll(code, "'", `'\''`)
	case dollarQuoted:
		return strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(code)
	case quotedHereDocument:
		return code
	default:
		return "'" + singleQuoted.escape(code) + "'"
	}
}

// A piece is literal text of a word.
type piece struct {
	text    string
	quoting quoting
	// end is the offset in the script at which it ends.
	end uint
}

// A reader parses a script, and chooses what stands for each @dir@ in it.
type reader struct {
	dir string
	// offsets has where each token ends, and references what is to replace it.
	offsets    []uint
	references []string
	// scripts are the words that another shell will run, as after `sh -c`.
	scripts map[*syntax.Word]bool
}

// referencesIn returns what replaces each @dir@ of a script, in order.
func referencesIn(script, dir string) []string {
	r := &reader{dir: dir, scripts: map[*syntax.Word]bool{}}
	var offset uint
	for _, before := range strings.SplitAfter(script, dirToken) {
		if offset += uint(len(before)); strings.HasSuffix(before, dirToken) {
			// This one is also right for a comment, and harmless in a script that is no valid shell.
			r.offsets, r.references = append(r.offsets, offset), append(r.references, quotedReference)
		}
	}
	for _, variant := range []syntax.LangVariant{syntax.LangPOSIX, syntax.LangBash} {
		if file, err := syntax.NewParser(syntax.Variant(variant)).Parse(strings.NewReader(script), ""); err == nil {
			r.read(file)
			break
		}
	}
	return r.references
}

func (r *reader) read(file *syntax.File) {
	outer := map[*syntax.Word]quoting{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			r.findScripts(node)
		case *syntax.Redirect:
			if node.Hdoc != nil {
				outer[node.Hdoc] = quotedHereDocument
				if delimiter := node.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) {
					outer[node.Hdoc] = hereDocument
				}
			}
		case *syntax.Word:
			r.readWord(node, piecesOf(node.Parts, outer[node]))
		}
		return true
	})
}

// findScripts marks what a statement hands to a shell as code.
func (r *reader) findScripts(statement *syntax.Stmt) {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return
	}
	if name := call.Args[0].Lit(); name == "eval" || name == "trap" {
		for _, word := range call.Args[1:] {
			r.scripts[word] = true
		}
	}
	// A shell may stand behind a wrapper, such as env or nohup.
	at := slices.IndexFunc(call.Args, func(word *syntax.Word) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "ksh", "zsh"}, path.Base(word.Lit()))
	})
	if at < 0 {
		return
	}
	takesScript := false
	for i, word := range call.Args[at+1:] {
		flag, previous := word.Lit(), call.Args[at+i].Lit()
		switch {
		case strings.HasPrefix(flag, "-"):
			takesScript = takesScript || !strings.HasPrefix(flag, "--") && strings.Contains(flag, "c")
		case !strings.HasPrefix(previous, "-") || !strings.HasSuffix(previous, "o"): // That is the value of -o.
			r.scripts[word] = takesScript
			return
		}
	}
	for _, redirect := range statement.Redirs {
		if redirect.Hdoc != nil {
			r.scripts[redirect.Hdoc] = true
		}
	}
}

// piecesOf stands a plain letter in for each expansion, whose own words are read apart.
func piecesOf(parts []syntax.WordPart, q quoting) (pieces []piece) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			pieces = append(pieces, piece{part.Value, q, part.End().Offset()})
		case *syntax.SglQuoted:
			inner := singleQuoted
			if part.Dollar {
				inner = dollarQuoted
			}
			pieces = append(pieces, piece{part.Value, inner, part.End().Offset()})
		case *syntax.DblQuoted:
			pieces = append(pieces, piecesOf(part.Parts, doubleQuoted)...)
		default:
			pieces = append(pieces, piece{text: "x"})
		}
	}
	return pieces
}

func (r *reader) readWord(word *syntax.Word, pieces []piece) {
	var inner []string
	if r.scripts[word] {
		var script strings.Builder
		for _, p := range pieces {
			script.WriteString(p.unescaped())
		}
		inner = referencesIn(script.String(), r.dir)
	}
	for _, p := range pieces {
		// The piece's tokens are the last ones that end within it.
		count := strings.Count(p.text, dirToken)
		after, _ := slices.BinarySearch(r.offsets, p.end+1)
		for i := max(after-count, 0); i < after; i++ {
			if r.references[i] = p.quoting.spell(r.dir); len(inner) > 0 {
				r.references[i], inner = p.quoting.escape(inner[0]), inner[1:]
			}
		}
	}
}

// unescaped is the text as the shell hands it on.
func (p piece) unescaped() string {
	escapable := map[quoting]string{unquoted: "\\$`\"' ", doubleQuoted: "\\$`\"", hereDocument: "\\$`", dollarQuoted: `\'`}[p.quoting]
	var pairs []string
	for _, c := range escapable {
		pairs = append(pairs, `\`+string(c), string(c))
	}
	return strings.NewReplacer(pairs...).Replace(p.text)
}
