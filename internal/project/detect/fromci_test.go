package detect

import (
	"maps"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/project/ci"
)

var ciProject = files{
	packageJSON: `{"scripts": {"test": "jest", "deps": "node deps.js", "site": "node site.js", "gen": "node gen.js",
		"e2e": "playwright test", "out": "sh out.sh", "style": "eslint --fix .", "go-live": "vercel"}}`,
	"out.sh":           "set -e\nnpm pack\nnpm publish\n",
	"scripts/links.sh": "#!/bin/sh\nlinks docs\n",
	"web/index.html":   "",
}

// describeCI gives the jobs as "NAME: RUN", with what else they have, and then what is named.
func describeCI(contents files) string {
	all := maps.Clone(ciProject)
	maps.Copy(all, contents)
	tree := treeOf(all)
	jobs := Jobs(tree)
	var parts []string
	for _, job := range jobs {
		part := job.Name + ": " + strings.TrimPrefix(job.Run, inCI)
		for _, key := range job.keys() {
			if isAmong(strings.Fields(key)[0], "dir env needs") {
				part += ", " + key
			}
		}
		parts = append(parts, part)
	}
	for _, o := range ciLeftOut(tree, tree.candidates(jobs)) {
		parts = append(parts, "not "+o.Name+" ("+o.Reason+")")
	}
	return strings.Join(parts, "; ")
}

func TestChecksOfAWorkflow(t *testing.T) {
	const plain = "test: npm run test"
	for _, c := range [][2]string{
		{`steps: [{run: "npm ci\nnpm test\nnpm run deps"}]`, `test: npm test; deps: npm run deps, needs = ["test"]`},
		{`steps: [{run: npm test}, {run: npm test -- --coverage}]`, "test: npm test -- --coverage"},
		{`env: {TZ: UTC, FORCE_COLOR: 1, a-b: 1}, steps: [{run: npm test}]`, `test: npm test, env = { "TZ" = "UTC" }`},
		{`steps: [{run: npm run gen}, {run: npm test}]`, "gen: npm run gen; test: npm test"},
		{`steps: [{run: npm run site}, {run: npm test}]`, `site: npm run site; test: npm test, needs = ["site"]`},
		{`steps: [{run: ./scripts/links.sh}]`, plain + "; links: ./scripts/links.sh"},
		{`steps: [{run: "cd web && typos | tee log"}]`, plain + `; typos: typos, dir = "web"`},
		{`steps: [{run: "mypy --junitxml=out.xml"}]`, plain + "; typecheck: mypy"},
		{`strategy: {matrix: {task: [deps]}}, steps: [{run: "npm run ${{ matrix.task }}"}]`, plain + "; deps: npm run deps"},

		// These are named, and not run.
		{
			`defaults: {run: {working-directory: web}}, steps: [{run: npm test}]`,
			plain + "; not cd web && npm test (it is neither a script of the project nor a known checker)",
		},
		{
			`steps: [{run: npm run e2e, env: {KEY: "${{ secrets.KEY }}"}}]`,
			plain + "; not npm run e2e (it needs a secret)",
		},
		{
			`services: {db: {image: postgres}}, steps: [{run: npm run e2e}]`,
			plain + "; not npm run e2e (it needs a server that CI starts)",
		},
		{`steps: [{run: "out=$(typos)"}]`, plain + "; not out=$(typos) (a later command judges its output)"},
		{`steps: [{run: npm run deps || true}]`, plain + "; not npm run deps (CI lets it fail)"},
		{`steps: [{run: npm run style}]`, plain + "; not npm run style (it rewrites files)"},
		{`runs-on: windows-latest, steps: [{run: npm run deps}]`, plain + "; not npm run deps (CI runs it on Windows)"},
		{`steps: [{run: "typos $GITHUB_SHA"}]`, plain + "; not typos $GITHUB_SHA (only CI knows $GITHUB_SHA)"},
		{`steps: [{uses: crate-ci/typos@v1}]`, plain + "; not crate-ci/typos (only CI can run it)"},
		{
			`steps: [{run: npm run site}, {run: npm publish}]`,
			plain + "; not npm run site (it may do more than check)",
		},
		{
			`steps: [{run: npm test}, {run: npm test -- --env=dom}]`,
			"test: npm test; not npm test -- --env=dom (the job test runs it with other options or variables)",
		},

		// These are no checks.
		{`steps: [{run: npm run out}, {run: npm run go-live}, {run: "sudo apt-get install x; npm i -g y"}]`, plain},
		{`environment: production, steps: [{run: npm run site}]`, plain},
		{`name: Deploy, steps: [{run: npm run site}]`, plain},
		{`if: "startsWith(github.ref, 'refs/tags/')", steps: [{run: npm run site}]`, plain},
		{`steps: [{uses: actions/labeler@v5}, {run: npm run site, if: failure()}]`, plain},
	} {
		workflow := "on: [push, pull_request]\njobs: {a: {" + c[0] + "}}"
		if got := describeCI(files{ci.WorkflowsDir + "ci.yml": workflow}); got != c[1] {
			t.Errorf("%s:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestChecksOfAGitLabPipeline(t *testing.T) {
	const pipeline = `
variables: {TZ: UTC, CACHE_DIR: $CI_PROJECT_DIR/.cache}
default: {before_script: [npm ci]}
test: {script: [npm test, npm run deps]}
spelling: {script: [cd web, typos]}
secret: {script: [npm run e2e -- --key $API_KEY]}
pages: {script: [npm run site]}
`
	const env = `, env = { "TZ" = "UTC" }`
	want := "test: npm test" + env + "; deps: npm run deps" + env + `, needs = ["test"]` +
		`; typos: typos, dir = "web"` + env + "; not npm run e2e -- --key $API_KEY (only CI knows $API_KEY)"
	if got := describeCI(files{ci.GitLabFile: pipeline}); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func FuzzDetect(f *testing.F) {
	f.Add("npm run a && cd b; make -C c test", "a: b\n\t$(MAKE) $(X)\n")
	f.Add("pnpm -r --filter '!a' test -- x | tee", "X = $(X)$(X)\ntest:\n\t$(X)")
	f.Fuzz(func(t *testing.T, script, makefile string) {
		quoted := "'" + strings.ReplaceAll(script, "'", "''") + "'"
		contents := maps.Clone(ciProject)
		contents["Makefile"], contents[ci.GitLabFile] = makefile, "a: {script: "+quoted+"}"
		tree := treeOf(contents)
		jobs := WithReports(tree, ForConfig(tree))
		names := map[string]bool{"": true}
		for _, job := range jobs {
			if names[job.Name] {
				t.Errorf("two jobs are named %q", job.Name)
			}
			names[job.Name] = true
		}
		LeftOut(tree, jobs)
	})
}
