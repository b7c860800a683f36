package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const outputsPerPackage = 200

// Both tools get the same outputs and order, and run the same scripts. Only turbo is told the inputs.
const (
	monorepoConfig = `[jobs.build]
each = "workspace"
run = "sh ../../build.sh"
outputs = ["dist/"]
needs = ["^build"]

[jobs.test]
each = "workspace"
run = "sh ../../test.sh"
needs = ["build"]
`
	turboConfig = `{"globalDependencies": ["*.sh"], "tasks": {
"build": {"inputs": ["src/**"], "outputs": ["dist/**"], "dependsOn": ["^build"]},
"test": {"dependsOn": ["build"]}}}
`
	// Each job leaves a line in the repository's folder, which neither tool looks at.
	noteRun      = "echo \"$0 $PWD\" >>../../.git/jobs-run\n"
	readsOutputs = "cat test/* && find dist -type f -exec cat {} + | cksum\n"
	// manyFiles is about 5 kB to a file, and no two alike. Each has a checksum of the sources and of the needed builds.
	manyFiles = `mkdir -p dist/a dist/b dist/c dist/d
needed=$(for package in $(cat needs); do cat ../$package/dist/a/0.js; done)
awk -v source="$( (cat src/*; echo "$needed") | cksum)" 'BEGIN { for (n = 0; n < 200; n++) {
	file = "dist/" substr("abcd", n % 4 + 1, 1) "/" n ".js"
	for (line = 0; line < 125; line++) print "export const v" line " = \"" source " " n "\"" >file
	close(file)
} }'
`
	oneGigabyte = "mkdir -p dist; head -c 1000000000 /dev/urandom >dist/image\n"
)

// monorepoFiles is an npm workspace in which each package depends on up to two earlier ones.
func monorepoFiles(packages int, build string) map[string]string {
	files := map[string]string{
		"discern.toml": monorepoConfig, "turbo.json": turboConfig, ".gitignore": ".turbo/\ndist/\n",
		"build.sh": noteRun + build, "test.sh": noteRun + readsOutputs,
		"package.json": `{"name": "app", "packageManager": "npm@10.0.0", "workspaces": ["packages/*"]}` + "\n",
	}
	random := rand.New(rand.NewPCG(1, 1))
	locked := []string{`"": {"name": "app", "workspaces": ["packages/*"]}`}
	for i := range packages {
		var needs, folders []string
		for _, other := range random.Perm(i)[:min(i, 1+random.IntN(2))] {
			needs = append(needs, fmt.Sprintf(`"p%d": "*"`, other))
			folders = append(folders, fmt.Sprintf("p%d\n", other))
		}
		dir := fmt.Sprint("packages/p", i)
		manifest := fmt.Sprintf(`"name": "p%d", "version": "1.0.0", "dependencies": {%s}`, i, strings.Join(needs, ", "))
		files[dir+"/package.json"] = "{" + manifest + `, "scripts": {"build": "sh ../../build.sh", "test": "sh ../../test.sh"}}` + "\n"
		files[dir+"/src/index.js"], files[dir+"/test/index.js"] = dir+"\n", dir+"\n"
		files[dir+"/needs"] = strings.Join(folders, "")
		locked = append(locked, fmt.Sprintf(`%q: {%s}, "node_modules/p%d": {"resolved": %[1]q, "link": true}`, dir, manifest, i))
	}
	files["package-lock.json"] = `{"name": "app", "lockfileVersion": 3, "packages": {` + strings.Join(locked, ",\n") + "}}\n"
	return files
}

// monorepo is a repository for one tool alone, so that neither meets the other's files.
func (l *lab) monorepo(tool string, packages int, build string) string {
	return l.repo(fmt.Sprintf("monorepo-%s-%d-%d", tool, packages, len(build)), 0, monorepoFiles(packages, build))
}

func (l *lab) turboRun(dir string) command {
	return command{dir: dir, argv: []string{l.peer("@turbo/*/bin/turbo"), "run", "--cache=local:rw", "build", "test"}}
}

// jobsOverEdits counts the jobs that each tool runs over the same seeded commits,
// each of which edits the source or the tests of one package.
func jobsOverEdits(packages, edits int) preparer {
	return func(l *lab) (command, command) {
		replay := func(name string, tool func(dir string) command) command {
			dir, random := filepath.Join(l.dir, name), rand.New(rand.NewPCG(2, 2))
			l.empty(dir)
			l.fillRepo(dir, 0, monorepoFiles(packages, manyFiles))
			c, log := tool(dir), filepath.Join(dir, ".git", "jobs-run")
			l.exec(dir, l.env, nil, c.argv...)
			l.write(log, "")
			for i := range edits {
				l.write(filepath.Join(dir, "packages", fmt.Sprint("p", random.IntN(packages)), []string{"src", "test"}[random.IntN(2)], "index.js"), fmt.Sprintln("edit", i))
				l.git(dir, "commit", "--quiet", "--all", "--message", "Edit a file")
				l.exec(dir, l.env, nil, c.argv...)
			}
			c.count = func() int {
				lines, _ := os.ReadFile(log)
				return bytes.Count(lines, []byte("\n"))
			}
			return c
		}
		return replay("edits-ours", func(dir string) command { return l.ours(dir, "done", "done") }), replay("edits-turbo", l.turboRun)
	}
}

func restoreAndTurbo(packages int, build string, filesEach int) preparer {
	return func(l *lab) (command, command) {
		theirs := l.turboRun(l.monorepo("turbo", packages, build))
		theirs.verify = prints(fmt.Sprintf(" %d cached, %[1]d total", 2*packages), 1)
		return l.restore(packages, build, filesEach), l.withoutOutputs(theirs)
	}
}

func restoreAlone(packages int, build string, filesEach int) preparer {
	return alone(func(l *lab) command { return l.restore(packages, build, filesEach) })
}

func (l *lab) restore(packages int, build string, filesEach int) command {
	c := l.ours(l.monorepo("ours", packages, build), "done", "done")
	c.verify = replies(fmt.Sprint(packages*filesEach, " files restored, and no job run"), func(r reply) bool {
		restored := 0
		for _, step := range r.Steps {
			restored += step.Restored
		}
		return restored == packages*filesEach && r.count("replayed") == 2*packages
	})
	return l.withoutOutputs(c)
}

// withoutOutputs fills the tool's cache, and has every later run start with no dist folder.
func (l *lab) withoutOutputs(c command) command {
	l.exec(c.dir, l.env, nil, c.argv...)
	c.before = func() { l.exec(c.dir, l.env, nil, "sh", "-c", "rm -rf packages/*/dist") }
	return c
}

func (l *lab) captureGigabyte() command { return l.rerun(l.monorepo("ours", 1, oneGigabyte), 2) }
