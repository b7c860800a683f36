package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

var peerPackages = []string{"lefthook@2.3.3", "turbo@2.11.14", "@j178/prek@0.5.3"}

// peer returns a peer's native binary. The one that npm puts on PATH is a
// script, which would add the start of Node.js to the peer's time.
func (l *lab) peer(pattern string) (path string) {
	dir := l.fixture("peers", strings.Join(peerPackages, " "), func(dir string) {
		install := []string{"npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"}
		l.exec(dir, os.Environ(), nil, append(install, peerPackages...)...)
	})
	l.do(func() error {
		found, _ := filepath.Glob(filepath.Join(dir, "node_modules", pattern))
		if len(found) == 0 {
			return fmt.Errorf("npm installed no %s for this platform", pattern)
		}
		path = found[0]
		return nil
	})
	return path
}

// peerConfigs gives each peer the same jobs that do nothing.
func peerConfigs(jobs []string) map[string]string {
	var scripts, tasks []string
	lefthook, prek := "pre-commit:\n  parallel: true\n  commands:\n", "repos:\n  - repo: local\n    hooks:\n"
	for _, job := range jobs {
		scripts, tasks = append(scripts, fmt.Sprintf(`%q: "true"`, job)), append(tasks, fmt.Sprintf("%q: {}", job))
		lefthook += fmt.Sprintf("    %s: {run: 'true'}\n", job)
		prek += fmt.Sprintf("      - {id: %s, name: %[1]s, entry: 'true', language: system, pass_filenames: false, always_run: true, priority: 0}\n", job)
	}
	return map[string]string{
		"package.json":      `{"name": "app", "packageManager": "npm@10.0.0", "scripts": {` + strings.Join(scripts, ", ") + "}}\n",
		"package-lock.json": `{"name": "app", "lockfileVersion": 3, "packages": {"": {"name": "app"}}}` + "\n",
		"turbo.json":        `{"tasks": {` + strings.Join(tasks, ", ") + "}}\n",
		".gitignore":        ".turbo/\n", "lefthook.yml": lefthook, ".pre-commit-config.yaml": prek,
	}
}

func (l *lab) turboHit(dir string, jobs int) command {
	argv := append([]string{l.peer("@turbo/*/bin/turbo"), "run", "--cache=local:rw"}, jobNames(jobs)...)
	l.exec(dir, l.env, nil, argv...)
	return command{dir: dir, argv: argv, verify: prints(fmt.Sprintf(" %d cached, %[1]d total", jobs), 1)}
}

func (l *lab) lefthook(dir string, jobs int) command {
	return command{
		dir: dir, argv: []string{l.peer("lefthook-*/bin/lefthook"), "run", "pre-commit", "--force", "--no-auto-install"},
		verify: prints("✓ job", jobs),
	}
}

func (l *lab) prek(dir string, jobs int) command {
	return command{dir: dir, argv: []string{l.peer("@j178/prek-*/prek"), "run"}, verify: prints("Passed", jobs)}
}
