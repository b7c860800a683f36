package hosts

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
)

// Codex edits its config too, and may put a table between two comments. So the
// server's table is found by its name, not by marks.
var codexServer = serverFormat{path: ".codex/config.toml", put: putTOMLServer, remove: removeTOMLServer, origin: originOfTOMLServer}

var serverKeys = []string{"mcp_servers", serverName}

type tomlServer struct {
	Command string   `toml:"command"`
	Args    []string `toml:"args"`
	Timeout *float64 `toml:"tool_timeout_sec"`
	// Variables are names, or tables that also say where a value comes from.
	Variables []any `toml:"env_vars"`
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

func putTOMLServer(timeout time.Duration, variables []string) edit {
	seconds := int64(timeout.Seconds())
	return func(source string) (string, *flaw) {
		server, f := readTOMLServer(source)
		if f != nil {
			return "", f
		}
		if server != nil {
			return server.update(source, seconds, variables), nil
		}
		const header = "[%s]\ncommand = \"git\"\nargs = [\"discern\", \"mcp\"]\ntool_timeout_sec = %d"
		table := fmt.Sprintf(header, strings.Join(serverKeys, "."), seconds)
		if len(variables) > 0 {
			table += "\nenv_vars = " + text.TOMLList(variables)
		}
		edited := appendSection(source, table)
		if _, f := readTOMLServer(edited); f != nil {
			return "", flawAt(source, strings.Index(source, serverKeys[0]), "no server can be added to this; write it as [mcp_servers.NAME] tables")
		}
		return edited, nil
	}
}

// update raises the timeout and adds the variables that are missing. It takes nothing away.
func (s *tomlServer) update(source string, seconds int64, variables []string) string {
	if !isOwnServer(s.Command, s.Args) || s.Timeout == nil {
		return source
	}
	set := func(key, literal string) {
		if changed, err := config.Set([]byte(source), literal, slices.Concat(serverKeys, []string{key})...); err == nil {
			source = string(changed)
		}
	}
	if *s.Timeout < float64(seconds) {
		set("tool_timeout_sec", decimal(seconds))
	}
	listed := s.variableNames()
	missing := slices.DeleteFunc(slices.Clone(variables), func(name string) bool { return slices.Contains(listed, name) })
	switch tables := tablesUnder(source, serverKeys); {
	case len(missing) == 0, len(listed) < len(s.Variables):
	case s.Variables != nil:
		set("env_vars", text.TOMLList(append(listed, missing...)))
	case len(tables) > 0 && tables[0].isTop:
		end := len(strings.TrimRight(source[:tables[0].end], "\r\n"))
		source = source[:end] + inLineEndsOf(source, "\nenv_vars = "+text.TOMLList(missing)) + source[end:]
	}
	return source
}

func (s *tomlServer) variableNames() (names []string) {
	for _, variable := range s.Variables {
		if name, isName := variable.(string); isName {
			names = append(names, name)
		}
	}
	return names
}

func originOfTOMLServer(source string, variables []string) origin {
	server, _ := readTOMLServer(source)
	switch {
	case server == nil || !isOwnServer(server.Command, server.Args):
		return written
	case server.Timeout == nil:
		return handWritten
	}
	tables, keys := tablesUnder(source, serverKeys), 3
	if server.Variables != nil {
		keys++
	}
	isUnknown := func(variable any) bool {
		name, _ := variable.(string)
		return !slices.Contains(variables, name)
	}
	if len(tables) != 1 || tables[0].keys != keys || math.Mod(*server.Timeout, day.Seconds()) != 0 || slices.ContainsFunc(server.Variables, isUnknown) {
		return edited
	}
	return written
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

// A span is a table's lines.
type span struct {
	start, end int
	keys       int
	// isTop says that it is the table asked for, and not one below it.
	isTop bool
}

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
			tables = append(tables, span{start: lineStart(source, int(last.Offset)), isTop: len(header) == len(keys)})
		}
		if inside && expression.Kind == unstable.KeyValue {
			tables[len(tables)-1].keys++
		}
		if inside {
			end := int(last.Offset + last.Length)
			rest, _, _ := strings.Cut(source[end:], "\n")
			tables[len(tables)-1].end = min(end+len(rest)+1, len(source))
		}
	}
	return tables
}
