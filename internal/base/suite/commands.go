// Package suite lists the executables and the commands that they serve, and knows
// which install is running.
package suite

const (
	// Dispatcher is the executable that `git discern` runs.
	Dispatcher = "git-discern"
	// ToolPrefix begins the name of every other executable.
	ToolPrefix = Dispatcher + "-"
	// DispatcherGroup heads the commands that the dispatcher serves itself.
	DispatcherGroup = "Find your way"
	// Motto opens the help and the manual.
	Motto = `"Done" means that this exact commit passed the project's own checks.`
)

// A Command is a word that may follow `git discern`.
type Command struct {
	Name string
	// Tool is the executable's name after "git-discern-".
	Tool    string
	Group   string
	Summary string
}

// Commands lists every command, in the order that help shows them.
func Commands() []Command {
	const gate, work, project, plumbing = "Pass the gate", "Work in parallel", "Look after the project", "Plumbing"
	return []Command{
		{"done", "done", gate, "Run the gate and record a receipt for this commit"},
		{"prepare", "done", gate, "Run the quick loop: fixers, generators and checks"},
		{"test", "done", gate, "Run the test jobs"},
		{"why", "done", gate, "Show what a job's result depends on, and what differs now"},
		{"standards", "standards", gate, "Measure the numbers that may only get better"},
		{"share", "share", gate, "Share signed passes with teammates and CI"},
		{"status", "status", work, "Show where things stand and what to do next"},
		{"start", "worktree", work, "Start a task in a worktree of its own"},
		{"update", "worktree", work, "Bring the trunk, or the parent task, into this branch"},
		{"await", "status", work, "Wait until another task is green, or has landed"},
		{"review", "status", work, "Show what a task would land, and what to look at"},
		{"accept", "accept", work, "Land branches that pass the gate on the trunk"},
		{"undo", "accept", work, "Take a landing back with a new commit"},
		{"worktree", "worktree", work, "Set up, describe, drop and prune worktrees"},
		{"setup", "setup", project, "Write discern.toml, agent files and Git hooks"},
		{"refresh", "setup", project, "Compile the guidance into the agent hosts' files"},
		{"doctor", "status", project, "Check the installation and the config"},
		{"audit", "audit", project, "Show what a machine that cannot watch jobs would miss"},
		{"logbook", "status", project, "Show recent runs, job times and trends"},
		{"uninstall", "setup", project, "Remove the state, the hooks and the agents' files"},
		{"mcp", "mcp", plumbing, "Serve the commands to agents over MCP"},
		{"shim", "shim", plumbing, "Put this install first on a command's PATH"},
		{"sweep", "sweep", plumbing, "Remove expired temp folders"},
	}
}

// Find looks a command up by name.
func Find(name string) (Command, bool) {
	for _, command := range Commands() {
		if command.Name == name {
			return command, true
		}
	}
	return Command{}, false
}

// Executable names the file, and the package, that serves the command.
func (c Command) Executable() string { return ToolPrefix + c.Tool }

// Args are the words that select the command within its executable.
func (c Command) Args() []string {
	switch c.Name {
	case c.Tool:
		return nil
	case "await", "review", "undo":
		// Their tools take tasks' names, and `accept undo` must land the task called undo.
		return []string{"--" + c.Name}
	}
	return []string{c.Name}
}
