package importer

import (
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// Each tool has patterns of its own. These functions respell them as .gitignore
// patterns, and report false where none would select the same files.

// mostPatterns bounds what one pattern may expand to.
const mostPatterns = 64

// expand spells out {a,b}, and the groups of extended globs that occur at most once.
func expand(glob string) ([]string, bool) {
	group := regexp.MustCompile(`\{([^{}()]*)\}|([@?+]?)\(([^{}()]*)\)`)
	all := []string{glob}
	for i := 0; i < len(all); {
		at := group.FindStringSubmatchIndex(all[i])
		if at == nil {
			i++
			continue
		}
		before, whole, after := all[i][:at[0]], all[i][at[0]:at[1]], all[i][at[1]:]
		if len(all) > mostPatterns || whole[0] == '(' && strings.HasSuffix(before, "!") || whole[0] == '(' && strings.HasSuffix(before, "*") {
			return nil, false
		}
		choices := strings.Split(whole[1:len(whole)-1], ",")
		if whole[0] != '{' {
			choices = strings.Split(all[i][at[6]:at[7]], "|")
		}
		if whole[0] == '?' {
			choices = slices.Insert(choices, 0, "")
		}
		for c := range choices {
			choices[c] = before + choices[c] + after
		}
		all = slices.Replace(all, i, i+1, choices...)
	}
	return unique(all), true
}

func unique(list []string) (kept []string) {
	for _, item := range list {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func mapped(list []string, change func(string) string) []string {
	changed := make([]string, len(list))
	for i, item := range list {
		changed[i] = change(item)
	}
	return changed
}

func anchored(glob string) string {
	return "/" + strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
}

func negated(glob string) string { return "!" + glob }

// fromMicromatch takes lint-staged's patterns, in which a name with no slash is at any depth.
func fromMicromatch(glob string) ([]string, bool) {
	if match := regexp.MustCompile(`^([^()]*)!\(([^()]*)\)([^()!]*)$`).FindStringSubmatch(glob); match != nil {
		all, okAll := fromMicromatch(match[1] + "*" + match[3])
		but, okBut := fromMicromatch(match[1] + "@(" + match[2] + ")" + match[3])
		return append(all, mapped(but, negated)...), okAll && okBut
	}
	if rest, isNegated := strings.CutPrefix(glob, "!"); isNegated {
		but, ok := fromMicromatch(rest)
		return append([]string{"*"}, mapped(but, negated)...), ok && !strings.Contains(rest, "!")
	}
	globs, ok := expand(glob)
	if strings.Contains(glob, "/") {
		globs = mapped(globs, anchored)
	}
	return globs, ok && glob != "" && !strings.Contains(glob, "../")
}

// fromCrossing takes a pattern for a whole path, whose * also matches a slash.
func fromCrossing(glob string) string {
	glob = strings.TrimPrefix(glob, "./")
	parts := strings.Split(glob, "/")
	switch {
	case len(parts) == 1 && strings.HasPrefix(glob, "*"):
		return "*" + strings.TrimLeft(glob, "*")
	case len(parts) == 1:
		return "/" + glob
	}
	var spelled []string
	for _, part := range parts {
		rest := strings.TrimLeft(part, "*")
		if rest != part && (len(spelled) == 0 || spelled[len(spelled)-1] != "**") {
			spelled = append(spelled, "**")
		}
		if rest == part {
			spelled = append(spelled, part)
		} else if rest != "" {
			spelled = append(spelled, "*"+rest)
		}
	}
	if spelled[0] == "**" {
		return strings.Join(spelled, "/")
	}
	return anchored(strings.Join(spelled, "/"))
}

// fromRegexp takes an expression that is searched for in a path.
func fromRegexp(expression string) ([]string, bool) {
	if rest, isVerbose := strings.CutPrefix(strings.TrimSpace(expression), "(?x)"); isVerbose {
		expression = regexp.MustCompile(`#.*|\s`).ReplaceAllString(rest, "")
	}
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, false
	}
	spellings, ok := spell(parsed)
	var globs []string
	for _, spelling := range spellings {
		spelling, atStart := strings.CutPrefix(spelling, start)
		spelling, atEnd := strings.CutSuffix(spelling, end)
		if !atStart {
			spelling = "*" + spelling
		}
		if !atEnd {
			spelling += "*"
		}
		// "^$" is the usual way to match nothing. A star within a name could cross a slash.
		if spelling != "" {
			ok = ok && !strings.ContainsAny(spelling, start+end) && !regexp.MustCompile(`[^/*]\*+[^*]`).MatchString(spelling)
			globs = append(globs, fromCrossing(spelling))
		}
	}
	return unique(globs), ok
}

// start and end stand for an expression's anchors, and are in no path.
const start, end = "\x00", "\x01"

// spell lists the strings that an expression matches, with * for any text.
func spell(re *syntax.Regexp) (all []string, ok bool) {
	switch re.Op { //nolint:exhaustive // The others have no pattern.
	case syntax.OpEmptyMatch:
		return []string{""}, true
	case syntax.OpLiteral:
		return []string{string(re.Rune)}, re.Flags&syntax.FoldCase == 0 && !strings.ContainsAny(string(re.Rune), `*?[\{!# `)
	case syntax.OpBeginText:
		return []string{start}, true
	case syntax.OpEndText:
		return []string{end}, true
	case syntax.OpAnyCharNotNL:
		return []string{"?"}, true
	case syntax.OpStar, syntax.OpPlus:
		return []string{"*"}, re.Sub[0].Op == syntax.OpAnyCharNotNL
	case syntax.OpCapture:
		return spell(re.Sub[0])
	case syntax.OpQuest:
		all, ok = spell(re.Sub[0])
		return append([]string{""}, all...), ok
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			for r := bounds[0]; r <= bounds[1] && len(all) <= mostPatterns; r++ {
				all = append(all, string(r))
			}
		}
	case syntax.OpAlternate, syntax.OpConcat:
		for i, sub := range re.Sub {
			next, ok := spell(sub)
			if !ok || len(all) > mostPatterns {
				return nil, false
			}
			if re.Op == syntax.OpAlternate || i == 0 {
				all = append(all, next...)
				continue
			}
			var joined []string
			for _, first := range all {
				joined = append(joined, mapped(next, func(second string) string { return first + second })...)
			}
			all = joined
		}
	}
	return all, len(all) > 0 && len(all) <= mostPatterns
}

// within narrows patterns to a folder.
func within(dir string, globs []string) (narrowed []string, ok bool) {
	prefix := anchored(strings.TrimSuffix(dir, "/")) + "/"
	for _, glob := range globs {
		switch name := strings.TrimPrefix(glob, "**/"); {
		case strings.HasPrefix(glob, prefix):
			narrowed = append(narrowed, glob)
		case strings.HasPrefix(glob, "/") && !strings.ContainsAny(path.Dir(glob), "*?["):
			// It is for files elsewhere.
		case strings.HasPrefix(glob, "/"):
			return nil, false
		default:
			narrowed = append(narrowed, prefix+"**/"+name)
		}
	}
	return narrowed, narrowed != nil
}
