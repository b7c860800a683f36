package main

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/git-discern/git-discern/internal/base/proc"
)

const mcpExecutable = "git-discern-mcp"

// mcpReference asks the server for its tools, as an agent host would.
func mcpReference(ctx context.Context, executable string) (string, error) {
	tools, err := listTools(ctx, executable)
	if err != nil {
		return "", err
	}
	var p page
	p.begin("MCP tools", "`git discern mcp` serves these. Their `structuredContent` is the command's [JSON](json.md).")
	for _, tool := range tools {
		var input jsonschema.Schema
		encoded, err := json.Marshal(tool.InputSchema)
		if err == nil {
			err = json.Unmarshal(encoded, &input)
		}
		if err != nil {
			return "", err
		}
		var arguments []definition
		for _, name := range slices.Sorted(maps.Keys(input.Properties)) {
			arguments = append(arguments, definition{name, input.Properties[name].Description})
		}
		p.heading(tool.Name)
		p.paragraph(markdownProse(tool.Description) + " " + describeHints(tool.Annotations))
		p.definitions("Argument", arguments)
	}
	return p.String(), nil
}

func describeHints(hints *mcp.ToolAnnotations) string {
	switch {
	case hints.ReadOnlyHint:
		return "It is marked read-only."
	case *hints.DestructiveHint:
		return "It is marked destructive."
	}
	return "It only adds."
}

func listTools(ctx context.Context, executable string) ([]*mcp.Tool, error) {
	serverIn, clientOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	clientIn, serverOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// The server ends when the session closes its input. If it fails, the session does.
	go func() {
		defer serverOut.Close()
		server := proc.Command{Path: executable, Env: os.Environ(), Stdin: serverIn, Stdout: serverOut}
		_ = proc.Run(ctx, server)
	}()
	client := mcp.NewClient(&mcp.Implementation{Name: "manual"}, nil)
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	listed, err := session.ListTools(ctx, nil)
	if err != nil {
		return nil, err
	}
	return listed.Tools, nil
}
