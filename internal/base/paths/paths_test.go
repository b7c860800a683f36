package paths

import "testing"

func TestWithinAndBelow(t *testing.T) {
	for _, c := range []struct {
		path, dir     string
		within, below bool
	}{
		{"a/b", "a", true, true}, {"a", "a", true, false}, {"ab", "a", false, false}, {"a", "a/b", false, false},
		{"a", "", true, false}, {"/a", "/", true, true}, {"/", "/", true, false},
	} {
		if within, below := Within(c.path, c.dir), Below(c.path, c.dir); within != c.within || below != c.below {
			t.Errorf("%q in %q: within is %t, and below is %t", c.path, c.dir, within, below)
		}
	}
}
