package main

import (
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
)

//go:embed shells
var scripts embed.FS

func shellNames() []string { return []string{"bash", "zsh", "fish"} }

func completion(args []string) (result.Result, error) {
	if len(args) != 1 || !slices.Contains(shellNames(), args[0]) {
		return result.Result{}, result.Fail(result.Usage, "expected one shell: %s", strings.Join(shellNames(), ", ")).
			Next("See: git discern completion -h")
	}
	script, err := scripts.ReadFile("shells/git-discern." + args[0])
	return result.Result{Message: strings.TrimSuffix(string(script), "\n")}, err
}

// answerShell serves the hidden commands that every tool has: __describe, for
// the generator of the manual, and __complete WORD…, whose last word is the
// one being typed.
func answerShell(args []string) bool {
	switch {
	case len(args) == 1 && args[0] == "__describe":
		return json.NewEncoder(os.Stdout).Encode(struct {
			Commands []builtIn `json:"commands"`
		}{builtIns()}) == nil
	case len(args) > 1 && args[0] == "__complete":
		typed := args[len(args)-1]
		for _, candidate := range candidates(args[1:len(args)-1], typed) {
			if strings.HasPrefix(candidate, typed) {
				fmt.Println(candidate)
			}
		}
		return true
	}
	return false
}

func candidates(before []string, typed string) []string {
	dirs, before := splitDirs(before)
	for _, dir := range dirs {
		_ = os.Chdir(dir) // The names on offer are then that worktree's.
	}
	before = slices.DeleteFunc(before, func(word string) bool { return word == jsonFlag })
	if len(before) == 0 {
		if strings.HasPrefix(typed, "-") {
			return []string{"--help", jsonFlag, "--version"}
		}
		return commandNames()
	}
	if b, ok := findBuiltIn(before[0]); ok {
		if strings.HasPrefix(typed, "-") {
			return []string{"--help", jsonFlag}
		} else if b.choices != nil && len(before) == 1 {
			return b.choices()
		}
	}
	// Another maker's tool is not asked: it might take __complete for real work.
	if command, ok := suite.Find(before[0]); ok {
		// This returns only if the tool is missing, which leaves nothing to offer.
		_ = replaceWith(command.Executable(), slices.Concat([]string{"__complete"}, command.Args(), before[1:], []string{typed}))
	}
	return nil
}
