package runner

import (
	"fmt"
	"os"
	"testing"
	"testing/fstest"
)

func TestLocate(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{"app/a.x": {}, "app/a b.x": {}, "app/pkg/a_test.go": {}, "app/node_modules/m.js": {}}); err != nil {
		t.Fatal(err)
	}
	for output, want := range map[string]string{
		"./a.x:3:1: unused":                       "app/a.x:3:1",
		"a b.x:3: unused":                         "app/a b.x:3:0",
		"  --> a.x:3:1":                           "app/a.x:3:1",
		"vet: a.x:3:1: what":                      "app/a.x:3:1",
		"a.x(3,1): error TS":                      "app/a.x:3:1",
		`File "a.x", line 3`:                      "app/a.x:3:0",
		"12:30:01 a.x:3:1":                        "app/a.x:3:1",
		root + "/app/a.x\n  3:1  error  no-undef": "app/a.x:3:1",
		"at f (node_modules/m.js:1:1)\nat g (" + root + "/app/a.x:3:1)": "app/a.x:3:1",
		"at file://" + root + "/app/a.x:3:1":                            "app/a.x:3:1",
		"    a_test.go:3: wrong\nFAIL\texample.com/app/pkg\t0.1s":       "app/pkg/a_test.go:3:0",
		"/etc/passwd:1: outside\nabsent.x:1\npkg:2\nlocalhost:8080":     ":0:0",
	} {
		if path, line, column := locate(output, root, "app"); fmt.Sprintf("%s:%d:%d", path, line, column) != want {
			t.Errorf("%q: %s:%d:%d, want %s", output, path, line, column, want)
		}
	}
}
