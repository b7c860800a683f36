PREFIX  ?= $(HOME)/.local
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo "0.0.0-g$$(git rev-parse --short HEAD 2>/dev/null)"))
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# Where the Homebrew formula will find the tarballs.
REPOSITORY  ?= https://github.com/git-discern/git-discern
RELEASE_URL ?= $(REPOSITORY)/releases/download/v$(VERSION)

MODULE  := github.com/git-discern/git-discern
TOOLS   := $(notdir $(wildcard cmd/git-discern*))
# Where `make build` puts the tools. Tests also set BUILDFLAGS, to -cover or -race.
BIN     := bin
CGO     := 0
GOBUILD  = CGO_ENABLED=$(CGO) go build -trimpath -buildvcs=false -tags urfave_cli_no_docs $(BUILDFLAGS) \
           -ldflags '-s -w -X $(MODULE)/internal/base/suite.version=$(VERSION)'

.PHONY: build install uninstall packages docs picture demo test test-all fuzz cover bench lint clean

build:
	@$(GOBUILD) -o '$(BIN)/' $(addprefix ./cmd/,$(TOOLS))

install: build
	@packaging/layout '$(BIN)' $(TOOLS) | packaging/place install '$(DESTDIR)$(PREFIX)'
	@echo 'Installed git discern $(VERSION) in $(DESTDIR)$(PREFIX)/bin'

uninstall:
	@packaging/layout '$(BIN)' $(TOOLS) | packaging/place remove '$(DESTDIR)$(PREFIX)'

packages: .cache/bin/nfpm
	@rm -rf dist .cache/release && mkdir dist
	@set -e; for platform in $(PLATFORMS); do \
		echo "Packing $(VERSION) for $$platform"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(GOBUILD) -o .cache/release/$$platform/ $(addprefix ./cmd/,$(TOOLS)); \
		NFPM=$< packaging/release '$(VERSION)' $$platform .cache/release/$$platform dist $(TOOLS); \
	done
	@packaging/npm/pack '$(VERSION)' .cache/release dist/npm $(PLATFORMS)
	@packaging/formula '$(VERSION)' '$(RELEASE_URL)' dist $(PLATFORMS) >dist/git-discern.rb
	@cd dist && export LC_ALL=C && $$(command -v sha256sum || echo shasum -a 256) git-discern* npm/* >SHA256SUMS

# The man pages, docs/reference and the schema, from the tools' own definitions.
docs: build
	@go run ./packaging/manual docs $(addprefix bin/,$(TOOLS))

# The README's picture, from a real run in tmux.
picture: build
	@mkdir -p .cache && packaging/picture/run >.cache/run.svg && mv .cache/run.svg docs/run.svg

demo: build
	@examples/demo/run

# The tests of the built tools run from their own folder, where go test shows what they skip.
test:
	go test ./...
	cd e2e && go test ./bench && E2E_SUITE=quick go test -count=1 -timeout 20m

# Adds packages, upgrades, real outside tools and kills. `make test test-all` runs each test once.
test-all: test
	cd e2e && E2E_SUITE=slow E2E_PACKAGES=1 go test -count=1 -timeout 90m

# Every test but those of the packages, counting the statements that they reach in process and in the built tools.
cover:
	@.ci/cover

# Go fuzzes one function at a time. For longer: make fuzz FUZZTIME=1m
FUZZTIME ?= 3s
fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' cmd internal pkg | while IFS=': ' read -r file _ name; do \
		echo "$$name"; go test "./$${file%/*}" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit; \
	done

# For example: make bench BENCH='-rows receipt -runs 11'
bench: build
	@go build -o .cache/bin/bench ./e2e/bench
	@.cache/bin/bench $(BENCH)

# Lines written since this commit are held to a stricter style.
RELEASED := eb408e15185a393723f49c9a5f59c90fed7b1bc4
lint: .cache/bin/golangci-lint
	@! grep -rnE '^(<{7}|>{7}) ' README.md docs examples
	.cache/bin/golangci-lint run ./... ./e2e/...
	@if git cat-file -e $(RELEASED) 2>/dev/null; then \
		.cache/bin/golangci-lint run --config .ci/new-lines.yml --new-from-rev $(RELEASED) ./... ./e2e/...; \
	else echo 'This copy lacks the history that tells which lines are new, so their style is not checked.'; fi

# The linter and the packager are pinned in a module of their own.
.cache/bin/golangci-lint: tools/go.mod
	cd tools && GOWORK=off go build -o ../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

.cache/bin/nfpm: tools/go.mod
	cd tools && GOWORK=off go build -o ../$@ github.com/goreleaser/nfpm/v2/cmd/nfpm

# The tests of sharing start this server. Its many dependencies stay apart from the linter's.
.cache/bin/bazel-remote: tools/bazel-remote/go.mod
	cd tools/bazel-remote && GOWORK=off go build -o ../../$@ github.com/buchgr/bazel-remote/v2

clean:
	rm -rf bin dist .cache
