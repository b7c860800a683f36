package pattern

import "strings"

// matchGlob matches a path byte by byte, as Git does. It keeps one place to
// resume for the last "*" and one for the last "**/", so its time is
// polynomial whatever the pattern.
func matchGlob(glob, path string) bool {
	type resume struct{ g, p int }
	star, deep := resume{g: -1}, resume{g: -1}
	g, p := 0, 0
	for g < len(glob) || p < len(path) {
		if g < len(glob) && glob[g] == '*' {
			start := g
			for g < len(glob) && glob[g] == '*' {
				g++
			}
			wholeName := g-start > 1 && (start == 0 || glob[start-1] == '/')
			switch {
			case wholeName && g == len(glob):
				return true
			case wholeName && glob[g] == '/':
				g++
				star, deep = resume{g: -1}, resume{g, p}
			default:
				star = resume{g, p}
			}
			continue
		}
		if g < len(glob) && p < len(path) {
			if width, ok := matchByte(glob[g:], path[p]); ok {
				g, p = g+width, p+1
				continue
			}
		}
		if star.g >= 0 && star.p < len(path) && path[star.p] != '/' {
			star.p++
			g, p = star.g, star.p
			continue
		}
		slash := strings.IndexByte(path[deep.p:], '/')
		if deep.g < 0 || slash < 0 {
			return false
		}
		deep.p += slash + 1
		star, g, p = resume{g: -1}, deep.g, deep.p
	}
	return true
}

// matchByte matches c against the element that glob begins with, and returns
// that element's width.
func matchByte(glob string, c byte) (width int, ok bool) {
	switch glob[0] {
	case '?':
		return 1, c != '/'
	case '\\':
		return 2, len(glob) > 1 && glob[1] == c
	case '[':
		width, ok = matchClass(glob, c)
		return width, ok && c != '/'
	default:
		return 1, glob[0] == c
	}
}

// matchClass handles "[...]". A malformed class matches nothing.
func matchClass(glob string, c byte) (width int, ok bool) {
	at := 1
	negated := at < len(glob) && (glob[at] == '!' || glob[at] == '^')
	if negated {
		at++
	}
	member := func() byte {
		if glob[at] == '\\' && at+1 < len(glob) {
			at++
		}
		at++
		return glob[at-1]
	}
	for first := at; at < len(glob); {
		if glob[at] == ']' && at > first {
			return at + 1, ok != negated
		}
		if name, isNamed := className(glob[at:]); isNamed {
			ranges, known := namedClasses[name]
			if !known {
				return 0, false
			}
			for i := 0; i < len(ranges); i += 2 {
				ok = ok || ranges[i] <= c && c <= ranges[i+1]
			}
			at += len("[::]") + len(name)
			continue
		}
		low := member()
		high := low
		if at+1 < len(glob) && glob[at] == '-' && glob[at+1] != ']' {
			at++
			high = member()
		}
		ok = ok || c == low || low <= c && c <= high
	}
	return 0, false
}

func className(glob string) (string, bool) {
	inner, opens := strings.CutPrefix(glob, "[:")
	inner, _, closes := strings.Cut(inner, "]")
	name, named := strings.CutSuffix(inner, ":")
	return name, opens && closes && named
}

// namedClasses gives each class as pairs of first and last byte.
var namedClasses = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f",
	"digit": "09", "graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~",
	"space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
}
