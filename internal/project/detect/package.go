package detect

import (
	"bytes"
	"encoding/json"
	"strings"
)

// A packageManifest is a package.json.
type packageManifest struct {
	Scripts         packageScripts             `json:"scripts"`
	PackageManager  string                     `json:"packageManager"`
	Workspaces      json.RawMessage            `json:"workspaces"`
	Dependencies    map[string]json.RawMessage `json:"dependencies"`
	DevDependencies map[string]json.RawMessage `json:"devDependencies"`
}

func readPackage(files Files, name string) (manifest packageManifest, err error) {
	content, _ := files(name)
	err = json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &manifest)
	return manifest, err
}

var nodeLockfiles = map[string][]string{
	"pnpm": {"pnpm-lock.yaml"}, "yarn": {"yarn.lock"}, "bun": {"bun.lock", "bun.lockb"}, "npm": {"package-lock.json", "npm-shrinkwrap.json"},
}

// manager is the one that the manifest names, or else the one whose lockfile is there.
func (m packageManifest) manager(files Files) string {
	if name, _, _ := strings.Cut(m.PackageManager, "@"); nodeLockfiles[name] != nil {
		return name
	}
	for _, name := range []string{"pnpm", "yarn", "bun", "npm"} {
		if files.has(nodeLockfiles[name]...) {
			return name
		}
	}
	if files.has("pnpm-workspace.yaml") {
		return "pnpm"
	}
	return "npm"
}

func (m packageManifest) isWorkspace(files Files) bool {
	return m.Workspaces != nil || files.mention("packages", "pnpm-workspace.yaml")
}

func (m packageManifest) hasDependencies(files Files) bool {
	return len(m.Dependencies)+len(m.DevDependencies) > 0 || m.isWorkspace(files)
}
