package graph

import (
	"github.com/git-discern/git-discern/internal/base/placeholder"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
)

// checkArgs refuses arguments that have no one job, or no place in it, to go to.
func (g Goal) checkArgs(targets []*config.Job) error {
	if len(g.Args) == 0 || len(targets) == 0 {
		return nil
	}
	if len(targets) > 1 {
		names := make([]string, len(targets))
		for i, job := range targets {
			names[i] = job.Name()
		}
		return result.Fail(result.Usage, "arguments go to one test job, but there are several: %s", text.Names(names)).
			Next("Choose one: git discern test --only %s -- %s", text.ShellQuote(names[0]), text.ShellWords(g.Args))
	}
	for _, command := range targets[0].Run {
		if err := placeholder.Args.Check(command); err != nil {
			return result.Fail(result.InvalidConfig, "jobs.%s.run: %v", targets[0].ID.Name, err).Next("Correct %s, then run the command again.", config.FileName)
		}
	}
	return nil
}
