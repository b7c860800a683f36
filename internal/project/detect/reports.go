package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
)

// WithReports has each test runner that can do so by itself write a JUnit report, in a folder that Git ignores.
func WithReports(t Tree, jobs []Job) []Job {
	jobs = slices.Clone(jobs)
	for i, job := range jobs {
		isDetected := job.Source == ""
		if mayReport := isDetected || job.Script != ""; mayReport && job.Stage == Test {
			jobs[i] = t.withReport(job)
		}
	}
	return jobs
}

func (t Tree) withReport(job Job) Job {
	runs := []*work{t.workOf(job)}
	if job.Each != nil {
		runs = runs[0].parts
	}
	// Arguments reach only the last command of a script, so there must be no other.
	var runner *call
	for _, w := range runs {
		calls := w.calls()
		if len(calls) != 1 {
			return job
		}
		if runner != nil && calls[0].tool != runner.tool {
			return job
		}
		if runner = calls[0]; !takesArguments(w) {
			return job
		}
	}
	if runner == nil {
		return job
	}
	report, args := reportOf(runner, job.Name)
	if report == "" || !t.IsIgnored(runner.dir, strings.TrimPrefix(report, "**/")) {
		return job
	}
	job.Run, job.Report = NodeProject{}.WithArguments(job.Run, args), []string{"/" + path.Join(job.Dir, report)}
	return job
}

// takesArguments reports whether what follows a command reaches the one program that it runs.
func takesArguments(w *work) bool {
	if w = w.core(); w.call != nil {
		return true
	}
	isPackageScript := strings.Contains(w.calls()[0].origin, packageJSON+" "+w.script)
	if !isPackageScript || len(w.parts) != 1 {
		return false
	}
	return w.parts[0].core().call != nil
}

// reportOf gives a runner's report, and the arguments that have it written.
func reportOf(runner *call, job string) (report, args string) {
	if slices.ContainsFunc(runner.words, func(word string) bool { return strings.Contains(word, "report") }) {
		return "", "" // The project has chosen its reporters.
	}
	switch program(runner.words) {
	case "vitest":
		report = "node_modules/.cache/" + job + ".junit.xml"
		return report, "--reporter=default --reporter=junit --outputFile.junit=" + report
	case "pytest":
		report = ".pytest_cache/" + job + ".junit.xml"
		return report, "--junitxml=" + report
	case "phpunit":
		report = ".phpunit.cache/" + job + ".junit.xml"
		return report, "--log-junit " + report
	case "mvn", "mvnw":
		return "**/target/surefire-reports/TEST-*.xml", ""
	case "gradle", "gradlew":
		return "**/build/test-results/*/TEST-*.xml", ""
	}
	return "", ""
}

// IsIgnored goes by the .gitignore files of the root and of dir.
func (t Tree) IsIgnored(dir, file string) bool {
	own := pattern.CompileFile([]byte(t.text(path.Join(dir, ".gitignore"))))
	return own.Matches(file) || pattern.CompileFile([]byte(t.text(".gitignore"))).Matches(path.Join(dir, file))
}

// NeutralPaths lists what the tree has for forges and editors alone, and that no job is seen to use.
func NeutralPaths(t Tree, jobs []Job) (paths []string) {
	const known = `.github/ .gitlab/ .gitlab-ci.yml .circleci/ .changeset/ .vscode/ .idea/ .zed/ .devcontainer/
		CODEOWNERS renovate.json renovate.json5 codecov.yml .codecov.yml`
	var commands strings.Builder
	for _, job := range jobs {
		commands.WriteString(job.Run + " " + job.Dir + "\n")
		for _, c := range t.workOf(job).calls() {
			commands.WriteString(c.origin + " " + strings.Join(c.words, " ") + "\n")
		}
	}
	for name := range strings.FieldsSeq(known) {
		if len(t.below(name)) > 0 && !strings.Contains(commands.String(), strings.TrimSuffix(name, "/")) {
			paths = append(paths, "/"+name)
		}
	}
	return paths
}
