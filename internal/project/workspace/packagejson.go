package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tailscale/hujson"
)

// A PackageJSON is what is read of a package.json.
type PackageJSON struct {
	Name           string      `json:"name"`
	Version        string      `json:"version"`
	PackageManager string      `json:"packageManager"`
	Scripts        nodeScripts `json:"scripts"`
	Workspaces     nodeGlobs   `json:"workspaces"`

	Dependencies         map[string]string `json:"dependencies"`
	DevDependencies      map[string]string `json:"devDependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
	PeerDependencies     map[string]string `json:"peerDependencies"`
}

// DecodePackageJSON takes comments and trailing commas, as bun does. After a
// *json.UnmarshalTypeError the other fields are filled all the same.
func DecodePackageJSON(content []byte, into *PackageJSON) error {
	// Standardize writes over what it is given.
	standard, err := hujson.Standardize(bytes.Clone(bytes.TrimPrefix(content, []byte("\ufeff"))))
	if err != nil {
		return err
	}
	return json.Unmarshal(standard, into)
}

// nodeScripts takes a value that is no text, such as a list of comments, for an empty script.
type nodeScripts map[string]string

func (s *nodeScripts) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*map[string]string)(s))
	if _, isOfType := errors.AsType[*json.UnmarshalTypeError](err); isOfType {
		return nil
	}
	return err
}

// nodeGlobs is a list, or for yarn and bun an object that holds one.
type nodeGlobs []string

func (g *nodeGlobs) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*[]string)(g))
	}
	var object struct{ Packages []string }
	err := json.Unmarshal(data, &object)
	*g = object.Packages
	return err
}

// IsScript is false for an empty script, and for the test script that `npm init` writes.
func IsScript(script string) bool {
	return script != "" && !strings.Contains(script, "no test specified")
}

// Scripts returns those of the package in each of the folders.
func (f Files) Scripts(dirs []string) (map[string]map[string]string, error) {
	manifests, err := decodeAll(f, dirs, "package.json", DecodePackageJSON)
	scripts := map[string]map[string]string{}
	for dir, manifest := range manifests {
		scripts[dir] = manifest.Scripts
	}
	return scripts, err
}
