package e2e

import "github.com/git-discern/git-discern/e2e/internal/sandbox"

func init() { programs["deny"] = sandbox.Main }
