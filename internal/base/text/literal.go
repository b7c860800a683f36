package text

import (
	"encoding/json"
	"strings"
	"unicode"
)

// Quote spells a string as JSON, YAML and TOML all read it.
func Quote(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s)
	// JSON lets DEL stand bare, and the other two do not.
	return strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), "\x7f", `\u007f`)
}

// TOMLString spells a string for people to read and edit, so without escapes where it can.
func TOMLString(s string) string {
	if strings.ContainsAny(s, `"\`) && !strings.ContainsFunc(s, func(r rune) bool { return r == '\'' || !unicode.IsPrint(r) }) {
		return "'" + s + "'"
	}
	return Quote(s)
}

// TOMLList spells a list of strings.
func TOMLList(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = TOMLString(value)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// TOMLValue is TOMLList, but gives one string alone no brackets.
func TOMLValue(values []string) string {
	if len(values) == 1 {
		return TOMLString(values[0])
	}
	return TOMLList(values)
}
