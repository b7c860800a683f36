package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/run/trouble"
)

// mostBytes bounds the text of a reply, and its structured content. Hosts cut or refuse what is much longer.
const mostBytes = 32_000

func toolResult(r result.Result) *mcp.CallToolResult {
	text := summarize(r)
	r.Text = ""
	return &mcp.CallToolResult{
		IsError: !r.OK, StructuredContent: capped(r), Content: []mcp.Content{&mcp.TextContent{Text: text}},
	}
}

func cutNote(r result.Result) string {
	const note = "This result was cut to %d kB. `git discern %s` in a shell gives all of it."
	return fmt.Sprintf(note, mostBytes/1000, r.Verb)
}

// summarize is enough to act on, for a host that shows its model only text.
func summarize(r result.Result) string {
	const mostHeadline, mostAdvice = 2000, 4000
	headline := r.Message
	if !r.OK {
		headline = fmt.Sprintf("%s: %s", r.Error, r.Message)
	}
	causes := strings.Join(describeFailures(r), "\n")
	// Each part has its own room, so that none can crowd out another.
	parts := []struct {
		text string
		room int
	}{
		{headline, mostHeadline},
		{strings.Join(append([]string{r.Text}, worktreePaths(r)...), "\n"), mostBytes/2 + max(mostBytes/4-len(causes), 0)},
		{causes, mostBytes / 3},
		{prefixed("hint: ", r.Hints), mostAdvice / 2},
	}
	var lines []string
	isCut := false
	for _, part := range parts {
		if kept := strings.Trim(cut(part.text, part.room), "\n"); kept != "" {
			lines = append(lines, kept)
		}
		isCut = isCut || len(part.text) > part.room
	}
	if isCut {
		lines = append(lines, "hint: "+cutNote(r))
	}
	if r.NextAction != "" {
		lines = append(lines, "next: "+cut(r.NextAction, mostAdvice/2))
	}
	return strings.Join(lines, "\n")
}

func prefixed(prefix string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return prefix + strings.Join(lines, "\n"+prefix)
}

func cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

// describeFailures begins with the logs, which have whatever is left out here.
func describeFailures(r result.Result) (lines []string) {
	const mostDiagnostics, mostOutput = 5, 7000
	for _, step := range r.Steps {
		if step.Outcome.Red() && step.OutputPath != "" {
			lines = append(lines, fmt.Sprintf("log of %s: %s", step.Name, step.OutputPath))
		}
	}
	shown := r.Diagnostics[:min(len(r.Diagnostics), mostDiagnostics)]
	for _, d := range shown {
		if d.Level != "" && d.Path != "" {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", d.Path, d.Line, d.Message))
		} else if !strings.Contains(r.Message, d.Message) {
			lines = append(lines, d.Message)
		}
		if output := strings.TrimSpace(d.Output); output != "" {
			lines = append(lines, trouble.Shorten(output, mostOutput/len(shown)))
		}
	}
	if more := len(r.Diagnostics) - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more", more))
	}
	return lines
}

// worktreePaths gives what the rows of status leave out, and the other tools need.
func worktreePaths(r result.Result) (lines []string) {
	var data struct {
		Worktrees []struct{ Name, Path string }
	}
	if raw, ok := r.Data.(*json.RawMessage); ok && json.Unmarshal(*raw, &data) == nil {
		for _, worktree := range data.Worktrees {
			lines = append(lines, worktree.Name+" is at "+worktree.Path)
		}
	}
	return lines
}

// capped encodes a result. If it is too large, its lists and strings are cut shorter until it fits, and a hint says so.
func capped(r result.Result) json.RawMessage {
	encoded, _ := json.Marshal(r)
	if len(encoded) <= mostBytes {
		return encoded
	}
	// What comes first in a list stays.
	r.Hints = append([]string{cutNote(r)}, r.Hints...)
	isRed := func(step result.Step) bool { return step.Outcome.Red() }
	isOther := func(step result.Step) bool { return !isRed(step) }
	r.Steps = append(slices.DeleteFunc(slices.Clone(r.Steps), isOther), slices.DeleteFunc(slices.Clone(r.Steps), isRed)...)
	encoded, _ = json.Marshal(r)

	// Only the command knows the type of its data.
	var whole any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	_ = decoder.Decode(&whole)
	for items := 256; items > 0 && len(encoded) > mostBytes; items /= 2 {
		const bytesPerItem, longestPath = 100, 500
		encoded, _ = json.Marshal(shrink(whole, items, max(items*bytesPerItem, longestPath)))
	}
	return encoded
}

func shrink(value any, items, size int) any {
	switch value := value.(type) {
	case string:
		return trouble.Shorten(value, size)
	case []any:
		kept := make([]any, min(len(value), items))
		for i := range kept {
			kept[i] = shrink(value[i], items, size)
		}
		return kept
	case map[string]any:
		kept := make(map[string]any, len(value))
		for name, each := range value {
			kept[name] = shrink(each, items, size)
		}
		return kept
	}
	return value
}
