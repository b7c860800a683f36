// Package slug turns titles into URL paths.
package slug

import "strings"

// Make joins a title's words with hyphens.
func Make(title string) string {
	return strings.Join(strings.Split(strings.ToLower(title), " "), "-")
}
