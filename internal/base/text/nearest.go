package text

import (
	"slices"
	"strconv"
	"strings"
)

// Nearest returns the known name that typed is most likely a slip for.
func Nearest(typed string, known []string) (string, bool) {
	if slices.Contains(known, typed) {
		return typed, true
	}
	best, bestDistance := "", 3
	for _, name := range known {
		allowed := 1
		if len(name) > 5 {
			allowed = 2
		}
		if len(typed) > len(name)+allowed {
			continue
		}
		if d := distance(strings.ToLower(typed), strings.ToLower(name)); d <= allowed && d < bestDistance {
			best, bestDistance = name, d
		}
	}
	return best, best != ""
}

// DidYouMean is the clause that offers the Nearest name, or "" if none is near.
func DidYouMean(typed string, known []string) string {
	if nearest, ok := Nearest(typed, known); ok {
		return "; did you mean " + strconv.Quote(nearest) + "?"
	}
	return ""
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b string) int {
	cost := make([][]int, len(a)+1)
	for i := range cost {
		cost[i] = make([]int, len(b)+1)
		for j := range cost[i] {
			if i == 0 || j == 0 {
				cost[i][j] = i + j
				continue
			}
			substitution := cost[i-1][j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			cost[i][j] = min(substitution, cost[i-1][j]+1, cost[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				cost[i][j] = min(cost[i][j], cost[i-2][j-2]+1)
			}
		}
	}
	return cost[len(a)][len(b)]
}
