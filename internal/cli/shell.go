package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

// A ToolManual is what `git-discern-TOOL __describe` prints.
type ToolManual struct {
	Commands    []Manual `json:"commands"`
	CommonFlags []Flag   `json:"common_flags"`
}

// answerShell serves the two hidden commands: __describe, for the generator of
// the manual, and __complete WORD…, for shells, whose last word is the one
// being typed.
func (t tool) answerShell(args []string) bool {
	switch {
	case len(args) == 1 && args[0] == "__describe":
		manual := ToolManual{CommonFlags: new(options).flags()}
		for _, command := range t.commands {
			manual.Commands = append(manual.Commands, command.manual(command.Flags))
		}
		return json.NewEncoder(os.Stdout).Encode(manual) == nil
	case len(args) > 1 && args[0] == "__complete":
		typed := args[len(args)-1]
		for i, arg := range args[:max(len(args)-2, 0)] {
			if arg == "-C" {
				_, _ = enter(args[i+1 : i+2]) // The names on offer are then that worktree's.
			}
		}
		for _, candidate := range t.candidates(args[1:len(args)-1], typed) {
			if strings.HasPrefix(candidate, typed) && candidate == text.Line(candidate) {
				fmt.Println(candidate)
			}
		}
		return true
	}
	return false
}

func (t tool) candidates(before []string, typed string) []string {
	if name, _, joined := strings.Cut(typed, "="); joined && isFlag(name) {
		values := t.candidates(slices.Concat(before, []string{name}), "")
		for i, value := range values {
			values[i] = name + "=" + value
		}
		return values
	}
	command, rest := t.choose(before)
	flags := slices.Concat(command.Flags, new(options).flags())
	complete := command.CompleteArgs
	var words []string
	if len(rest) > 0 {
		if flag, ok := findFlag(flags, rest[len(rest)-1]); ok && flag.Value != "" {
			complete, flags = flag.complete, nil
		}
	}
	if strings.HasPrefix(typed, "-") {
		for _, flag := range flags {
			words = append(words, "--"+flag.Name)
		}
		return words
	}
	for _, other := range t.commands {
		if word, ok := strings.CutPrefix(other.Verb, command.Verb+" "); ok && len(rest) == 0 {
			words = append(words, word)
		}
	}
	if complete != nil {
		words = append(words, complete(context.Background())...)
	}
	return words
}
