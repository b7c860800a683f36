// Package detect knows the usual toolchains: how to tell that a project uses
// one, what affects its results, and which checks it offers.
package detect

import "slices"

// A Stack is a language with its tools.
type Stack struct {
	Name string
	// Markers are file names, any of which shows that the stack is in use.
	Markers []string
	// Variables change what the stack's tools do.
	Variables []string
	// Programs are the compilers and runtimes that PATH decides on.
	Programs []string
	// Installed are files, from a marker's folder, that record what is installed.
	Installed []string
	// Listings are globs, from a marker's folder or a program's prefix, whose
	// names alone record what is installed.
	Listings []string
	// UserFiles, from the home directory, choose a version or its settings.
	UserFiles []string
	Lockfiles []string

	jobs func(Files) []Job
}

// Stacks lists what can be detected. Make comes last, as a fallback.
func Stacks() []Stack {
	return []Stack{{
		Name: "go", Markers: []string{"go.mod"}, jobs: goJobs,
		Variables: []string{
			"GOFLAGS", "GOOS", "GOARCH", "GOAMD64", "GOARM64", "GOEXPERIMENT", "GODEBUG", "GOTOOLCHAIN", "GOWORK",
			"CGO_ENABLED", "CGO_CFLAGS", "CGO_LDFLAGS", "CC",
		},
		Programs:  []string{"go"},
		Installed: []string{"go.work"},
		UserFiles: []string{".config/go/env", "Library/Application Support/go/env"},
		Lockfiles: []string{"go.mod", "go.sum", "go.work", "go.work.sum"},
	}, {
		Name: "node", Markers: []string{"package.json"}, jobs: nodeJobs,
		Variables: []string{"NODE_OPTIONS", "NODE_ENV", "NODE_PATH"},
		Programs:  []string{"node", "bun"},
		Installed: []string{
			"node_modules/.package-lock.json", "node_modules/.pnpm/lock.yaml",
			"node_modules/.yarn-integrity", "node_modules/.yarn-state.yml",
		},
		Listings:  []string{"node_modules/.bun/*"},
		Lockfiles: []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"},
	}, {
		Name: "rust", Markers: []string{"Cargo.toml"}, jobs: cargoJobs,
		Variables: []string{"RUSTFLAGS", "RUSTDOCFLAGS", "RUSTUP_TOOLCHAIN", "CARGO_BUILD_TARGET", "CARGO_ENCODED_RUSTFLAGS"},
		Programs:  []string{"cargo", "rustc"},
		UserFiles: []string{".rustup/settings.toml", ".rustup/update-hashes/*", ".cargo/config.toml"},
		Lockfiles: []string{"Cargo.lock"},
	}, {
		Name: "python", Markers: []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini"}, jobs: pythonJobs,
		Variables: []string{"PYTEST_ADDOPTS", "PYTHONPATH", "PYTHONWARNINGS", "PYTHONOPTIMIZE", "PYENV_VERSION"},
		Programs:  []string{"python3", "python"},
		Listings:  []string{".venv/lib/python*/site-packages/*.dist-info", "lib/python*/site-packages/*.dist-info"},
		UserFiles: []string{".pyenv/version"},
		Lockfiles: []string{"uv.lock", "poetry.lock", "Pipfile.lock", "pdm.lock", "requirements.txt"},
	}, {
		Name: "make", Markers: makefiles, jobs: makeJobs,
		Variables: []string{"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"},
		Programs:  []string{"cc"},
	}}
}

// IsLockfile reports whether path is a lockfile at the root.
func IsLockfile(path string) bool { return slices.Contains(lockfiles, path) }

var lockfiles = func() []string {
	names := []string{"Gemfile.lock", "composer.lock", "flake.lock", "deno.lock", "mix.lock"}
	for _, stack := range Stacks() {
		names = append(names, stack.Lockfiles...)
	}
	return names
}()
