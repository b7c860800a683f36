package config

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
)

// A value is one shape that a key can have: how to read it into the config,
// and how to describe it to an editor. Both come from one place, so they agree.
type value struct {
	decode func(d *decoder, n *node)
	schema func() *Schema
}

func typed(name string) func() *Schema { return func() *Schema { return &Schema{Type: name} } }

func boolean(target *bool) value {
	return value{schema: typed("boolean"), decode: func(d *decoder, n *node) {
		if d.expect(n, "true or false", unstable.Bool) {
			*target = n.text == "true"
		}
	}}
}

func str(target *string) value {
	return value{schema: typed("string"), decode: func(d *decoder, n *node) {
		if d.expect(n, "a string", unstable.String) {
			*target = n.text
		}
	}}
}

// innerPath is a path that stays inside the worktree.
func innerPath(target *string) value {
	return value{schema: typed("string"), decode: func(d *decoder, n *node) {
		if !d.expect(n, "a path", unstable.String) {
			return
		}
		*target = d.interpolate(n.text)
		if !filepath.IsLocal(*target) {
			d.add(n.start, "%s: expected a path inside the worktree, relative to its root", n.path())
		}
	}}
}

func oneOf[T ~string](target *T, choices ...string) value {
	return value{
		schema: func() *Schema { return &Schema{Enum: choices} },
		decode: func(d *decoder, n *node) {
			wanted := `"` + strings.Join(choices, `", "`) + `"`
			if !d.expect(n, "one of "+wanted, unstable.String) {
				return
			}
			*target = T(n.text)
			if !slices.Contains(choices, n.text) {
				d.add(n.start, "%s: expected one of %s, found %q%s", n.path(), wanted, n.text, text.DidYouMean(n.text, choices))
			}
		},
	}
}

func parseNumber(n *node) (float64, bool) {
	digits := strings.ReplaceAll(n.text, "_", "")
	if n.kind == unstable.Integer {
		whole, err := strconv.ParseInt(digits, 0, 64)
		return float64(whole), err == nil
	}
	number, err := strconv.ParseFloat(digits, 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// number takes any finite number from least up.
func number(target *float64, least float64) value {
	return value{
		schema: func() *Schema { return atLeast("number", least) },
		decode: func(d *decoder, n *node) {
			if !d.expect(n, "a number", unstable.Integer, unstable.Float) {
				return
			}
			parsed, ok := parseNumber(n)
			*target = parsed
			if !ok {
				d.add(n.start, "%s: expected a finite number, found %s", n.path(), n.text)
			} else if parsed < least {
				d.add(n.start, "%s: expected at least %v, found %s", n.path(), least, n.text)
			}
		},
	}
}

func integer(target *int, least int) value {
	const most = 10000
	return value{
		schema: func() *Schema {
			schema := atLeast("integer", float64(least))
			schema.Maximum = most
			return schema
		},
		decode: func(d *decoder, n *node) {
			if !d.expect(n, "a whole number", unstable.Integer) {
				return
			}
			if parsed, ok := parseNumber(n); ok && parsed >= float64(least) && parsed <= most {
				*target = int(parsed)
			} else {
				d.add(n.start, "%s: expected a number from %d to %d, found %s", n.path(), least, most, n.text)
			}
		},
	}
}

func duration(target *time.Duration) value {
	const wanted = `seconds, or a duration such as "10m"`
	return value{
		schema: func() *Schema {
			return &Schema{AnyOf: []*Schema{atLeast("number", 0), {Type: "string", Pattern: `^([0-9.]+(ns|us|µs|ms|s|m|h))+$|^[0-9.]+$`}}}
		},
		decode: func(d *decoder, n *node) {
			if !d.expect(n, wanted, unstable.Integer, unstable.Float, unstable.String) {
				return
			}
			parsed, err := time.ParseDuration(n.text)
			if seconds, ok := parseNumber(n); ok && seconds < 1e9 {
				parsed, err = time.Duration(seconds*float64(time.Second)), nil
			}
			*target = parsed
			if err != nil || parsed < 0 {
				d.add(n.start, "%s: expected %s, found %q", n.path(), wanted, n.text)
			}
		},
	}
}

func cachePolicy(target *Cache) value {
	const wanted = `true, false, "commit" or a duration such as "1h"`
	return value{
		schema: func() *Schema {
			return &Schema{AnyOf: []*Schema{{Type: "boolean"}, {Type: "string", Pattern: `^commit$|^([0-9.]+(ns|us|µs|ms|s|m|h))+$`}}}
		},
		decode: func(d *decoder, n *node) {
			switch lasts, err := time.ParseDuration(n.text); {
			case !d.expect(n, wanted, unstable.Bool, unstable.String):
			case n.kind == unstable.Bool:
				target.Never, target.Always = n.text == "false", n.text == "true"
			case n.text == "commit":
				target.PerCommit = true
			case err == nil && lasts > 0:
				target.For = lasts
			default:
				d.add(n.start, "%s: expected %s, found %q", n.path(), wanted, n.text)
			}
		},
	}
}

// list takes strings, or one string in place of a list. Each goes through item.
func list(target *[]string, noun string, item func(d *decoder, n *node) string) value {
	return value{
		schema: func() *Schema {
			one := &Schema{Type: "string", Pattern: `\S`}
			return &Schema{AnyOf: []*Schema{one, {Type: "array", Items: one}}}
		},
		decode: func(d *decoder, n *node) {
			if !d.expect(n, noun+" or a list of them", unstable.String, unstable.Array) {
				return
			}
			items := n.children
			if n.kind == unstable.String {
				items = []*node{n}
			}
			*target = []string{}
			for _, each := range items {
				if !d.expect(each, noun, unstable.String) {
					continue
				}
				if strings.TrimSpace(each.text) == "" {
					d.add(each.start, "%s: expected %s, found an empty string", n.path(), noun)
				}
				*target = append(*target, item(d, each))
			}
		},
	}
}

func names(target *[]string) value {
	return list(target, "a name", func(_ *decoder, n *node) string { return n.text })
}

func commands(target *[]string) value {
	return list(target, "a command", func(d *decoder, n *node) string {
		// A multi-line string in a CRLF file must reach sh as in an LF one.
		return d.interpolate(strings.ReplaceAll(n.text, "\r\n", "\n"))
	})
}

func patterns(target *[]string) value {
	return list(target, "a pattern", func(d *decoder, n *node) string {
		line := FoldCase(strings.ReplaceAll(d.interpolate(n.text), "//", "/"))
		if len(pattern.Expand(line)) > pattern.MaxExpansions {
			d.add(n.start, "%s: these braces stand for more than the limit of %d patterns", n.path(), pattern.MaxExpansions)
		}
		if strings.HasPrefix(strings.TrimPrefix(n.text, "!"), fromRoot) && isForEachPackage(n) {
			return strings.Replace(line, "/", fromRoot, 1)
		}
		// To Git "./src" matches nothing, which would drop a check unnoticed.
		if rest, ok := strings.CutPrefix(line, "./"); ok {
			return "/" + rest
		}
		return line
	})
}

const variableName = `^[A-Za-z_][A-Za-z0-9_]*$`

func isVariableName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

func variables(target *[]Variable) value {
	return value{
		schema: func() *Schema {
			scalar := &Schema{AnyOf: []*Schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}}}
			return &Schema{Type: "object", Additional: scalar, PropertyNames: &Schema{Pattern: variableName}}
		},
		decode: func(d *decoder, n *node) {
			if !d.expect(n, "a table of variables", unstable.Table) {
				return
			}
			for _, entry := range n.children {
				if !isVariableName(entry.key) {
					d.add(entry.keyAt, "%q is not a variable name: use letters, digits and _", entry.key)
				} else if d.expect(entry, "a string", unstable.String, unstable.Integer, unstable.Float, unstable.Bool) {
					*target = append(*target, Variable{entry.key, entry.text})
				}
			}
		},
	}
}

// label accepts anything and means nothing.
func label() value {
	return value{schema: func() *Schema { return &Schema{} }, decode: func(*decoder, *node) {}}
}
