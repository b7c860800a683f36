package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// These tests hold each importer to the real tool, on seeded configs and trees.

// An importLab is a repository with one of the tools at hand.
type importLab struct {
	*faultSite
	rand *rand.Rand
}

// eachImportSeed runs a comparison for some seeds. E2E_IMPORT_SEEDS asks for more.
func eachImportSeed(t *testing.T, tool string, seeds int, compare func(importLab)) {
	bin := filepath.Join(os.Getenv("E2E_NODE_MODULES"), ".bin")
	if _, err := exec.LookPath(filepath.Join(bin, tool)); err != nil {
		if _, err := exec.LookPath(tool); err != nil {
			lacking(t, tool)
		}
	}
	if more, err := strconv.Atoi(os.Getenv("E2E_IMPORT_SEEDS")); err == nil {
		seeds = more
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			lab := importLab{newFaultSite(t, ""), rand.New(rand.NewPCG(uint64(seed), 1))} //nolint:gosec // It is small.
			lab.env = append(lab.env, "PATH="+binDir+":"+os.Getenv("PATH")+":"+bin, "CALLS="+lab.path("calls"),
				"TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "npm_config_update_notifier=false")
			compare(lab)
		})
	}
}

func (l importLab) pick(choices ...string) string { return choices[l.rand.IntN(len(choices))] }

func (l importLab) write(name, content string) {
	l.must(os.MkdirAll(filepath.Dir(l.path("repo", name)), 0o755))
	l.must(os.WriteFile(l.path("repo", name), []byte(content), 0o644))
}

// calls runs a tool, and returns the lines that its commands logged and whether it passed.
func (l importLab) calls(command string) (lines []string, passed bool) {
	l.must(os.WriteFile(l.path("calls"), nil, 0o644))
	out, err := l.command("repo", "sh", "-c", command).CombinedOutput()
	l.t.Logf("%s: %v\n%s", command, err, out)
	logged, _ := os.ReadFile(l.path("calls"))
	return strings.FieldsFunc(string(logged), func(r rune) bool { return r == '\n' }), err == nil
}

// setUp imports, and returns what is named as not imported.
func (l importLab) setUp() (losses []string) {
	var reply struct {
		Data struct {
			NotImported []struct{ Name string } `json:"not_imported"`
		}
	}
	l.must(json.Unmarshal([]byte(l.sh("repo", "git discern setup --agents none --json")), &reply))
	for _, loss := range reply.Data.NotImported {
		losses = append(losses, loss.Name)
	}
	l.t.Log(l.sh("repo", "sed -e '/^.landing/,$d' -e /^ensure/d discern.toml >../own; tee discern.toml <../own"))
	return losses
}

// logFiles is each hook's command. It logs its name and its files, and the last fails on a marked file.
const logFiles = `name=$1; shift
for file; do echo "$name $(realpath "$file")"; done >>"$CALLS"
[ "$name" != last ] || ! grep -q BAD "$@"
`

var importedHooks = []string{"b", "a", "d", "c", "last"}

func (l importLab) logCommand(name string) string { return "sh " + l.path("log.sh") + " " + name }

// compareHooks stages a tree, and runs a config's hooks by the tool and by the gate.
func (l importLab) compareHooks(configFile, config, theirs string, isOrdered bool) {
	l.must(os.WriteFile(l.path("log.sh"), []byte(logFiles), 0o644))
	l.t.Log(config)
	l.write(configFile, config)
	l.write("web/keep", "")
	for range 25 {
		folder := l.pick("", "", "src/", "src/deep/", "web/", "web/src/", "vendor/", "Docs/", "chart.js/", "my src/")
		name := l.pick("a", "ab", "a.test", "Main", ".hidden") + l.pick(".js", ".js", ".JS", ".ts", ".py", ".md", "")
		l.write(folder+name, l.pick("BAD\n", "", "", "", "", "", "", "fine\n"))
	}
	l.sh("repo", "git add -A")
	losses := l.setUp()
	l.sh("repo", "git add -A")
	want, theyPassed := l.calls(theirs)
	got, wePassed := l.calls("git discern prepare --staged")
	wantFiles, wantOrder := l.byHook(want)
	gotFiles, gotOrder := l.byHook(got)
	ranNothing := len(got) == 0 && len(want) > 0
	if ranNothing || len(losses) > len(importedHooks) {
		l.t.Errorf("too little is imported: %q", losses)
	}
	for _, name := range importedHooks {
		// A hook that is named as left out must not run at all.
		isNamed := func(loss string) bool { return loss == name || loss == "pre-commit "+name }
		if slices.ContainsFunc(losses, isNamed) {
			delete(wantFiles, name)
			wantOrder = slices.DeleteFunc(wantOrder, func(other string) bool { return other == name })
			theyPassed = theyPassed || name == "last"
		}
		if !slices.Equal(gotFiles[name], wantFiles[name]) {
			l.t.Errorf("%s got\n%q, want\n%q", name, gotFiles[name], wantFiles[name])
		}
	}
	if isOrdered && !slices.Equal(gotOrder, wantOrder) {
		l.t.Errorf("the order is %q, want %q", gotOrder, wantOrder)
	}
	if wePassed != theyPassed {
		l.t.Errorf("that it passed is %v", wePassed)
	}
}

// byHook has each hook's files, from the root of whichever copy it ran in, and the order of the hooks.
func (l importLab) byHook(lines []string) (files map[string][]string, order []string) {
	known := strings.Split(l.sh("repo", "git -c core.quotePath=false diff --cached --name-only"), "\n")
	slices.SortFunc(known, func(a, b string) int { return len(b) - len(a) })
	files = map[string][]string{}
	for _, line := range lines {
		name, file, _ := strings.Cut(line, " ")
		at := slices.IndexFunc(known, func(other string) bool { return strings.HasSuffix(file, "/"+other) })
		if at >= 0 {
			file = known[at]
		}
		if files[name] == nil {
			order = append(order, name)
		}
		files[name] = slices.Compact(slices.Sorted(slices.Values(append(files[name], file))))
	}
	return files, order
}

func TestImportFromLefthook(t *testing.T) {
	eachImportSeed(t, "lefthook", 10, func(l importLab) {
		config := l.pick("", "", "glob_matcher: doublestar\n") + "pre-commit:\n  commands:\n"
		for _, name := range importedHooks {
			config += fmt.Sprintf("    %s:\n      run: %s {staged_files}\n", name, l.logCommand(name))
			config += l.pick("", "", "", "      root: web/\n")
			config += l.pick("", "", "", "      stage_fixed: true\n")
			config += l.pick("", "", `      exclude: ["vendor/**", "*.test.js"]`+"\n", `      exclude: ["src/*"]`+"\n")
			config += fmt.Sprintf("      glob: %q\n", l.pick("*.js", "*.{js,ts}", "**/*.js", "src/*.js", "src/**/*.py",
				"docs/*", "*", "web/*.md", "a*", "*/src/*", "main.[jt]s", "**/a.js"))
			if name == "d" {
				config += l.pick("", "      priority: 1\n")
			}
		}
		l.compareHooks("lefthook.yml", config, "lefthook run pre-commit --no-auto-install", true)
	})
}

func TestImportFromPreCommit(t *testing.T) {
	eachImportSeed(t, "pre-commit", 8, func(l importLab) {
		config := l.pick("", "exclude: ^vendor/\n") + "repos:\n- repo: local\n  hooks:\n"
		for _, name := range importedHooks {
			config += fmt.Sprintf("  - {id: %s, name: %[1]s, language: system, entry: %s, %s%s}\n", name, l.logCommand(name),
				l.pick("", "", "exclude: 'test|deep/', ", `exclude: '^web/.*\.md$', `),
				l.pick(`files: '\.[jt]s$'`, "files: ^src/", "files: src/", "types: [python]", `files: '^src.+\.js$'`,
					`files: '(^|/)a\.'`, "files: '^[^/]+$'", "types_or: [markdown, ts], files: ^web/"))
		}
		l.compareHooks(".pre-commit-config.yaml", config, "pre-commit run", true)
	})
}

func TestImportFromLintStaged(t *testing.T) {
	eachImportSeed(t, "lint-staged", 8, func(l importLab) {
		globs := []string{
			"*.js", "*.{js,ts}", "src/*", "src/**/*.js", "**/*.md", "!(*.test).js", "!*.md", "*.@(py|md)", "a*", "*",
			"./*.js", "{src,web}/**", "!(a).js", "web/**/!(*.test).?s",
		}
		l.rand.Shuffle(len(globs), func(i, j int) { globs[i], globs[j] = globs[j], globs[i] })
		const config = `{%q: [%q, %q], %q: %q, %q: [%q, %q]}`
		c := l.logCommand
		text := fmt.Sprintf(config, globs[0], c("b"), c("a"), globs[1], c("d"), globs[2], c("c"), c("last"))
		l.compareHooks(".lintstagedrc.json", text, "lint-staged --concurrent false --no-stash", true)
	})
}

func TestImportFromTurbo(t *testing.T) {
	eachImportSeed(t, "turbo", 4, func(l importLab) {
		l.writeTurboWorkspace()
		l.sh("repo", "npm install --offline --no-audit --no-fund --silent; git add -A; git commit -qm workspace")
		l.setUp()
		var plan struct {
			Tasks []struct {
				TaskID, Command string
				Dependencies    []string
			}
		}
		l.must(json.Unmarshal([]byte(l.sh("repo", "turbo run build lint test --dry=json 2>/dev/null")), &plan))
		want, theyPassed := l.calls("turbo run build lint test --force")
		got, wePassed := l.calls("git discern done")
		if wePassed != theyPassed {
			l.t.Fatalf("that it passed is %v", wePassed)
		}
		if wePassed && !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			l.t.Errorf("it ran %q, want %q", got, want)
		}
		needs := map[string][]string{}
		for _, task := range plan.Tasks {
			needs[task.TaskID] = task.Dependencies
		}
		for _, task := range slices.Sorted(maps.Keys(needs)) {
			for earlier := slices.Clone(needs[task]); len(earlier) > 0; earlier = earlier[1:] {
				began := slices.Index(got, "begin "+task)
				if began >= 0 && slices.Index(got, "end "+earlier[0]) > began {
					l.t.Errorf("%s began before %s ended: %q", task, earlier[0], got)
				}
				earlier = append(earlier, needs[earlier[0]]...)
			}
		}
	})
}

func (l importLab) writeTurboWorkspace() {
	l.write(".gitignore", "node_modules\n.turbo\n.env\n")
	l.write("package.json", `{"name": "root", "packageManager": "npm@10.0.0", "workspaces": ["p/*"]}`)
	l.write("turbo.json", fmt.Sprintf(`{"globalPassThroughEnv": ["CALLS"], "tasks": {
		"gen": {}, "order": {"dependsOn": ["^build"]}, "build": {"dependsOn": %s},
		"lint": {"dependsOn": %s}, "test": {"dependsOn": %s}}}`,
		l.pick(`["^build"]`, `["^build", "gen"]`), l.pick(`[]`, `["^lint"]`, `["order"]`),
		l.pick(`["build"]`, `["^build", "lint"]`, `["a#build"]`)))
	names := []string{"a", "b", "c"}
	for i, name := range names {
		var scripts, dependencies []string
		for _, task := range []string{"gen", "build", "lint", "test"} {
			script := fmt.Sprintf(`echo 'begin %s#%s' >>$CALLS; sleep 0.1; echo 'end %[1]s#%[2]s' >>$CALLS`, name, task)
			if l.rand.IntN(40) == 0 {
				script += "; exit 1"
			}
			if i == 0 || l.rand.IntN(4) > 0 {
				scripts = append(scripts, fmt.Sprintf("%q: %q", task, script))
			}
		}
		if i > 0 {
			dependencies = append(dependencies, fmt.Sprintf(`%q: "*"`, l.pick(names[:i]...)))
		}
		const manifest = `{"name": %q, "version": "1.0.0", "scripts": {%s}, "dependencies": {%s}}`
		l.write("p/"+name+"/package.json", fmt.Sprintf(manifest,
			name, strings.Join(scripts, ", "), strings.Join(dependencies, ", ")))
	}
	if l.rand.IntN(2) == 0 {
		l.write("p/c/turbo.json", `{"extends": ["//"], "tasks": {"test": {"dependsOn": ["lint"]}}}`)
	}
}
