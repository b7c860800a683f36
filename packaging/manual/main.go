// Command manual writes the man pages, the reference and the schema of discern.toml, from
// the definitions that the product itself runs on. Run it at the root of the source.
package main

import (
	"context"
	"encoding/json"
	"log"
	"maps"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/project/config"
)

const schemaFile = "discern.schema.json"

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: manual DOCS-DIR EXECUTABLE…")
	}
	if err := generate(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func generate(dir string, executables []string) error {
	m, err := readManual(context.Background(), executables)
	if err != nil {
		return err
	}
	schema, err := schemaJSON()
	if err != nil {
		return err
	}
	tools, err := mcpReference(context.Background(), filepath.Join(filepath.Dir(executables[0]), mcpExecutable))
	if err != nil {
		return err
	}
	code, files := newSource("."), m.manPages()
	maps.Copy(files, map[string]string{
		schemaFile:               schema,
		"reference/commands.md":  m.commandReference(),
		"reference/config.md":    configReference(config.Describe()),
		"reference/errors.md":    errorReference(code),
		"reference/json.md":      jsonReference(code),
		"reference/mcp.md":       tools,
		"reference/state.md":     stateReference(code),
		"reference/variables.md": variableReference(code),
	})
	if code.err != nil {
		return code.err
	}
	// The page of a command that is gone must go too.
	if err := os.RemoveAll(filepath.Join(dir, "man")); err != nil {
		return err
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func schemaJSON() (string, error) {
	encoded, err := json.MarshalIndent(config.Describe(), "", "  ")
	return string(encoded) + "\n", err
}
