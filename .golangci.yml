version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - gosec
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        one-way-to-start-a-process:
          files: ["!**/internal/base/proc/**", "!**/e2e/**", "!$test"]
          deny:
            - pkg: os/exec
              desc: use internal/base/proc
    errcheck:
      # Nothing can be done, and nothing is lost, when these fail.
      exclude-functions:
        - (*github.com/git-discern/git-discern/pkg/lock.Lock).Release
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print.*|os\.(Exit|Chdir|Setenv|Unsetenv|Stdout|Stderr))$
          msg: only cli and cmd print, exit, or change the process
    gosec:
      # These flag what the product is for: running the project's commands, and
      # reading and writing paths, under the user's umask, that the user names.
      excludes: [G204, G301, G302, G304, G306, G404, G702, G703]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: ^(cmd|e2e|internal/cli)/|_test\.go$
        linters: [forbidigo]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/git-discern/git-discern]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
