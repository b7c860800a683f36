package importer

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/project/detect"
)

// checkers are the tools that both detection and hooks often call by name.
var checkers = strings.Fields("ruff mypy pytest gofmt golangci-lint clippy eslint prettier")

// Overlaps words, for each tool that an imported job runs, which of the others run it too.
// They may do so with other flags or in another version, so it is for the user to choose.
func (im *Import) Overlaps(job detect.Job, others []detect.Job) (lines []string) {
	command := job.Run
	if strings.HasPrefix(command, callPreCommit) {
		command = strings.Join(im.calledHooks, " ")
	}
	for _, tool := range checkers {
		names := []string{job.Name}
		for _, other := range others {
			if mentions(command, tool) && mentions(other.Run, tool) {
				names = append(names, other.Name)
			}
		}
		if len(names) > 1 {
			lines = append(lines, tool+": "+strings.Join(names, ", "))
		}
	}
	return lines
}

// mentions also takes a hook's id, such as ruff-format, for its tool.
func mentions(command, tool string) bool {
	words := strings.FieldsFunc(command, func(r rune) bool { return r == ' ' || r == '(' })
	return slices.ContainsFunc(words, func(word string) bool { return word == tool || strings.HasPrefix(word, tool+"-") })
}
