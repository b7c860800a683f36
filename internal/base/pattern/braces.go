package pattern

import "slices"

// MaxExpansions is the most patterns that the braces of one may stand for.
const MaxExpansions = 256

// Expand returns the line itself, then each pattern that its {a,b} groups stand
// for. Past MaxExpansions it stops, with more than that many.
func Expand(line string) []string {
	expanded := []string{line}
	var expand func(string)
	expand = func(line string) {
		before, choices, after := firstGroup(line)
		for _, choice := range choices {
			if len(expanded) > MaxExpansions {
				return
			}
			next := before + choice + after
			if _, more, _ := firstGroup(next); more == nil {
				expanded = append(expanded, next)
			} else {
				expand(next)
			}
		}
	}
	expand(line)
	return expanded
}

// firstGroup splits a line at the first pair of braces to close that holds a comma.
func firstGroup(line string) (before string, choices []string, after string) {
	// Each open group has the places of its brace and of its commas.
	var open [][]int
	for i := 0; i < len(line); i++ {
		switch last := len(open) - 1; {
		case line[i] == '\\':
			i++
		case line[i] == '{':
			open = append(open, []int{i})
		case last < 0:
		case line[i] == ',':
			open[last] = append(open[last], i)
		case line[i] == '}' && len(open[last]) == 1:
			open = open[:last]
		case line[i] == '}':
			marks := slices.Concat(open[last], []int{i})
			for n := 1; n < len(marks); n++ {
				choices = append(choices, line[marks[n-1]+1:marks[n]])
			}
			return line[:marks[0]], choices, line[i+1:]
		}
	}
	return "", nil, ""
}
