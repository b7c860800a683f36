package slug

import "testing"

func TestMake(t *testing.T) {
	if got, want := Make("Green  is true"), "green-is-true"; got != want {
		t.Errorf("Make = %q, want %q", got, want)
	}
}
