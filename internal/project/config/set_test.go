package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

// settings maps a source to what it is with meta.n set to 42, or to "" if it cannot be.
var settings = map[string]string{
	"[meta]\nn   =  1_000 # why\nm = 1":   "[meta]\nn   =  42 # why\nm = 1",
	byteOrderMark + "meta.n = 1.5\r\n":    byteOrderMark + "meta.n = 42\r\n",
	"meta = { m = 'n = 1', \"n\" = 'é' }": "meta = { m = 'n = 1', \"n\" = 42 }",
	"meta.n = true":                       "meta.n = 42",
	"meta.n = [ 'a', # ]\n 'b', ]\n":      "meta.n = 42\n",
	"meta.n = []\n":                       "meta.n = 42\n",
	"a = 1":                               "a = 1\n\n[meta]\nn = 42\n",
	"[meta] # kept\r\n[b]\r\n":            "[meta] # kept\r\nn = 42\r\n[b]\r\n",
	"[meta]":                              "[meta]\nn = 42\n",
	"[meta.sub]\n":                        "[meta.sub]\n\n[meta]\nn = 42\n",
	"meta.m = 1\n":                        "meta.n = 42\nmeta.m = 1\n",
	"meta = {}":                           "meta = {n = 42}",
	"meta = { m = 1 }":                    "meta = { n = 42, m = 1 }",
	"meta = 1":                            "",
	"[meta.n]":                            "",
	"[[meta]]":                            "",
	"[meta":                               "",
}

func TestSetKeepsEveryOtherByte(t *testing.T) {
	for source, want := range settings {
		if got, err := Set([]byte(source), "42", "meta", "n"); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q became %q, %v", source, got, err)
		}
	}
}

// FuzzSet asks the TOML library whether the one value, and no other, has changed.
func FuzzSet(f *testing.F) {
	for source := range settings {
		f.Add(source)
	}
	decode := func(source string) (document map[string]any, err error) {
		return document, toml.Unmarshal([]byte(strings.TrimPrefix(source, byteOrderMark)), &document)
	}
	f.Fuzz(func(t *testing.T, source string) {
		edited, err := Set([]byte(source), "42", "meta", "n")
		want, invalid := decode(source)
		// NaN is not equal to itself.
		if err != nil || invalid != nil || len(want) == 0 || strings.Contains(source, "nan") {
			return
		}
		if meta, ok := want["meta"].(map[string]any); ok {
			meta["n"] = int64(42)
		} else {
			want["meta"] = map[string]any{"n": int64(42)}
		}
		if got, err := decode(string(edited)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q became %q, %v", source, edited, err)
		}
	})
}
