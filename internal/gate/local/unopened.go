package local

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// isUsedUnopened knows the files whose use may leave no trace: a link to a
// folder, and a source that cargo, make or mypy judges by its time alone.
func (e *AfterRun) isUsedUnopened(file File, usage Usage) bool {
	if isSource := path.Ext(file.Path) == ".rs" || strings.Contains("/"+file.Path, "/src/") && !isLitter(file); isSource && slices.Contains(usage.Stacks, detect.Rust) {
		return true
	}
	switch path.Ext(file.Path) {
	case ".py", ".pyi":
		return slices.Contains(usage.Programs, "mypy") && !isLitter(file)
	case ".c", ".cc", ".cpp", ".h", ".hpp":
		return slices.Contains(usage.Stacks, detect.Make)
	}
	return file.Stamp.IsLink() && digests.Stat(e.files.absolute(file.Path)).IsDir()
}

// isLitter guesses, where a tool's own cache hides what it reads, that a file is a log, a note or a build's output.
func isLitter(file File) bool {
	return (file.Stamp.IsExecutable() || litter().Matches(file.Path)) && !strings.Contains("/"+file.Path, "/testdata/")
}

var litter = sync.OnceValue(func() pattern.List {
	return pattern.Compile(strings.Fields("*.log *.out *.prof *.test *.md *.orig *.bak *.tmp coverage* bin/ build/ dist/ out/ tmp/ logs/"))
})
