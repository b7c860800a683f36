package importer

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// Each tool has patterns of its own. These functions respell them as .gitignore
// patterns, and report false where none would select the same files.

// mostPatterns bounds what one pattern may expand to.
const mostPatterns = 64

// expand spells out {a,b}, and the groups of extended globs that occur at most once.
func expand(glob string) ([]string, bool) {
	return expandGroups(glob, regexp.MustCompile(`\{([^{}()]*)\}|([@?+]?)\(([^{}()]*)\)`))
}

// expandBraces is expand for a tool that has no extended globs.
func expandBraces(glob string) ([]string, bool) {
	return expandGroups(glob, regexp.MustCompile(`\{[^{}]*\}`))
}

func expandGroups(glob string, group *regexp.Regexp) ([]string, bool) {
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
		if strings.Contains(whole, "..") {
			return nil, false // It is a range.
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

func unique[T comparable](list []T) (kept []T) {
	seen := map[T]bool{}
	for _, item := range list {
		if !seen[item] {
			kept, seen[item] = append(kept, item), true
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

// fromCrossing takes a pattern for a whole path, whose * also matches a slash.
func fromCrossing(glob string) (all []string, ok bool) {
	// The first character of "?*" may be a slash too.
	variants, ok := expandBraces(regexp.MustCompile(`([^/])\?\*`).ReplaceAllString(glob, "$1{?,/}*"))
	for _, variant := range variants {
		spelled, isSpelled := fromCrossingStars(variant)
		all, ok = append(all, spelled...), ok && isSpelled
	}
	return unique(all), ok
}

func fromCrossingStars(glob string) ([]string, bool) {
	all := []string{"/"}
	for i, literal := range strings.Split(regexp.MustCompile(`\*+`).ReplaceAllString(glob, "*"), "*") {
		var grown []string
		for _, before := range all {
			switch {
			case i == 0:
				grown = append(grown, before+literal)
			case strings.HasSuffix(before, "/"):
				grown = append(grown, before+"**/*"+literal)
			case strings.HasPrefix(literal, "/"):
				grown = append(grown, before+"*/**"+literal)
			default:
				grown = append(grown, before+"*"+literal, before+"*/**/*"+literal)
			}
		}
		if all = grown; len(all) > mostPatterns {
			return nil, false
		}
	}
	return unique(mapped(all, shortened)), true
}

// shortened spells a pattern as people would.
func shortened(glob string) string {
	glob = strings.ReplaceAll(glob, "/**/*/**/", "/*/**/")
	if name, isAnywhere := strings.CutPrefix(glob, "/**/"); isAnywhere && !strings.Contains(name, "/") {
		return name
	}
	if folder, isAll := strings.CutSuffix(glob, "/**/*"); isAll {
		return folder + "/**"
	}
	return glob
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
		// "^$" is the usual way to match nothing.
		if spelling != "" {
			spelled, isSpelled := fromCrossing(spelling)
			if !isSpelled || strings.ContainsAny(spelling, start+end) {
				return nil, false
			}
			globs = append(globs, spelled...)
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
	case syntax.OpStar:
		return []string{"*"}, re.Sub[0].Op == syntax.OpAnyCharNotNL
	case syntax.OpPlus:
		return []string{"?*"}, re.Sub[0].Op == syntax.OpAnyCharNotNL
	case syntax.OpCapture:
		return spell(re.Sub[0])
	case syntax.OpQuest:
		all, ok = spell(re.Sub[0])
		return append([]string{""}, all...), ok
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			for r := bounds[0]; r <= bounds[1] && len(all) <= mostPatterns; r++ {
				all = append(all, pattern.Literal(string(r))[1:])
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

// within narrows patterns to a folder. It is false if none is left, or if one cannot be narrowed.
func within(dir string, globs []string) (narrowed []string, ok bool) {
	prefix := pattern.Literal(strings.Trim(dir, "/")) + "/"
	ok = true
	for _, line := range globs {
		glob := strings.TrimPrefix(strings.TrimPrefix(line, "!"), detect.IgnoreCase)
		marks := strings.TrimSuffix(line, glob)
		switch {
		case strings.HasPrefix(glob, prefix):
			narrowed = append(narrowed, line)
			continue
		case !strings.HasPrefix(glob, "/"):
			narrowed = append(narrowed, marks+prefix+"**/"+glob)
			continue
		}
		folder, rest, isRecursive := strings.Cut(glob, "/**")
		isAbove := folder == "/*" || strings.HasPrefix(prefix, folder+"/")
		reachesIn := isRecursive && isAbove
		switch {
		case reachesIn && strings.Count(rest, "/") < 2:
			narrowed = append(narrowed, marks+prefix+"**"+rest)
		case reachesIn, strings.ContainsAny(folder[:max(strings.LastIndex(folder, "/"), 0)], "*?["):
			ok = false
		case isRecursive && strings.ContainsAny(folder, "*?["):
			ok = false
		}
	}
	return narrowed, ok && narrowed != nil
}
