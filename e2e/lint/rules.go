//go:build ruleguard

// Package gorules holds the linter's own rules. It lies in this module to keep their dependency out of the product's.
package gorules

import "github.com/quasilyte/go-ruleguard/dsl"

func oneDecisionALine(m dsl.Matcher) {
	m.Match(
		`$a && $b && $c`, `$a && $b || $c`, `$a || $b && $c`, `$a || $b || $c`,
		// A chain leans to the left, so these find a line in its middle.
		`$_ && $a && $b && $c`, `$_ || $a || $b || $c`, `$_ || $a && $b || $c`, `$_ || $a || $b && $c`,
		`($a || $b) && $c`, `($a && $b) || $c`, `($a && $b) && $c`, `($a || $b) || $c`,
		`$a && ($b || $c)`, `$a || ($b && $c)`, `$a && ($b && $c)`, `$a || ($b || $c)`,
		`!($a || $b) && $c`, `!($a && $b) || $c`, `!($a && $b) && $c`, `!($a || $b) || $c`,
		`$a && !($b || $c)`, `$a || !($b && $c)`, `$a && !($b && $c)`, `$a || !($b || $c)`,
	).
		Where(m["a"].Line == m["c"].Line).
		At(m["a"]).
		Report("make one decision a line: this line has three terms of && or ||")
}
