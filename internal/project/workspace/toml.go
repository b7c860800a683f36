package workspace

import (
	"errors"
	"fmt"

	"github.com/pelletier/go-toml/v2"
)

func decodeTOML[T any](content []byte, into *T) error {
	err := toml.Unmarshal(content, into)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

// A loose is a TOML value that may be a string, a table or a list of tables,
// as a dependency may. No struct takes all three.
type loose = any

// textsAt returns the strings that a table, or each of a list of tables, has under key.
func textsAt(value loose, key string) (texts []string) {
	switch value := value.(type) {
	case map[string]any:
		if text, ok := value[key].(string); ok {
			return []string{text}
		}
	case []any:
		for _, item := range value {
			texts = append(texts, textsAt(item, key)...)
		}
	}
	return texts
}

// isSet reports whether a table has true under key.
func isSet(value loose, key string) bool {
	table, _ := value.(map[string]any)
	return table[key] == true
}
