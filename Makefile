PREFIX  ?= $(HOME)/.local
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo "0.0.0-g$$(git rev-parse --short HEAD 2>/dev/null)"))

MODULE  := github.com/git-discern/git-discern
TOOLS   := $(notdir $(wildcard cmd/git-discern*))
GOBUILD  = CGO_ENABLED=0 go build -trimpath -buildvcs=false -tags urfave_cli_no_docs \
           -ldflags '-s -w -X $(MODULE)/internal/engine.version=$(VERSION)'

.PHONY: build install demo test lint clean

build:
	@$(GOBUILD) -o bin/ $(addprefix ./cmd/,$(TOOLS))

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 $(addprefix bin/,$(TOOLS)) '$(DESTDIR)$(PREFIX)/bin'

demo: build
	@examples/demo/run

test:
	go test -count=1 work

lint: .cache/bin/golangci-lint
	.cache/bin/golangci-lint run ./... ./e2e/...

# The linter and the packager are pinned in a module of their own.
.cache/bin/golangci-lint: tools/go.mod
	cd tools && GOWORK=off go build -o ../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

clean:
	rm -rf bin dist .cache
