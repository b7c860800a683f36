// Command git-discern-status reports on a repository, and changes nothing.
package main

import "github.com/git-discern/git-discern/internal/cli"

func main() {
	cli.Main("status",
		statusCommand(),
		reviewCommand(),
		awaitCommand(),
		doctorCommand(),
		logbookCommand(),
	)
}
