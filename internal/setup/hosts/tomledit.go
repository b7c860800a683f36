package hosts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/git-discern/git-discern/internal/project/config"
)

// Codex edits its config too, and may put a table between two comments. So the
// server's table is found by its name, not by marks.
var codexServer = serverFormat{path: ".codex/config.toml", put: putTOMLServer, remove: removeTOMLServer}

var serverKeys = []string{"mcp_servers", serverName}

type tomlServer struct {
	Command string   `toml:"command"`
	Args    []string `toml:"args"`
	Timeout *float64 `toml:"tool_timeout_sec"`
}

// readTOMLServer returns nil if the file has no server of the name.
func readTOMLServer(source string) (*tomlServer, *flaw) {
	var file struct {
		Servers struct {
			Discern *tomlServer `toml:"discern"`
		} `toml:"mcp_servers"`
	}
	// Decoding into a struct skips what it does not know, mistakes included.
	err := toml.Unmarshal([]byte(source), new(any))
	if err == nil {
		err = toml.Unmarshal([]byte(source), &file)
	}
	if err == nil {
		return file.Servers.Discern, nil
	}
	f := &flaw{line: 1, column: 1, problem: "this is not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		f.line, f.column = located.Position()
	}
	return nil, f
}

func putTOMLServer(timeout time.Duration) edit {
	seconds := int64(timeout.Seconds())
	return func(source string) (string, *flaw) {
		server, f := readTOMLServer(source)
		if f != nil {
			return "", f
		}
		if server != nil {
			if isOwnServer(server.Command, server.Args) && server.Timeout != nil && *server.Timeout < float64(seconds) {
				if raised, err := config.Set([]byte(source), decimal(seconds), append(serverKeys, "tool_timeout_sec")...); err == nil {
					return string(raised), nil
				}
			}
			return source, nil
		}
		const table = "[%s]\ncommand = \"git\"\nargs = [\"discern\", \"mcp\"]\ntool_timeout_sec = %d"
		edited := appendSection(source, fmt.Sprintf(table, strings.Join(serverKeys, "."), seconds))
		if _, f := readTOMLServer(edited); f != nil {
			return "", flawAt(source, strings.Index(source, serverKeys[0]), "no server can be added to this; write it as [mcp_servers.NAME] tables")
		}
		return edited, nil
	}
}

// removeTOMLServer cuts the server's table and those below it. Comments after
// a table's last key belong to what follows, and stay.
func removeTOMLServer(source string) (string, *flaw) {
	server, f := readTOMLServer(source)
	if server == nil || !isOwnServer(server.Command, server.Args) {
		return source, f
	}
	for _, table := range slices.Backward(tablesUnder(source, serverKeys)) {
		source = cutSection(source, table.start, table.end)
	}
	return source, nil
}

type span struct{ start, end int }

// tablesUnder returns the whole lines of each table whose header begins with keys.
func tablesUnder(source string, keys []string) (tables []span) {
	var parser unstable.Parser
	parser.Reset([]byte(source))
	for inside := false; parser.NextExpression(); {
		expression := parser.Expression()
		var header []string
		var last unstable.Range
		for key := expression.Key(); key.Next(); {
			header, last = append(header, string(key.Node().Data)), key.Node().Raw
		}
		if expression.Kind == unstable.KeyValue {
			last = expression.Raw
		} else if inside = len(header) >= len(keys) && slices.Equal(header[:len(keys)], keys); inside {
			tables = append(tables, span{start: lineStart(source, int(last.Offset))})
		}
		if inside {
			end := int(last.Offset + last.Length)
			rest, _, _ := strings.Cut(source[end:], "\n")
			tables[len(tables)-1].end = min(end+len(rest)+1, len(source))
		}
	}
	return tables
}
