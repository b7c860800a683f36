package main

import (
	"context"
	"regexp"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
)

// addTools offers neither --allow-looser nor --base, since each can let a
// loosened standard pass, and that is for the project's owner to decide.
func (s *service) addTools() {
	s.schemas = map[string]*jsonschema.Schema{}
	// A hint that is left out counts as true. The world is closed: a caller can
	// reach only the repository, and the commands that its config names.
	hints := func(readOnly, destructive bool) mcp.ToolAnnotations {
		return mcp.ToolAnnotations{ReadOnlyHint: readOnly, DestructiveHint: &destructive, OpenWorldHint: new(false)}
	}
	// Whatever runs jobs may run a fixer or a generator, which overwrites files.
	reads, adds, overwrites := hints(true, false), hints(false, false), hints(false, true)

	add[statusInput](s, "status", reads, "It runs no job.")
	add[startInput](s, "start", adds, "Do the task in data.path, and give that path to the other tools.")
	add[prepareInput](s, "prepare", overwrites, "Use it while editing. It records no receipt.")
	add[doneInput](s, "test", overwrites, "What passes here does not run again under discern_done.")
	add[doneInput](s, "done", overwrites, "Commit first: uncommitted work gets no receipt. What has already passed is replayed.")
	add[standardsInput](s, "standards", overwrites, "Each is held to its limit.")
	add[updateInput](s, "update", overwrites, "A conflict is left in the worktree for you to resolve.")
	add[awaitInput](s, "await", reads, "It fails if that task is dropped.")
	add[reviewInput](s, "review", reads, "Only the owner can approve, and not through these tools.")
	add[acceptInput](s, "accept", overwrites, "It then removes their worktrees and branches. Call it only on the owner's word.")
	add[place](s, "doctor", reads, "Each finding comes with its fix.")
}

// An input is a tool's arguments. Its struct is also its schema.
type input interface {
	invocation() invocation
}

const toolPrefix = "discern_"

func add[In input](s *service, verb string, annotations mcp.ToolAnnotations, advice string) {
	command, _ := suite.Find(verb)
	schema := schemaOf[In]()
	s.schemas[verb] = schema
	tool := &mcp.Tool{
		Name: toolPrefix + verb, Description: command.Summary + ". " + advice,
		InputSchema: schema, Annotations: &annotations,
	}
	s.server.AddTool(tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		in, err := decode[In](schema, request.Params.Arguments)
		if err != nil {
			return toolResult(result.Result{}.Conclude(verb, err)), nil
		}
		progress := newProgress(notifier(ctx, request))
		defer progress.stop()
		call := in.invocation()
		r, err := s.run(ctx, command, call, progress)
		if err != nil {
			return toolResult(result.Result{}.Conclude(verb, err)), nil
		}
		r = withoutApproval(r)
		r.NextAction = s.nameTools(r.NextAction, call.dir)
		return toolResult(r), nil
	})
}

type place struct {
	Path string `json:"path" jsonschema:"Absolute path of the worktree, or of a folder in it"`
}

func (in place) invocation() invocation { return invocation{dir: in.Path} }

type statusInput struct {
	place
	All  bool   `json:"all,omitempty" jsonschema:"List every worktree"`
	Name string `json:"name,omitempty" jsonschema:"Show this task, not the one at path"`
}

func (in statusInput) invocation() invocation {
	return in.place.invocation().flag("all", in.All).named(given(in.Name))
}

type reviewInput struct {
	place
	Name string `json:"name,omitempty" jsonschema:"The task; by default the one at path"`
	Diff bool   `json:"diff,omitempty" jsonschema:"Add the patch"`
}

func (in reviewInput) invocation() invocation {
	return in.place.invocation().flag("diff", in.Diff).named(given(in.Name))
}

type awaitInput struct {
	place
	Name    string `json:"name" jsonschema:"The task to wait for"`
	Green   bool   `json:"green,omitempty" jsonschema:"Wait until it has passed the gate; the default"`
	Landed  bool   `json:"landed,omitempty" jsonschema:"Wait until it has landed"`
	Timeout string `json:"timeout,omitempty" jsonschema:"Give up after this long, such as 90s or 10m"`
}

func (in awaitInput) invocation() invocation {
	return in.place.invocation().flag("green", in.Green || !in.Landed).flag("landed", in.Landed).
		option("timeout", given(in.Timeout)).named([]string{in.Name})
}

type changeInput struct {
	place
	DryRun bool `json:"dry_run,omitempty" jsonschema:"Show what would happen, and write nothing"`
}

func (in changeInput) invocation() invocation {
	return in.place.invocation().flag("dry-run", in.DryRun)
}

type updateInput struct {
	changeInput
	Rebase bool `json:"rebase,omitempty" jsonschema:"Replay the task's own commits on top, and make no merge"`
}

func (in updateInput) invocation() invocation {
	return in.changeInput.invocation().flag("rebase", in.Rebase)
}

type startInput struct {
	changeInput
	Name string `json:"name,omitempty" jsonschema:"A short name for the task"`
	From string `json:"from,omitempty" jsonschema:"Build on this task or revision, not the trunk"`
}

func (in startInput) invocation() invocation {
	return in.changeInput.invocation().option("from", given(in.From)).named(given(in.Name))
}

type runInput struct {
	changeInput
	Rerun     bool `json:"rerun,omitempty" jsonschema:"Run every job, whatever has passed before"`
	KeepGoing bool `json:"keep_going,omitempty" jsonschema:"Let the other jobs finish after a failure"`
}

func (in runInput) invocation() invocation {
	return in.changeInput.invocation().flag("rerun", in.Rerun).flag("keep-going", in.KeepGoing)
}

type doneInput struct {
	runInput
	Only []string `json:"only,omitempty" jsonschema:"Run these jobs and what they depend on, for no receipt"`
}

func (in doneInput) invocation() invocation { return in.runInput.invocation().option("only", in.Only) }

type prepareInput struct {
	doneInput
	Changed bool `json:"changed,omitempty" jsonschema:"Give jobs on files only those that differ from the base"`
}

func (in prepareInput) invocation() invocation {
	return in.doneInput.invocation().flag("changed", in.Changed)
}

type standardsInput struct {
	runInput
	Names []string `json:"names,omitempty" jsonschema:"The standards to measure; all by default"`
	Pin   bool     `json:"pin,omitempty" jsonschema:"Tighten each improved limit, and commit that"`
}

func (in standardsInput) invocation() invocation {
	return in.runInput.invocation().flag("pin", in.Pin).named(in.Names)
}

type acceptInput struct {
	changeInput
	Names  []string `json:"names,omitempty" jsonschema:"The worktrees or branches to land; by default the one at path"`
	All    bool     `json:"all,omitempty" jsonschema:"Land every worktree that has a current receipt"`
	Keep   bool     `json:"keep,omitempty" jsonschema:"Keep the worktrees and branches"`
	Squash bool     `json:"squash,omitempty" jsonschema:"Land one commit a branch"`
}

func (in acceptInput) invocation() invocation {
	i := in.changeInput.invocation().flag("all", in.All).flag("keep", in.Keep).flag("squash", in.Squash).named(in.Names)
	if slices.ContainsFunc(in.Names, approval.MatchString) {
		i.refusal = result.Fail(result.ApprovalNeeded, "NAME@COMMIT is the owner's approval, which no tool gives").
			Next("Ask the owner to review the task, and to approve it.")
	}
	return i
}

var approval = regexp.MustCompile(`@[0-9a-fA-F]+$`)

// given makes a list of an optional value.
func given(value string) []string {
	if value == "" {
		return nil
	}
	return []string{value}
}
