package hosts

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A serverFormat is how a host lists its MCP servers.
type serverFormat struct {
	path string
	// put takes the variables that the jobs need, for a host that holds them back.
	put    func(timeout time.Duration, variables []string) edit
	remove edit
	origin func(source string, variables []string) origin
}

const serverName = "discern"

// isOwnServer leaves alone a server of the same name that someone else set up.
func isOwnServer(command string, args []string) bool {
	return command == "git" && slices.Equal(args, []string{"discern", "mcp"})
}

var claudeServer = serverFormat{
	path: ".mcp.json",
	put: func(timeout time.Duration, _ []string) edit {
		return editJSON(func(source string, root *jsonValue) (string, *flaw) {
			if root.get("mcpServers").get(serverName) != nil {
				return ownJSONServer(root).get("timeout").raise(source, timeout.Milliseconds()), nil
			}
			const entry = "%s: {\n\t\"command\": \"git\",\n\t\"args\": [\"discern\", \"mcp\"],\n\t\"timeout\": %d\n}"
			return addJSON(source, root, fmt.Sprintf(entry, text.Quote(serverName), timeout.Milliseconds()), jsonStep{"mcpServers", jsonObject})
		})
	},
	remove: removeJSON(ownJSONServer),
	origin: func(source string, _ []string) origin {
		const keys = 3
		root, _ := parseJSON(source)
		return originOfJSON(ownJSONServer(root), keys, float64(day.Milliseconds()))
	},
}

func ownJSONServer(root *jsonValue) *jsonValue {
	server := root.get("mcpServers").get(serverName)
	var args []string
	for _, arg := range server.get("args").items() {
		args = append(args, arg.text())
	}
	if !isOwnServer(server.get("command").text(), args) {
		return nil
	}
	return server
}

// The timeouts come in whole hours and days, so that most edits of the config
// change no host file. Claude Code counts milliseconds in 31 bits.
const (
	day            = 24 * time.Hour
	longestTimeout = 24 * day
)

// serverTimeout outlasts every job running to its limit, one after another.
func serverTimeout(c *config.Config) time.Duration {
	var gate time.Duration
	for _, job := range c.Jobs {
		gate += min(job.Timeout, longestTimeout)
	}
	return min(gate.Truncate(day)+day, longestTimeout)
}

// hookTimeout outlasts gate.timeout, which each command of `worktree ensure` has.
func hookTimeout(c *config.Config) time.Duration {
	return min(c.Gate.Timeout, longestTimeout).Truncate(time.Hour) + time.Hour
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }
