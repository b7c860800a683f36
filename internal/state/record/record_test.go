package record

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"
)

type sample struct {
	Name  string
	Count int
}

func TestRoundTrip(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "new", "record"), sample{"<é>\n\u2028", 7}
	for _, write := range []func(string, sample) error{Write[sample], WriteUnsynced[sample]} {
		err := write(path, want)
		if got, readErr := Read[sample](path); got != want || errors.Join(err, readErr, Remove(path), Remove(path)) != nil {
			t.Errorf("got %+v, %v, %v", got, err, readErr)
		}
		if _, err := Read[sample](path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("after Remove: %v", err)
		}
	}
}

func TestDamageIsNeverMisread(t *testing.T) {
	want := sample{"test", 7}
	encoded, _ := Encode(want)
	for at := range len(encoded) - 1 {
		if _, err := Decode[sample](encoded[:at]); !errors.Is(err, ErrDamaged) {
			t.Errorf("%q: %v", encoded[:at], err)
		}
		for bit := range 8 {
			flipped := slices.Clone(encoded)
			flipped[at] ^= 1 << bit
			if got, err := Decode[sample](flipped); err == nil && got != want || err != nil && got != (sample{}) {
				t.Errorf("%q read as %+v, %v", flipped, got, err)
			}
		}
	}
	if _, err := Decode[[]int](encoded); !errors.Is(err, ErrDamaged) {
		t.Errorf("as another type: %v", err)
	}
}

func TestANewerRecordIsNotCalledDamaged(t *testing.T) {
	if _, err := Decode[sample]([]byte(`{"crc":"another shape","format":2}`)); !errors.Is(err, ErrNewer) {
		t.Error(err)
	}
}
