package hosts

// A serverFormat is where a host lists its MCP servers.
type serverFormat struct{ path string }

var (
	claudeServer = serverFormat{path: ".mcp.json"}
	codexServer  = serverFormat{path: ".codex/config.toml"}
)
