package setup

import (
	"fmt"
	"strings"

	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
)

// A Step is one page of the brief.
type Step struct {
	Number int    `json:"step"`
	Of     int    `json:"steps"`
	Title  string `json:"title"`
	Text   string `json:"text"`
}

func (s Step) String() string {
	return fmt.Sprintf("Step %d of %d: %s\n\n%s", s.Number, s.Of, s.Title, s.Text)
}

// Steps words the brief for a project. Each text opens with its title.
func Steps(root string, c *config.Config) []Step {
	texts := []string{strings.ReplaceAll(embedded("step-jobs.txt"), "{jobs}", describeJobs(c))}
	for _, p := range pagesOf(root, c) {
		texts = append(texts, strings.ReplaceAll(embedded("step-"+p.topic+".txt"), "{page}", p.name))
	}
	texts = append(texts, embedded("step-prove.txt"))
	steps := make([]Step, len(texts))
	for i, text := range texts {
		title, body, _ := strings.Cut(text, "\n\n")
		steps[i] = Step{Number: i + 1, Of: len(texts), Title: title, Text: strings.TrimRight(body, "\n")}
	}
	return steps
}

func describeJobs(c *config.Config) string {
	if len(c.Jobs) == 0 {
		return "It has no job yet, and a gate with no job is refused."
	}
	lines := "Its jobs so far:"
	for _, job := range c.Jobs {
		if len(job.Run) > 0 {
			lines += fmt.Sprintf("\n    %s: %s", job.Name(), strings.Join(job.Run, " && "))
		}
	}
	return lines
}

// brief is all the steps, and the conditions that end them.
func brief(root string, c *config.Config) string {
	parts := []string{strings.TrimSpace(embedded("conduct.txt"))}
	for _, step := range Steps(root, c) {
		parts = append(parts, step.String())
	}
	conditions := []string{config.FileName + " runs the project's real checks, and you have seen the gate go red."}
	for _, p := range pagesOf(root, c) {
		conditions = append(conditions, p.name+" tells of this project, and has no "+setupstate.Marker)
	}
	conditions = append(conditions, "`git discern setup done` has passed.")
	return strings.Join(append(parts,
		"You are not done until all of these are true:\n  - "+strings.Join(conditions, "\n  - "),
		"That list is work to do. Do not echo it back as a report of work done."), "\n\n")
}

// briefForPeople is all that a project with no agents has to know.
func briefForPeople(c *config.Config) string {
	return config.FileName + " is the gate. " + describeJobs(c) + "\n\n" +
		"Compare them with what your CI runs, and add what is missing. For advice on that: git discern setup step 1"
}
