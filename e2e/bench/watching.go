package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

func watchingRows() []row {
	watched := func(name, work string, must, goal float64, p project) row {
		return row{
			name: "watch-" + name, work: work + ", watched", against: "not watched", asTyped: true,
			must: must, goal: goal, prepare: watchedAndNot(name, p),
		}
	}
	return []row{
		watched("tsc", "tsc on 100 modules", 1.3, 1.1, typescriptProject()),
		watched("vitest", "vitest on 20 files", 1.3, 1.1, vitestProject()),
		watched("pytest", "pytest on 100 files", 1.3, 1.1, pytestProject()),
		watched("go", "A cold `go build`", 1.3, 1.1, goProject(`GOCACHE=$(mktemp -d) go build ./...`)),
		watched("cmake", "CMake on 100 tiny files", 1.6, 1.3, cmakeProject()),
		{
			name: "watch-vet", work: "Replay of `go vet`", against: "a warm `go vet`", asTyped: true,
			must: 0.5, prepare: replayAndVet,
		},
		{
			name: "memory-watch", work: "Peak memory, watching 1,000,000 calls on 100,000 paths", unit: megabytes,
			must: 100, prepare: alone((*lab).millionCalls),
		},
	}
}

// A project has one job, and no `inputs`.
type project struct {
	job   string
	files map[string]string
	// packages are installed with npm.
	packages []string
}

// numbered gives many files. Each text has its file's number for %[1]d, and that of the one before for %[2]d.
func numbered(count int, name, text string) map[string]string {
	files := map[string]string{}
	for i := range count {
		own := strings.NewReplacer("%[1]d", fmt.Sprint(i), "%[2]d", fmt.Sprint(max(i-1, 0)))
		files[own.Replace(name)] = own.Replace(text)
	}
	return files
}

func typescriptProject() project {
	files := numbered(100, "src/m%[1]d.ts", `import type { Item as Earlier } from "./m%[2]d"
export interface Item { id: number; tags: Map<string, number[]>; earlier?: Earlier }
export const total = (items: Item[]) => items.flatMap(item => [...item.tags.values()].flat()).length + %[1]d
`)
	files["tsconfig.json"] = `{"compilerOptions": {"strict": true, "noEmit": true, "target": "es2022",
"moduleResolution": "bundler"}, "include": ["src"]}`
	return project{job: "tsc", files: files, packages: []string{"typescript@5.9.3"}}
}

func vitestProject() project {
	files := numbered(20, "src/m%[1]d.js", "export const add = n => n + %[1]d\n")
	maps.Copy(files, numbered(20, "src/m%[1]d.test.js", `import { expect, test } from "vitest"
import { add } from "./m%[1]d.js"
test("adds", () => expect(add(0)).toBe(%[1]d))
`))
	return project{job: "vitest run", files: files, packages: []string{"vitest@4.1.12"}}
}

func pytestProject() project {
	return project{job: "pytest -q", files: numbered(100, "tests/test_m%[1]d.py", `import json, pytest

@pytest.mark.parametrize("n", range(10))
def test_round_trip(n):
    assert json.loads(json.dumps(n + %[1]d)) == n + %[1]d
`)}
}

func goProject(job string) project {
	files := numbered(30, "p%[1]d/p.go", `package p%[1]d

import (
	"encoding/json"
	"fmt"
)

func Encode() ([]byte, error) { return json.Marshal(fmt.Sprint(%[1]d)) }
`)
	files["go.mod"] = "module example.com/app\n\ngo 1.22\n"
	return project{job: job, files: files}
}

func cmakeProject() project {
	files := numbered(100, "src/f%[1]d.c", "#include <stdio.h>\nint f%[1]d(void) { return puts(\"%[1]d\"); }\n")
	files["CMakeLists.txt"] = `cmake_minimum_required(VERSION 3.10)
project(app C)
file(GLOB sources src/*.c)
add_library(app ${sources})
`
	return project{job: "rm -rf build && cmake -B build && cmake --build build -j 2", files: files}
}

func (l *lab) project(name string, p project) string {
	files := maps.Clone(p.files)
	files["discern.toml"] = fmt.Sprintf("[jobs]\ntest = %q\n", p.job)
	files[".gitignore"] = "node_modules/\nbuild/\n__pycache__/\n.pytest_cache/\n"
	if p.packages != nil {
		files["package.json"] = `{"name": "app", "type": "module"}` + "\n"
	}
	return l.fixture("project-"+name, fmt.Sprint(files, p.packages), func(dir string) {
		l.fillRepo(dir, 1, files)
		if p.packages != nil {
			install := []string{"npm", "install", "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"}
			l.exec(dir, os.Environ(), nil, append(install, p.packages...)...)
		}
	})
}

func watchedAndNot(name string, p project) preparer {
	return func(l *lab) (command, command) {
		watched, plain := l.rerun(l.project(name, p), 1), l.rerun(l.project(name+"-unwatched", p), 1)
		watched.verify = prints(`"observed":true`, 1)
		plain.argv, plain.env, plain.verify = plain.viaGit, []string{"DISCERN_OBSERVE=0"}, prints(`"observed":false`, 1)
		return watched, plain
	}
}

func replayAndVet(l *lab) (command, command) {
	dir := l.project("vet", goProject("go vet ./..."))
	replay := l.ours(dir, "done", "done")
	l.exec(dir, l.env, nil, replay.argv...)
	replay.before = func() {
		l.do(func() error { return os.Remove(filepath.Join(dir, ".git/discern/gate-receipt.json")) })
	}
	replay.verify = replies("a replay", func(r reply) bool { return r.count("replayed") == 1 })
	return replay, command{dir: dir, argv: []string{"go", "vet", "./..."}}
}

func (l *lab) millionCalls() command {
	const script = `n=0
while [ $n -lt 1000000 ]; do
	[ -e node_modules/package-$((n % 100000 / 10))/lib/module-$((n % 10)).js ]
	n=$((n + 1))
done
`
	c := l.rerun(l.project("calls", project{job: "sh calls.sh", files: map[string]string{"calls.sh": script}}), 1)
	c.verify = prints(`"observed":true`, 1)
	return c
}
