// Package detect knows the usual toolchains: how to tell that a project uses
// one, what affects its results, and which checks it offers.
package detect

import (
	"slices"
	"strings"
	"sync"
)

// A Stack is a language with its tools.
type Stack struct {
	Name string
	// Markers are file names, any of which shows that the stack is in use. They
	// are its manifests too.
	Markers   []string
	Lockfiles []string
	// Variables change what the stack's tools do.
	Variables []string
	// Runtimes are the compilers and interpreters that PATH decides on.
	Runtimes []string
	// Tools are other programs that work on this stack alone.
	Tools []string
	// VersionFiles choose the runtime's version, from a folder and those above it.
	VersionFiles []string
	// SettingFiles change what the tools do, from a folder above the worktree too.
	SettingFiles []string
	// UserFiles do so from the home directory.
	UserFiles []string
	// Pointers is a regular expression, whose groups are the folders that a manifest points at.
	Pointers string
}

// The names of the stacks.
const (
	Go     = "go"
	Node   = "node"
	Rust   = "rust"
	Python = "python"
	Ruby   = "ruby"
	JVM    = "jvm"
	PHP    = "php"
	Dotnet = "dotnet"
	Make   = "make"
)

// Stacks lists what can be detected.
func Stacks() []Stack { return stacks() }

var stacks = sync.OnceValue(func() []Stack {
	words := strings.Fields
	return []Stack{{
		Name: Go, Markers: words("go.mod"),
		Lockfiles: words("go.mod go.sum go.work go.work.sum"),
		Variables: words(`GOFLAGS GOOS GOARCH GOAMD64 GOARM64 GOEXPERIMENT GODEBUG GOTOOLCHAIN GOWORK GOENV GOENV_VERSION
			CGO_ENABLED CGO_CFLAGS CGO_LDFLAGS CC`),
		Runtimes: words("go"), Tools: words("gofmt goimports gofumpt golangci-lint staticcheck govulncheck gotestsum gosec revive"),
		VersionFiles: words(".go-version"),
		SettingFiles: words("go.work"),
		Pointers:     `(?m)(?:=>|^\s*(?:use)?)\s*(?:"([./][^"]*)"|(\.\.?(?:/\S*)?|/[^/\s]\S*)(?:\s|$))`,
	}, {
		Name: Node, Markers: words("package.json"),
		Lockfiles: words("package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock bun.lockb"),
		Variables: words("NODE_OPTIONS NODE_ENV NODE_PATH NODENV_VERSION"),
		Runtimes:  words("node bun"), Tools: words("npm npx pnpm pnpx yarn bunx corepack"),
		VersionFiles: words(".nvmrc .node-version"),
		Pointers:     `"(?:file|link|portal):([^"]+)"|["'](\.\./[^"'\s*]+)["']`,
	}, {
		Name: Rust, Markers: words("Cargo.toml"),
		Lockfiles: words("Cargo.lock"),
		Variables: words("RUSTFLAGS RUSTDOCFLAGS RUSTUP_TOOLCHAIN CARGO_BUILD_TARGET CARGO_ENCODED_RUSTFLAGS"),
		Runtimes:  words("cargo rustc"), Tools: words("rustfmt rustdoc rustup cargo-*"),
		VersionFiles: words("rust-toolchain rust-toolchain.toml"),
		SettingFiles: words(".cargo/config.toml"), UserFiles: words(".cargo/config.toml"),
		Pointers: `\bpath\s*=\s*["']([^"']+)["']`,
	}, {
		Name: Python, Markers: words("pyproject.toml setup.py setup.cfg requirements.txt pytest.ini"),
		Lockfiles: words("uv.lock poetry.lock Pipfile.lock pdm.lock requirements*.txt"),
		Variables: words("PYTEST_ADDOPTS PYTHONPATH PYTHONWARNINGS PYTHONOPTIMIZE PYTHONNOUSERSITE PYENV_VERSION"),
		Runtimes:  words("python3 python"), Tools: words("python3.* pip pip3 pytest mypy ruff black flake8 pylint tox uv uvx poetry pdm pipenv hatch"),
		VersionFiles: words(".python-version"),
		Pointers:     `(?m)\bpath\s*=\s*["']([^"']+)["']|\bfile:(?://)?([^\s"'#\[]+)|^(?:-e\s+|--editable[\s=]+)?((?:\.\.)?/[^\s\[]+)`,
	}, {
		Name: Ruby, Markers: words("Gemfile"),
		Lockfiles: words("Gemfile.lock"),
		Variables: words("RUBYOPT RUBYLIB RBENV_VERSION BUNDLE_GEMFILE"),
		Runtimes:  words("ruby"), Tools: words("bundle rake rspec rubocop"),
		VersionFiles: words(".ruby-version"),
		Pointers:     `\bpath(?::|\s*=>)\s*["']([^"']+)["']`,
	}, {
		Name: JVM, Markers: append(words("pom.xml"), gradleFiles...),
		Lockfiles: words("gradle.lockfile"),
		Variables: words("JAVA_HOME JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS MAVEN_OPTS MAVEN_ARGS GRADLE_OPTS"),
		Runtimes:  words("java"), Tools: words("javac mvn gradle"),
		VersionFiles: words(".java-version .sdkmanrc"),
		UserFiles:    words(".m2/settings.xml .gradle/gradle.properties"),
	}, {
		Name: PHP, Markers: words(composerJSON),
		Lockfiles: words("composer.lock"),
		Variables: words("PHPRC PHP_INI_SCAN_DIR XDEBUG_MODE"),
		Runtimes:  words("php"), Tools: words("composer phpunit pest phpstan psalm"),
		VersionFiles: words(".php-version"),
	}, {
		Name: Make, Markers: makefiles,
		Variables: words("CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS"),
		Runtimes:  words("cc"),
	}}
})

// Owns reports whether a program of that name works on this stack alone.
func (s Stack) Owns(program string) bool {
	return s.Name != Make && (slices.Contains(s.Runtimes, program) || matchesAny(s.Tools, program))
}

// HasLockfile reports whether a file of that name pins the stack's dependencies.
func (s Stack) HasLockfile(name string) bool { return matchesAny(s.Lockfiles, name) }

// matchesAny takes names with at most one "*". It is called for every file of a tree.
func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		before, after, isGlob := strings.Cut(glob, "*")
		return glob == name || isGlob && strings.HasPrefix(name, before) && strings.HasSuffix(name[len(before):], after)
	})
}

// IsLockfile reports whether a file of that name pins dependencies, of any kind.
func IsLockfile(name string) bool {
	return strings.HasSuffix(name, ".lock") || slices.ContainsFunc(Stacks(), func(s Stack) bool { return s.HasLockfile(name) })
}
