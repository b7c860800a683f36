// Package hooks embeds the Git hook scripts that lie beside it.
package hooks

import _ "embed" // For the directives below.

// The scripts. They name no path, so a project may commit them.
var (
	//go:embed pre-push
	PrePush string
	//go:embed pre-commit
	PreCommit string
	//go:embed post-checkout
	PostCheckout string
	// Commands is the template for every other hook.
	//go:embed commands
	Commands string
)
