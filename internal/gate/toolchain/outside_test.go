package toolchain

import (
	"regexp"
	"slices"
	"testing"

	"github.com/git-discern/git-discern/internal/project/detect"
)

func TestWhatManifestsPointAt(t *testing.T) {
	manifests := map[string]string{
		detect.Go: "module example.com/app\n// ../comment\nreplace lib => ../a\nreplace (\n\tx v1.0.0 => \"/b\"\n\ty => example.com/y v1.0.0\n)\n" +
			"use (\r\n\t../c\r\n)\n",
		detect.Node:   `{"dependencies": {"a": "file:../a", "b": "link:/b", "c": "../c", "d": "^1.0.0", "e": "workspace:*"}}`,
		detect.Rust:   "[dependencies]\na = { path = \"../a\" }\nb = { version = '1', path='/b' }\n[dependencies.c]\npath = \"../c\"\n",
		detect.Python: "a = { path = \"../a\", editable = true }\nb @ file:///b\n-e ../c[test]\nrequests==2\n",
		detect.Ruby:   "gem 'a', path: '../a'\ngem 'b', :path => \"/b\"\ngem 'c', path: '../c'\ngem 'd'\n",
	}
	for _, stack := range detect.Stacks() {
		if stack.Pointers == "" {
			continue
		}
		var got []string
		for _, found := range pointersIn(regexp.MustCompile(stack.Pointers), "/srv/app/manifest", []byte(manifests[stack.Name])) {
			got = append(got, found.To)
		}
		if want := []string{"/srv/a", "/b", "/srv/c"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", stack.Name, got, want)
		}
	}
}
