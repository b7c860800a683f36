package main

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheReferenceHasEachVariableOfTheSource(t *testing.T) {
	// These pass between the tools' own processes, but for the last, which begins a line of output.
	want := []string{"DISCERN_HELD_LOCKS", "DISCERN_PROCESS_MARKS", "DISCERN_WATCHED_SESSIONS", "DISCERN_METRIC"}
	for _, variable := range slices.Concat(variablesRead, variablesSet) {
		want = append(want, variable.term)
	}
	want = slices.Compact(slices.Sorted(slices.Values(want)))

	found, root, name := map[string]bool{}, os.DirFS("../.."), regexp.MustCompile(`"(DISCERN_[A-Z_]*[A-Z])["=]`)
	for _, top := range []string{"cmd", "internal", "pkg"} {
		err := fs.WalkDir(root, top, func(path string, _ fs.DirEntry, err error) error {
			if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			content, err := fs.ReadFile(root, path)
			for _, match := range name.FindAllSubmatch(content, -1) {
				found[string(match[1])] = true
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := slices.Sorted(maps.Keys(found)); !slices.Equal(got, want) {
		t.Errorf("the source has %v, but variables.go has %v", got, want)
	}
}
