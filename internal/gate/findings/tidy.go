package findings

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"strings"
)

// escapeSymbol stands in for the escape of a colour code.
const escapeSymbol = '␛'

// longestPiece bounds what the XML decoder holds at once, since it reads each text and attribute whole.
const longestPiece = 16 << 10

// A tidier turns what test runners write into XML that a decoder takes: they leave in control characters and
// unescaped signs. It also breaks up long texts, cuts long attributes, and drops comments.
type tidier struct {
	source *bufio.Reader
	ready  bytes.Buffer
	// step reads a little, in the part of the document that it is named after.
	step func(c rune)
	// quote ends the attribute that is being read.
	quote rune
	// length is that of the text or attribute so far.
	length int
}

func tidy(source *bufio.Reader) io.Reader {
	t := &tidier{source: source}
	t.step = t.inText
	return t
}

func (t *tidier) Read(buffer []byte) (int, error) {
	for t.ready.Len() < len(buffer) {
		c, _, err := t.source.ReadRune()
		if err != nil && t.ready.Len() == 0 {
			return 0, err
		} else if err != nil {
			break
		}
		t.step(c)
	}
	return t.ready.Read(buffer)
}

// take skips a text if it comes next.
func (t *tidier) take(text string) bool {
	if next, _ := t.source.Peek(len(text)); string(next) != text {
		return false
	}
	_, _ = t.source.Discard(len(text))
	return true
}

func (t *tidier) inText(c rune) {
	switch {
	case c != '<':
		t.putText(t.dereference(c))
	case t.take("![CDATA["):
		t.step = t.inData
	case t.take("!--"):
		t.step = t.inComment
	default:
		t.ready.WriteByte('<')
		t.step = t.inTag
	}
}

func (t *tidier) inData(c rune) {
	if c == ']' && t.take("]>") {
		t.step = t.inText
	} else {
		t.putText(c)
	}
}

func (t *tidier) inComment(c rune) {
	if c == '-' && t.take("->") {
		t.step = t.inText
	}
}

func (t *tidier) inTag(c rune) {
	t.ready.WriteRune(c)
	switch t.length = 0; c {
	case '"', '\'':
		t.quote, t.step = c, t.inAttribute
	case '>':
		t.step = t.inText
	}
}

func (t *tidier) inAttribute(c rune) {
	if c == t.quote {
		t.ready.WriteRune(c)
		t.step = t.inTag
	} else if t.length < longestPiece {
		t.put(t.dereference(c))
	}
}

// dereference reads the rest of a reference such as &lt; or &#27;, if c begins one.
func (t *tidier) dereference(c rune) rune {
	const longest = len("#x0010FFFF;")
	if c != '&' {
		return c
	}
	next, _ := t.source.Peek(longest)
	name, _, isEnded := bytes.Cut(next, []byte(";"))
	if meant, isKnown := meaningOf(string(name)); isEnded && isKnown {
		_, _ = t.source.Discard(len(name) + 1)
		return meant
	}
	return c
}

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "quot": '"', "apos": '\''}

func meaningOf(reference string) (_ rune, isKnown bool) {
	digits, isNumber := strings.CutPrefix(reference, "#")
	if !isNumber {
		meant, isKnown := entities[reference]
		return meant, isKnown
	}
	base := 10
	if hex, isHex := strings.CutPrefix(digits, "x"); isHex {
		digits, base = hex, 16
	}
	number, err := strconv.ParseInt(digits, base, 32)
	return rune(number), err == nil
}

func (t *tidier) putText(c rune) {
	if t.length >= longestPiece && c != '\n' {
		t.ready.WriteString("<!---->")
		t.length = 0
	}
	t.put(c)
}

func (t *tidier) put(c rune) {
	t.length++
	switch c {
	case '<', '>', '&', '"', '\'':
		t.ready.WriteString("&#" + strconv.Itoa(int(c)) + ";")
	case '\x1b':
		t.ready.WriteRune(escapeSymbol)
	case '\t', '\n', '\r':
		t.ready.WriteRune(c)
	case 0xFFFE, 0xFFFF:
	default:
		if c >= ' ' {
			t.ready.WriteRune(c)
		}
	}
}
