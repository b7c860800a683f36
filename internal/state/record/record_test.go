package record

import (
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"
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
	checkDamage(t, sample{"test", 7})
	checkDamage(t, sample{"caf\xe9", 7})
}

func checkDamage(t *testing.T, want sample) {
	t.Helper()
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

func TestBytesThatAreNotUTF8Survive(t *testing.T) {
	type nested struct {
		sample
		Paths  []string
		ByPath map[string]*sample
		At     time.Time
		Raw    []byte
		Empty  []string
	}
	build := func() nested {
		return nested{
			sample: sample{Name: "é \ufffd"}, Paths: []string{"caf\xe9", `\ufffd`}, At: time.Unix(1, 0).UTC(), Raw: []byte{0xff},
			ByPath: map[string]*sample{"\xfe": {Name: "\xff\x00"}, "\xfd": nil}, Empty: []string{},
		}
	}
	value := build()
	encoded, err := Encode(value)
	if got, readErr := Decode[nested](encoded); !reflect.DeepEqual(got, build()) || errors.Join(err, readErr) != nil {
		t.Errorf("%s read as %+v: %v, %v", encoded, got, err, readErr)
	}
	if !reflect.DeepEqual(value, build()) {
		t.Error("encoding changed the value")
	}
}
