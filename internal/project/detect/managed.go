package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

var gradleFiles = strings.Fields("build.gradle build.gradle.kts settings.gradle settings.gradle.kts")

// jvmJobs prefers the project's wrapper, which pins the version of its build tool.
func jvmJobs(t Tree, _ []Job) []Job {
	launcher := func(wrapper, installed string) string {
		if t.has(wrapper) {
			return "./" + wrapper
		}
		return installed
	}
	switch {
	case t.has("pom.xml"):
		return []Job{{Name: "test", Stage: Test, Run: launcher("mvnw", "mvn") + " -B verify"}}
	case t.has(gradleFiles...):
		return []Job{{Name: "test", Stage: Test, Run: launcher("gradlew", "gradle") + " --no-daemon check"}}
	}
	return nil
}

func rubyJobs(t Tree, _ []Job) (jobs []Job) {
	if !t.has("Gemfile") {
		return nil
	}
	add := func(name, stage, run string) { jobs = append(jobs, Job{Name: name, Stage: stage, Run: run}) }
	manifests := slices.DeleteFunc(slices.Clone(t.Paths()), func(name string) bool { return path.Ext(name) != ".gemspec" })
	installs := func(gem string) bool { return t.mention(gem, append(manifests, "Gemfile", "Gemfile.lock")...) }
	if t.has(".standard.yml") && installs("standard") {
		add("lint", Check, "bundle exec standardrb")
	} else if t.has(".rubocop.yml") && installs("rubocop") {
		add("lint", Check, "bundle exec rubocop")
	}
	switch {
	case t.has(".rspec", "spec/spec_helper.rb"):
		add("test", Test, "bundle exec rspec")
	case t.has("bin/rails") && len(t.below("test/")) > 0:
		add("test", Test, "bin/rails test")
	case t.mention("TestTask", "Rakefile"), t.mention(":test", "Rakefile"), t.mention("task test:", "Rakefile"):
		add("test", Test, "bundle exec rake test")
	case t.mention(":spec", "Rakefile") && len(t.below("spec/")) > 0:
		add("test", Test, "bundle exec rake spec")
	}
	return jobs
}

// phpTools are run where the project has their config and installs them.
var phpTools = []struct{ name, stage, run, library, configs string }{
	{"format", Check, "php-cs-fixer fix --dry-run --diff", "php-cs-fixer", ".php-cs-fixer.php .php-cs-fixer.dist.php"},
	{"pint", Check, "pint --test", "laravel/pint", composerJSON},
	{"phpcs", Check, "phpcs", "php_codesniffer", "phpcs.xml phpcs.xml.dist .phpcs.xml .phpcs.xml.dist"},
	{"phpstan", Check, "phpstan analyse", "stan", "phpstan.neon phpstan.neon.dist phpstan.dist.neon"},
	{"psalm", Check, "psalm", "psalm", "psalm.xml psalm.xml.dist"},
	{"test", Test, "pest", "pestphp/pest", "tests/Pest.php"},
	{"test", Test, "phpunit", "", "phpunit.xml phpunit.xml.dist phpunit.dist.xml"},
}

func phpJobs(t Tree, _ []Job) (jobs []Job) {
	if !t.has(composerJSON) {
		return nil
	}
	scripts := t.composerScripts(".")
	for _, name := range strings.Fields("lint cs-check cs analyse analyze phpstan psalm test tests") {
		job := Job{Name: name, Stage: Check, Run: "composer run " + name, origin: byName}
		if isTestName(name) {
			job.Stage = Test
		}
		if scripts[name] != nil && whyUnfit(t.workOf(job)) == "" {
			jobs = append(jobs, job)
		}
	}
	for _, tool := range phpTools {
		if t.has(strings.Fields(tool.configs)...) && t.mention(tool.library, composerJSON) {
			jobs = Join(jobs, []Job{{Name: tool.name, Stage: tool.stage, Run: "vendor/bin/" + tool.run}}, "tool")
			if tool.stage == Test {
				break
			}
		}
	}
	return jobs
}

func isDotnetProject(name string) bool { return isAmong(path.Ext(name), ".csproj .fsproj .vbproj") }

func isDotnetSolution(name string) bool { return isAmong(path.Ext(name), ".sln .slnx") }

// dotnetJobs builds once: `dotnet test` builds only what the tests use, so it is told to use the build.
func dotnetJobs(t Tree, _ []Job) []Job {
	var solutions, projects []string
	hasTests := false
	for _, name := range t.Paths() {
		isAtRoot := !strings.Contains(name, "/")
		if isDotnetSolution(name) && isAtRoot {
			solutions = append(solutions, name)
		}
		if !isDotnetProject(name) {
			continue
		}
		if isAtRoot {
			projects = append(projects, name)
		}
		source := strings.ToLower(t.text(name))
		isUsed := func(library string) bool { return strings.Contains(source, library) }
		hasTests = hasTests || slices.ContainsFunc(strings.Fields("test.sdk xunit nunit mstest tunit"), isUsed)
	}
	entries := slices.Concat(solutions, projects)
	if entries == nil {
		return nil
	}
	entry := ""
	if len(entries) > 1 {
		entry = " " + text.ShellQuote(entries[0])
	}
	jobs := []Job{{Name: "build", Stage: Build, Run: "dotnet build" + entry}}
	if hasTests {
		jobs = append(jobs, Job{Name: "test", Stage: Test, Run: "dotnet test" + entry + " --no-build"})
	}
	return jobs
}
