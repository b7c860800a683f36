package config

import (
	"strings"

	"github.com/git-discern/git-discern/internal/project/detect"
)

// AsProposed returns the jobs in the form that detection compares them in.
func (c *Config) AsProposed() []detect.Job {
	if c.Detected {
		return c.Proposed
	}
	var jobs []detect.Job
	for _, job := range c.Definitions() {
		env := map[string]string{}
		for _, variable := range job.Env {
			env[variable.Name] = variable.Value
		}
		commands := job.Run
		if len(commands) > 1 {
			// Each has a shell of its own.
			commands = []string{"(" + strings.Join(commands, "\n) && (") + "\n)"}
		}
		jobs = append(jobs, detect.Job{
			Name: job.Name(), Stage: string(job.Stage), Run: strings.Join(commands, ""), Dir: job.Dir, Env: env,
			Each: job.Each, IfScript: job.IfScript, Files: job.Files, PerFile: job.PerFile, Needs: job.Needs,
		})
	}
	return jobs
}
