// Command git-discern-mcp serves the suite's commands to agents over MCP.
package main

import (
	"context"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/cli"
)

const instructions = "Each tool runs the `git discern` command of its name in the worktree at `path`. " +
	"Call discern_status to learn what to do next. Work is finished when it is committed and discern_done has recorded a receipt. " +
	"A failure's next_action says how to go on."

func main() {
	cli.Main("mcp", cli.Command{
		Verb: "mcp", Summary: "Serve the commands to agents over MCP", PrintsValue: true,
		Description: "Speak the Model Context Protocol on stdin and stdout, until stdin closes. " +
			"Each tool takes an absolute path, so one server acts on any worktree. Cancelling a call ends its jobs.\n" +
			"An agent host starts this command; `git discern setup` tells it to.",
		Run: serve,
	})
}

// A service answers a server's calls with tools that do not outlive it, even
// when its host kills it.
type service struct {
	server     *mcp.Server
	supervisor proc.Supervisor
	// schemas has the arguments of each verb that is a tool.
	schemas map[string]*jsonschema.Schema
}

func serve(ctx context.Context, _ cli.Call) (cli.Reply, error) {
	server := mcp.NewServer(&mcp.Implementation{Name: "discern", Version: suite.Version()}, &mcp.ServerOptions{Instructions: instructions})
	// The SDK waits for the calls under way when ctx ends, but does not cancel them.
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(call context.Context, method string, request mcp.Request) (mcp.Result, error) {
			call, cancel := context.WithCancel(call)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			return next(call, method, request)
		}
	})
	s := &service{server: server}
	defer s.supervisor.Close()
	s.addTools()
	if err := server.Run(ctx, &mcp.StdioTransport{}); err != nil {
		return cli.Reply{}, result.Fail(result.IOError, "the MCP connection failed: %v", err).
			Next("Start this command from an MCP client, which sends one JSON-RPC message a line.")
	}
	return cli.Reply{Result: result.Result{Message: "The client closed the connection."}, Bare: true}, nil
}
