package ci

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A truth is the outcome of a condition, which may rest on what only CI knows.
type truth int

const (
	no truth = iota
	maybe
	yes
)

// A value is that of an expression. Both forges compare values as text.
type value struct {
	text      string
	isUnknown bool
	// isFalse marks the boolean and the number, since the text "false" counts as true.
	isFalse bool
}

var unknown = value{isUnknown: true}

func boolean(holds bool) value { return value{text: strconv.FormatBool(holds), isFalse: !holds} }

func (v value) truth() truth {
	switch {
	case v.isUnknown:
		return maybe
	case v.isFalse, v.text == "":
		return no
	}
	return yes
}

// A lookup gives the value of a name such as matrix.os or $CI_COMMIT_TAG.
type lookup func(name string) value

// An evaluator reads the expressions of both forges. What it cannot read is unknown.
type evaluator struct {
	tokens []string
	lookup lookup
	failed bool
}

// evaluate takes an expression with no ${{ }} around it.
func evaluate(expression string, find lookup) value {
	const longest = 4 << 10
	if len(expression) > longest {
		return unknown
	}
	e := evaluator{tokens: tokenSyntax().FindAllString(expression, -1), lookup: find}
	v := e.or()
	if e.failed || len(e.tokens) > 0 {
		return unknown
	}
	return v
}

var tokenSyntax = compiled(`'(?:[^']|'')*'|"[^"]*"|/(?:\\.|[^/])*/i?|&&|\|\||[=!][=~]|[<>]=?|\$?[\w.*-]+|\S`)

func (e *evaluator) next() string {
	if len(e.tokens) == 0 {
		e.failed = true
		return ""
	}
	token := e.tokens[0]
	e.tokens = e.tokens[1:]
	return token
}

func (e *evaluator) accept(token string) bool {
	if len(e.tokens) == 0 || e.tokens[0] != token {
		return false
	}
	e.tokens = e.tokens[1:]
	return true
}

func (e *evaluator) or() value {
	left := e.and()
	for e.accept("||") {
		right := e.and()
		if left.truth() == no {
			left = right
		} else if left.isUnknown && right == boolean(true) {
			left = right
		}
	}
	return left
}

func (e *evaluator) and() value {
	left := e.comparison()
	for e.accept("&&") {
		right := e.comparison()
		if left.truth() == yes {
			left = right
		} else if left.isUnknown && right.truth() == no {
			left = right
		}
	}
	return left
}

func (e *evaluator) comparison() value {
	left := e.operand()
	for _, operator := range []string{"==", "!=", "=~", "!~", "<", "<=", ">", ">="} {
		if e.accept(operator) {
			return compare(left, operator, e.operand())
		}
	}
	return left
}

func compare(left value, operator string, right value) value {
	if left.isUnknown || right.isUnknown {
		return unknown
	}
	switch operator {
	case "==", "!=":
		return boolean(strings.EqualFold(left.text, right.text) == (operator == "=="))
	case "=~", "!~":
		matches := matchSlashed(right.text, left.text)
		if matches == maybe {
			return unknown
		}
		return boolean((matches == yes) == (operator == "=~"))
	}
	a, errA := strconv.ParseFloat(left.text, 64)
	b, errB := strconv.ParseFloat(right.text, 64)
	switch {
	case errA != nil || errB != nil:
		return boolean(false)
	case a == b:
		return boolean(strings.HasSuffix(operator, "="))
	}
	return boolean((a < b) == (operator[0] == '<'))
}

// matchSlashed takes a regular expression as GitLab writes one: /source/ or /source/i.
func matchSlashed(slashed, text string) truth {
	source, isSlashed := strings.CutPrefix(slashed, "/")
	if folded, ignoresCase := strings.CutSuffix(source, "/i"); ignoresCase {
		source = "(?i)" + folded
	}
	expression, err := regexp.Compile(strings.TrimSuffix(source, "/"))
	if err != nil || !isSlashed {
		return maybe
	}
	return boolean(expression.MatchString(text)).truth()
}

func (e *evaluator) operand() value {
	token := e.next()
	switch {
	case token == "":
		return unknown
	case token == "!":
		if v := e.operand(); !v.isUnknown {
			return boolean(v.truth() == no)
		}
		return unknown
	case token == "(":
		v := e.or()
		e.failed = !e.accept(")") || e.failed
		return v
	case len(token) > 1 && strings.ContainsAny(token[:1], `'"`):
		return value{text: strings.ReplaceAll(token[1:len(token)-1], "''", "'")}
	case token == "null":
		return value{}
	case token == "true", token == "false":
		return boolean(token == "true")
	case strings.ContainsAny(token[:1], "/0123456789"):
		return value{text: token, isFalse: token == "0"}
	case e.accept("("):
		return e.call(strings.ToLower(token))
	}
	return e.lookup(token)
}

func (e *evaluator) call(name string) value {
	var args []string
	isKnown := true
	for !e.accept(")") && !e.failed {
		arg := e.or()
		args, isKnown = append(args, arg.text), isKnown && !arg.isUnknown
		e.accept(",")
	}
	tests := map[string]func(s, part string) bool{
		"contains": strings.Contains, "startswith": strings.HasPrefix, "endswith": strings.HasSuffix,
	}
	switch {
	case !isKnown:
		return unknown
	case name == "always", name == "success":
		return boolean(true)
	case name == "failure", name == "cancelled":
		return boolean(false)
	case tests[name] != nil && len(args) == 2:
		return boolean(tests[name](strings.ToLower(args[0]), strings.ToLower(args[1])))
	case name == "format" && len(args) > 0:
		var pairs []string
		for i, arg := range args[1:] {
			pairs = append(pairs, "{"+strconv.Itoa(i)+"}", arg)
		}
		return value{text: strings.NewReplacer(pairs...).Replace(args[0])}
	}
	return unknown
}

// compiled puts off the work until the first use, since most commands read no pipeline.
func compiled(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}
