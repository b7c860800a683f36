# The style of lines written since the release. `make lint` applies it to those alone.
version: "2"

run:
  allow-parallel-runners: true
  relative-path-mode: gomod

linters:
  default: none
  enable: [gocritic, lll]
  settings:
    lll:
      line-length: 120
    gocritic:
      disable-all: true
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          failOn: dsl,import
          # The linter's cache does not notice a change to this file: run `golangci-lint cache clean` after one.
          rules: ${base-path}/e2e/lint/rules.go

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
