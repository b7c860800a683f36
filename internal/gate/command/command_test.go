package command

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

// newReader has these files in its tree, and the programs lint, other, npm, make and uv on PATH.
func newReader(t *testing.T, files map[string]string) (*Reader, proc.Env) {
	t.Helper()
	bin, root := t.TempDir(), t.TempDir()
	write := func(path, content string) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range strings.Fields("lint other npm make uv") {
		write(filepath.Join(bin, name), "binary")
	}
	write(filepath.Join(bin, "wrapper"), "#!/bin/sh\nexec other \"$SECRET\"")
	write(filepath.Join(bin, "scripted"), "#!/usr/bin/env other\n")
	write(filepath.Join(root, "node_modules/.bin/tsc"), "binary")
	write(filepath.Join(root, ".venv/bin/pytest"), "binary")
	tree := &snapshot.Tree{}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		tree.Files = append(tree.Files, snapshot.File{Path: path, Mode: git.ModeExecutable})
	}
	read := func(path string) ([]byte, bool) { return []byte(files[path]), files[path] != "" }
	return &Reader{Root: root, Tree: tree, Files: read}, proc.Env{"PATH=" + bin, "LINT=lint --fast", "BIN=" + bin, "HOME=" + bin}
}

var project = map[string]string{
	"package.json":     `{"scripts": {"pretest": "other", "test": "npm run types", "types": "tsc $STRICT", "loop": "npm run loop", "unused": "lint"}}`,
	"web/package.json": `{"scripts": {"check": "lint", "postinstall": "other"}}`,
	"ci/all.sh":        "#!/usr/bin/env bash\nhere=$(cd \"$(dirname \"$0\")\" && pwd)\nrun() { \"$here/one.sh\"; }\nrun",
	"ci/with":          "#!/bin/sh\nexec \"$@\"",
	"ci/one.sh":        "#!/bin/sh\n[ -n \"$CI\" ] && lint",
	"Makefile": "TOOL ?= lint\nall: first\n\t@$(TOOL) \\\n\t  $$X\nfirst:\n\t$(MAKE) second\nsecond: ; other $(FLAGS)\nunused:\n\tuv\n" +
		"define check\n\t@lint $(1)\nendef\ncalled:\n\t$(call check,x)\n",
}

func TestPrograms(t *testing.T) {
	reader, env := newReader(t, project)
	for command, want := range map[string]string{
		"lint . && other | grep x":                   "lint other",
		"echo lint; test -f other; /bin/rm lint":     "",
		"if true; then ! lint; fi || x=$(other)":     "lint other",
		"A=1 env -u other -i B=2 nice -n 5 lint":     "other lint",
		"timeout 5 xargs -n 1 lint other":            "lint",
		"find . -exec lint {} +":                     "lint",
		"bash -eo pipefail -c 'cd web && lint'":      "lint",
		`$LINT; "$BIN"/other; ~/make; \uv`:           "lint other make uv",
		"t=lint; $t; ${UNSET:-other}":                "lint other",
		"$(which lint); eval other":                  "lint other",
		"f() { lint; }; f":                           "lint",
		`f() { shift; "$@"; }; f x lint`:             "lint",
		"./ci/with lint":                             "with lint",
		"sh -c 'exec \"$1\"' sh lint":                "lint",
		"pushd web; popd; sh ci/one.sh":              "lint",
		"cd web; cd -; sh ci/one.sh":                 "lint",
		"for t in lint other; do $t; done":           "lint other",
		`c=(lint -q); "${c[@]}"`:                     "lint",
		"if true; then t=lint; else t=other; fi; $t": "other lint",
		"sh <<END\nlint\nEND":                        "lint",
		"trap lint EXIT; env -S 'other -q'":          "lint other",
		"make called":                                "make lint",
		"npm ci":                                     "npm other",
		"missing":                                    "missing?",
		"npm test":                                   "npm other tsc",
		"npm run loop":                               "npm",
		"npm --prefix web run check":                 "npm lint",
		"npm run check --workspaces":                 "npm lint",
		"npm exec -- tsc":                            "npm tsc",
		"uv run --frozen pytest":                     "uv pytest",
		". .venv/bin/activate && pytest":             "pytest",
		"PATH=node_modules/.bin:$PATH tsc; tsc":      "tsc tsc?",
		"./ci/all.sh":                                "all.sh one.sh lint",
		"(cd ci); sh ci/one.sh":                      "lint",
		"make":                                       "make lint other",
		"wrapper":                                    "wrapper other",
		"scripted":                                   "scripted other",
	} {
		var got []string
		for _, program := range reader.Read([]string{command}, "", env).Programs {
			if program.Path == "" {
				program.Name += "?"
			}
			got = append(got, program.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s runs %q, want %q", command, got, want)
		}
	}
}

func TestVariablesScriptsAndPaths(t *testing.T) {
	reader, env := newReader(t, project)
	for command, want := range map[string]string{
		`[ -n "$A" ] || echo ${B:-$C} '$NOT' $((D + 1)); printenv E`: "[A B C D E] []",
		"(( A == 0 )); [[ -v B ]]":                                   "[A B] []",
		"python3.12 -B ci/with":                                      "[] [ci/with]",
		"sh -c 'test $A'":                                            "[A] []",
		"cat <<END\n$A\nEND":                                         "[A] []",
		"npm test":                                                   "[STRICT] [package.json]",
		"sh ci/one.sh":                                               "[CI] [ci/one.sh]",
		"make":                                                       "[FLAGS MAKE TOOL X] [Makefile]",
		"wrapper":                                                    "[] []",
	} {
		reading := reader.Read([]string{command}, "", env)
		if got := fmt.Sprint(reading.Variables, reading.Scripts); got != want {
			t.Errorf("%s names %s, want %s", command, got, want)
		}
	}
	if got := reader.Read([]string{"lint -x --config=a.toml ../b /etc/c <d >e"}, "web", env).Paths; fmt.Sprint(got) != "[b web/a.toml web/d]" {
		t.Errorf("the paths are %q", got)
	}
	if !reader.Read([]string{"$(other) x"}, "", env).Opaque || reader.Read([]string{"lint $(other)"}, "", env).Opaque {
		t.Error("a computed program is not told from a computed argument")
	}
}

func FuzzAnyTextCanBeRead(f *testing.F) {
	for _, text := range project {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reader, env := newReader(t, map[string]string{"Makefile": text, "package.json": text, "a.sh": text})
		if reading := reader.Read([]string{text, "make; npm test; sh a.sh"}, "", env); !reading.Opaque {
			t.Error("make was taken to be fully read")
		}
	})
}
